"""Training views, made from one task's released rows. What has no clear label is left out and counted."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from releases.archive.messages import Conversation, conversation_of, inferred_tools, step_text
from releases.archive.tables import VIEWS, Row, Rows
from traces.formats.model import StepKind, Trace

# On a scale from 0, a dimension's lowest level, to 1, its highest. With five levels they are 4, 3 and 2.5.
THRESHOLDS = {"good_mean_at_least": 0.75, "good_lowest_at_least": 0.5, "bad_mean_at_most": 0.375}
LEFT_OUT = {
    "rights": "runs whose task or arm does not allow training",
    "no_reply": "runs with no trace, or with no reply from the agent",
    "infrastructure": "runs that ended in an infrastructure failure",
    "not_good": "runs that were not completed and judged good",
    "unclear": "runs that were neither clearly good nor clearly bad",
    "unusable_run": "pairs with a run that is left out for its rights, trace or ending",
    "tie": "pairs that tied",
    "no_preference": "pairs with no verdict on which was better",
    "identical": "pairs whose two conversations are the same",
    "unlabelled_step": "agent steps with no label",
    "disputed_step": "agent steps whose labels tied",
}
_ROUNDING = 6


def split_of(repository: str, task_id: int) -> str:
    """It depends on the repository's name alone, so that no later release moves a repository to another split."""
    # The last part only: a URL, an SSH address, a fork and a local path are then one repository.
    name = re.split(r"[/\\:]", repository.strip().lower().rstrip("/\\").removesuffix(".git"))[-1]
    bucket = int.from_bytes(hashlib.sha256((name or f"task {task_id}").encode()).digest()[:8]) % 20
    return {0: "test", 1: "validation"}.get(bucket, "train")


@dataclass(frozen=True)
class _Candidate:
    """A run that may be trained on."""

    ids: Row
    trace: Trace
    conversation: Conversation
    is_completed: bool
    levels: list[float]
    agreement: float | None

    @property
    def score(self) -> float | None:
        return round(fmean(self.levels), _ROUNDING) if self.levels else None

    @property
    def is_good(self) -> bool:
        return (
            self.is_completed
            and (self.score or 0) >= THRESHOLDS["good_mean_at_least"]
            and min(self.levels) >= THRESHOLDS["good_lowest_at_least"]
        )

    @property
    def is_bad(self) -> bool:
        return self.score is not None and self.score <= THRESHOLDS["bad_mean_at_most"]


