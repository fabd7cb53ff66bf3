"""What the printable reports show."""

from datetime import datetime
from itertools import groupby
from typing import Any

from django.conf import settings

from analytics.exhibits import round_exhibits, trend_exhibits
from analytics.models import Result
from analytics.trends import study_trend
from compliance.models import Project
from qa.wording import interval_text
from releases.models import Release
from releases.wording import label

Data = dict[str, Any]

_MIX = {
    "stack": "Stack",
    "category": "Category",
    "difficulty": "Difficulty",
    "origin": "Origin",
    "rights": "Rights",
    "settled_by": "Settled by",
}
_LEFT_OUT = {
    "retries": "Attempts that were retried",
    "replaced_runs": "Runs that were replaced",
    "dropped_tasks": "Tasks left out after it had run",
    "dropped_unfinished": "Of those, runs that it had not completed",
}
_POOL = {"role": "Role", "tier": "Tier", "experience": "Experience"}


def release_context(quality: Data) -> Data:
    facts = quality["release"]
    return quality | {
        "exhibits": round_exhibits(quality["results"]),
        "built_at": datetime.fromisoformat(facts["built_at"]),
        "mode": label("mode", quality["method"]["mode"]),
        "mix_tables": _tallies(quality["task_mix"], _MIX, "tasks"),
        "pool_tables": _tallies(quality["pool"], _POOL, "judgments"),
        "agreement_rows": _agreement_rows(quality),
        "arm_rows": _arm_rows(quality["arms"]),
        "waived_checks": waived_checks(quality),
    }


def waived_checks(quality: Data) -> list[Data]:
    return [check for check in quality["gate"]["checks"] if check["waiver"]]


def _arm_rows(arms: list[Data]) -> list[tuple[str, list[str]]]:
    described = {"model": "Model", "version": "Version", "harness": "Harness"}
    counts = [("Runs in this release", [arm["runs"] for arm in arms])]
    counts += [(label("outcome", name), [arm["outcomes"][name] for arm in arms]) for name in arms[0]["outcomes"]]
    counts += [(title, [arm[name] for arm in arms]) for name, title in _LEFT_OUT.items()]
    return [
        *((title, [arm[name] or "–" for arm in arms]) for name, title in described.items()),
        ("Training allowed", ["Yes" if arm["allows_training"] else "No" for arm in arms]),
        *((title, [f"{count:,}" for count in values]) for title, values in counts),
    ]


def _agreement_rows(quality: Data) -> list[Data]:
    return [
        figure | {"alpha_text": interval_text(figure["alpha"]), "item_count": figure["alpha"]["n"]}
        for figure in quality["gate"]["figures"]["agreement"]
    ]


def _tallies(tallies: Data, titles: dict[str, str], unit: str) -> list[tuple[str, list[tuple[str, int]]]]:
    return [(title, [(label(key, row["value"]), row[unit]) for row in tallies[key]]) for key, title in titles.items()]


def trend_context(project: Project, quarter: str, releases: list[Release]) -> Data:
    """Drawn from the results that these releases hold, whatever has been judged since."""
    results = Result.objects.filter(pk__in=[release.archive.result_id for release in releases]).defer("judgment_ids")
    studies = []
    for study, found in groupby(
        results.select_related("round__study").order_by("round__study", "round__number"), lambda r: r.round.study
    ):
        rounds = list(found)
        trend = study_trend(rounds) if len(rounds) > 1 else None
        studies.append(
            {"study": study, "results": rounds, "trend": trend, "exhibits": trend_exhibits(trend) if trend else []}
        )
    return {
        "project": project,
        "quarter": quarter,
        "releases": releases,
        "studies": studies,
        "is_demo": settings.IS_DEMO,
    }
