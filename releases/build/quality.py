"""What `quality.json` holds. The report and the dataset card are drawn from it alone."""

from collections import Counter
from typing import Any

from django.conf import settings
from django.db.models import Count, Q
from django.utils import timezone

from qa.gate import report_of
from releases.archive import metadata
from releases.archive.masking import Masker
from releases.archive.parts import MIX
from releases.archive.tables import VIEWS
from releases.archive.training import LEFT_OUT, THRESHOLDS
from releases.build.contents import Contents
from releases.build.limits import limits_of
from releases.build.people import EXPERIENCE_BANDS
from releases.models import Release
from scoring.models import RubricVersion
from tasks.models import Round, Run, Task

Data = dict[str, Any]


def quality_of(
    release: Release, contents: Contents, files: metadata.Files, rubric: RubricVersion, masker: Masker
) -> Data:
    """`masker` takes experts' names out of what managers wrote."""
    round, gate = release.round, report_of(release.gate_result)
    for waiver in filter(None, (check["waiver"] for check in gate["checks"])):
        waiver["reason"] = masker.text(waiver["reason"])
    quality = {
        "release": _facts(release, masker) | {"gate": gate["status"]},
        "changes": _changes(release, contents),
        "method": _method(round),
        "arms": _arms(round, contents),
        "rubric": _rubric(rubric),
        "pool": _pool(contents),
        "tasks": _tasks(release, contents),
        "task_mix": {name: _tally(contents.totals.tasks[name], "tasks") for name in MIX},
        "gate": gate,
        "agreement": {
            row["key"]: _agreement(row) for row in gate["figures"]["agreement"] if row["kind"] == "dimension"
        },
        "training": _training(contents, files),
    }
    return quality | {"limits": limits_of(quality)}


def _facts(release: Release, masker: Masker) -> Data:
    round = release.round
    signatures = [(release.requested_by, release.requested_at), (release.countersigned_by, release.countersigned_at)]
    return {
        "id": release.pk,
        "name": release.name,
        "title": str(release),
        "client": str(round.project.client),
        "project": round.project.name,
        "study": round.study.name,
        "round": round.number,
        "version": release.version,
        "supersedes": release.supersedes.version if release.supersedes else None,
        "note": masker.text(release.note),
        "signatures": [{"name": str(user), "at": at.isoformat()} for user, at in signatures if at],
        "built_at": timezone.now().isoformat(),
        "imported_from": round.get_imported_from_display() or None,
        "is_simulated": settings.IS_DEMO,
    }


def _agreement(figure: Data) -> Data:
    """The gate's own figure, so that `jurybox verify` shows that the gate saw the rows that were released."""
    alpha = figure["alpha"]
    return {
        "name": figure["name"],
        "level": figure["level"],
        "alpha": alpha["estimate"],
        "alpha_low": alpha["low"],
        "alpha_high": alpha["high"],
        "items": alpha["n"],
        "reason": alpha["reason"],
    }


def _changes(release: Release, contents: Contents) -> Data | None:
    if release.supersedes is None:
        return None
    found = Counter(row["change"] for row in contents.changes)
    counts = {change: found[change] for change in ("added", "changed", "removed")}
    return counts | {"tables": _tally(contents.changed_tables(), "tasks")}


def _method(round: Round) -> Data:
    study = round.study
    return {
        "question": study.question,
        "mode": study.mode,
        "reviewers": study.reviewers,
        "review_percent": study.review_percent,
        "opened_on": round.opened_at and round.opened_at.date().isoformat(),
        "closed_on": round.closed_at and round.closed_at.date().isoformat(),
    }


def _arms(round: Round, contents: Contents) -> list[Data]:
    """Counts the attempts that the release leaves out, so that an arm's bad runs cannot vanish unseen."""
    runs = Run.objects.filter(task__round=round, task__purpose=Task.Purpose.WORK).exclude(outcome="")
    is_dropped = Q(task__station__in=Task.ENDED, is_retried=False)
    history = runs.values("arm").annotate(
        retries=Count("pk", filter=Q(is_retried=True)),
        replaced_runs=Count("pk", filter=Q(is_retried=False, is_counted=False) & ~Q(task__station__in=Task.ENDED)),
        dropped_tasks=Count("task", distinct=True, filter=is_dropped),
        dropped_unfinished=Count("task", distinct=True, filter=is_dropped & ~Q(outcome=Run.Outcome.COMPLETED)),
    )
    by_arm = {row["arm"]: {name: count for name, count in row.items() if name != "arm"} for row in history}
    none = dict.fromkeys(("retries", "replaced_runs", "dropped_tasks", "dropped_unfinished"), 0)
    return [
        {
            **{name: getattr(pin.arm, name) for name in ("name", "model", "version", "harness", "allows_training")},
            "is_anchor": pin.is_anchor,
            "runs": contents.totals.outcomes[pin.arm.name].total(),
            "outcomes": {outcome: contents.totals.outcomes[pin.arm.name][outcome] for outcome in Run.Outcome.values},
            **by_arm.get(pin.arm_id, none),
        }
        for pin in round.pinned_arms.select_related("arm")
    ]


def _rubric(rubric: RubricVersion) -> Data:
    return {
        "name": rubric.rubric.name,
        "version": rubric.number,
        "dimensions": [
            {
                **{name: getattr(dimension, name) for name in ("key", "name", "question", "owner_only")},
                "levels": [
                    {"value": value, "label": level["label"], "description": level["description"]}
                    for value, level in enumerate(dimension.levels, 1)
                ],
            }
            for dimension in rubric.dimensions.all()
        ],
    }


def _pool(contents: Contents) -> Data:
    totals: dict[str, Counter[Any]] = {name: Counter() for name in ("expert", "tier", "experience", "role", "is_blind")}
    for values, count in contents.totals.judgments.items():
        for counts, value in zip(totals.values(), values, strict=True):
            counts[value] += count
    bands = [*reversed(EXPERIENCE_BANDS.values()), "unknown"]
    return {
        "experts": len(totals["expert"]),
        "judgments": contents.totals.judgments.total(),
        "blind_judgments": totals["is_blind"][True],
        "most_by_one_expert": max(totals["expert"].values(), default=0),
        **{name: _tally(totals[name], "judgments") for name in ("tier", "role")},
        "experience": [{"value": band, "judgments": n} for band in bands if (n := totals["experience"][band])],
    }


def _tasks(release: Release, contents: Contents) -> Data:
    ended = release.round.tasks.filter(purpose=Task.Purpose.WORK, station__in=Task.ENDED)
    counts = dict(ended.values_list("station").annotate(Count("pk")))
    left_out = {station.value: counts.get(station, 0) for station in Task.ENDED}
    return {"released": release.task_count, "reviewed": contents.totals.tasks["is_reviewed"][True], **left_out}


def _training(contents: Contents, files: metadata.Files) -> Data:
    rows = {table.name: count for table, count in metadata.row_counts(files)}
    views = [
        {
            "name": view.name,
            "about": view.about,
            "rows": rows.get(view.name, 0),
            "left_out": [
                {"reason": reason, "what": what, "count": count}
                for reason, what in LEFT_OUT.items()
                if (count := contents.totals.left_out[view.name][reason])
            ],
        }
        for view in VIEWS
    ]
    return {"thresholds": THRESHOLDS, "views": views}


def _tally(counts: Counter[Any], unit: str) -> list[Data]:
    ordered = sorted(counts, key=lambda value: (value is None, value))
    return [{"value": value, unit: counts[value]} for value in ordered]