class TrainingViews:
    def __init__(self, level_counts: dict[str, int], rubric_version: int) -> None:
        self.left_out: dict[str, Counter[str]] = {view.name: Counter() for view in VIEWS}
        self._level_counts = level_counts
        self._rubric_version = rubric_version

    def rows_for(self, rows: Rows, traces: dict[int, Trace]) -> Iterator[tuple[str, Row]]:
        """Yield the name of a view and a row for it. `traces` is keyed by run."""
        task = rows["tasks"][0]
        source = {
            "task_id": task["task_id"],
            "judgment_ids": [row["judgment_id"] for row in rows["judgments"] if row["is_final"]],
            "rubric_version": self._rubric_version,
            "is_reviewed": task["is_reviewed"],
        }
        candidates = {run["run_id"]: self._candidate(run, rows, traces.get(run["run_id"])) for run in rows["runs"]}
        ranks = {row["run_id"]: row for row in rows["verdicts"] if row["kind"] == "rank" and not row["dimension"]}
        for run_id, run in candidates.items():
            if run:
                singles = {
                    "sft": self._sft(run),
                    "unpaired": self._unpaired(run, ranks[run_id]["tie"] if run_id in ranks else None),
                    "stepwise": self._stepwise(run, rows["step_labels"]),
                }
                yield from ((view, row | source) for view, row in singles.items() if row)
        for first, second in combinations(candidates.values(), 2):
            if row := self._pair(first, second, ranks, rows):
                yield "preference", row | source

    def _candidate(self, run: Row, rows: Rows, trace: Trace | None) -> _Candidate | None:
        if not run["allows_training"]:
            reason = "rights"
        elif run["outcome"] == "infrastructure_failed":
            reason = "infrastructure"
        elif not trace or not (conversation := conversation_of(trace, rows["tasks"][0]["prompt"])).reply:
            reason = "no_reply"
        else:
            verdicts = [row for row in rows["verdicts"] if row["kind"] == "score" and row["run_id"] == run["run_id"]]
            scored = [row for row in verdicts if row["value"] is not None]
            levels = [(row["value"] - 1) / (self._level_counts[row["dimension"]] - 1) for row in scored]
            agreement = _mean([row["agreement"] for row in scored if row["agreement"] is not None])
            ids = {"run_id": run["run_id"], "arm": run["arm"]}
            return _Candidate(ids, trace, conversation, run["outcome"] == "completed", levels, agreement)
        for view in ("sft", "unpaired", "stepwise"):
            self.left_out[view][reason] += 1
        return None

    def _sft(self, run: _Candidate) -> Row | None:
        if not run.is_good:
            self.left_out["sft"]["not_good"] += 1
            return None
        messages = [*run.conversation.system, *_prompt(run.conversation.opening), *run.conversation.reply]
        return {"messages": messages, **_facts(run)}

    def _unpaired(self, run: _Candidate, tie: str | None) -> Row | None:
        is_good, is_bad = run.is_good or (tie == "both_good" and run.is_completed), run.is_bad or tie == "both_bad"
        if is_good == is_bad:
            self.left_out["unpaired"]["unclear"] += 1
            return None
        prompt = [*run.conversation.system, *_prompt(run.conversation.opening)]
        return {"prompt": prompt, "completion": run.conversation.reply, "label": is_good, **_facts(run)}

    def _stepwise(self, run: _Candidate, step_labels: list[Row]) -> Row | None:
        given = defaultdict(list)
        for row in step_labels:
            if row["is_final"] and row["run_id"] == run.ids["run_id"]:
                given[row["step"]].append(row)
        kept, shares = [], []
        for step in run.trace.steps:
            if step.kind in (StepKind.USER, StepKind.SYSTEM):
                continue
            labels = given.get(step.number, [])
            deciding = [row["is_good"] for row in [r for r in labels if r["role"] == "adjudicator"] or labels]
            if sum(deciding) * 2 == len(deciding):
                self.left_out["stepwise"]["disputed_step" if labels else "unlabelled_step"] += 1
                continue
            is_good = sum(deciding) * 2 > len(deciding)
            kept.append((step, is_good))
            if len(labels) > 1:
                shares.append(fmean(row["is_good"] == is_good for row in labels))
        if not kept:
            return None
        return {
            "prompt": run.conversation.opening,
            "completions": [step_text(step) for step, _ in kept],
            "labels": [is_good for _, is_good in kept],
            "steps": [step.number for step, _ in kept],
            **run.ids,
            "agreement": _mean(shares),
        }

    def _pair(self, one: _Candidate | None, other: _Candidate | None, ranks: dict[int, Row], rows: Rows) -> Row | None:
        places: list[Any] = [ranks.get(run.ids["run_id"], {}).get("value") for run in (one, other) if run]
        if not (one and other):
            reason = "unusable_run"
        elif None in places:
            reason = "no_preference"
        elif places[0] == places[1]:
            reason = "tie"
        elif one.conversation.reply == other.conversation.reply:
            reason = "identical"
        else:
            chosen, rejected = (one, other) if places == sorted(places) else (other, one)
            agreement = _share_preferring(chosen.ids["run_id"], rejected.ids["run_id"], rows["ranks"])
            return _preference(chosen, rejected, rows["tasks"][0]["prompt"]) | {"agreement": agreement}
        self.left_out["preference"][reason] += 1
        return None


def _preference(chosen: _Candidate, rejected: _Candidate, task_prompt: str) -> Row:
    better, worse = chosen.conversation, rejected.conversation
    openings_differ = better.opening.split() != worse.opening.split()
    system = better.system if better.system == worse.system else []
    margin = None if chosen.score is None or rejected.score is None else round(chosen.score - rejected.score, _ROUNDING)
    return {
        "prompt": [*system, *_prompt(task_prompt if openings_differ else better.opening)],
        "chosen": better.reply,
        "rejected": worse.reply,
        "tools": inferred_tools(chosen.trace, rejected.trace),
        **{f"chosen_{name}": value for name, value in chosen.ids.items()},
        **{f"rejected_{name}": value for name, value in rejected.ids.items()},
        "score_margin": margin,  # not "margin", which the reward trainer would take into its loss unasked
        "openings_differ": openings_differ,
        "follow_ups_differ": better.follow_ups != worse.follow_ups,
    }


def _share_preferring(chosen: int, rejected: int, ranks: list[Row]) -> float | None:
    places: dict[int, dict[int, int]] = defaultdict(dict)
    for row in ranks:
        if row["is_independent"] and row["dimension"] is None:
            places[row["judgment_id"]][row["run_id"]] = row["rank"]
    return _mean([place[chosen] < place[rejected] for place in places.values()]) if len(places) > 1 else None


def _facts(run: _Candidate) -> Row:
    return {"tools": inferred_tools(run.trace), **run.ids, "score": run.score, "agreement": run.agreement}


def _prompt(text: str) -> list[Row]:
    return [{"role": "user", "content": text}]


def _mean(values: list[float]) -> float | None:
    return round(fmean(values), _ROUNDING) if values else None
