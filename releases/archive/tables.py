"""Every table's columns. The files, the dataset card and the Croissant metadata are all made from these."""

from dataclasses import dataclass
from typing import Any, Literal

Row = dict[str, Any]
Rows = dict[str, list[Row]]  # one task's rows, by table
# Prose and code are what people and agents wrote, so experts' names are masked in them.
Kind = Literal[
    "name", "prose", "code", "integer", "number", "boolean", "integers", "texts", "booleans", "objects", "json"
]


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: dict[str, Kind]

    def columns_of(self, *kinds: Kind) -> list[str]:
        return [name for name, kind in self.columns.items() if kind in kinds]


_JUDGMENT: dict[str, Kind] = {
    "task_id": "integer",
    "judgment_id": "integer",
    "expert": "name",
    "role": "name",
    "is_final": "boolean",
    "is_independent": "boolean",
}
_RUN: dict[str, Kind] = {"run_id": "integer", "arm": "name"}

TASKS = Table(
    "tasks",
    "One row for each task.",
    {
        "task_id": "integer",
        "title": "prose",
        "prompt": "prose",
        "acceptance_criteria": "prose",
        "hidden_constraints": "prose",
        "repository": "code",
        "revision": "code",
        "test_command": "code",
        "stack": "name",
        "category": "name",
        "difficulty": "integer",
        "is_adversarial": "boolean",
        "origin": "name",
        "rights": "name",
        "split": "name",
        "review_probability": "number",
        "is_reviewed": "boolean",
        "settled_by": "name",
        "verdict_reason": "prose",
    },
)
RUNS = Table(
    "runs",
    "One row for each arm's attempt at a task, with its final diff.",
    {
        "task_id": "integer",
        **_RUN,
        "is_anchor": "boolean",
        "run_order": "integer",
        "attempt": "integer",
        "outcome": "name",
        "allows_training": "boolean",
        "trajectory_id": "name",
        "diff": "code",
        "test_output": "code",
    },
)
JUDGMENTS = Table(
    "judgments",
    "One row for each expert's judgment of a task.",
    {
        **_JUDGMENT,
        "revision": "integer",
        "tier": "integer",
        "experience": "name",
        "is_blind": "boolean",
        "rubric_version": "integer",
        "comment": "prose",
        "active_seconds": "integer",
    },
)
RUN_ANSWERS = Table(
    "run_answers",
    "What a judgment says about one run as a whole.",
    {
        **_JUDGMENT,
        **_RUN,
        "side": "integer",
        "reason": "prose",
        "cited_steps": "integers",
        "result": "name",
        "interventions": "integer",
        "rework_rounds": "integer",
    },
)
SCORES = Table(
    "scores",
    "A judgment's score for one run on one dimension.",
    {
        **_JUDGMENT,
        **_RUN,
        "dimension": "name",
        "turn": "integer",
        "value": "integer",
        "abstention": "name",
        "reason": "prose",
        "cited_steps": "integers",
    },
)
RANKS = Table(
    "ranks",
    "The place that a judgment's preference gives one run. 1 is best, and tied runs share a rank.",
    {**_JUDGMENT, **_RUN, "dimension": "name", "rank": "integer", "tie": "name"},
)
STEP_LABELS = Table(
    "step_labels",
    "A judgment's label on one step of a trace.",
    {**_JUDGMENT, **_RUN, "step": "integer", "is_good": "boolean", "failure": "name"},
)
CRITERIA = Table(
    "criteria",
    "What decided the task for a judgment, and whether one run met it.",
    {**_JUDGMENT, **_RUN, "position": "integer", "criterion": "prose", "is_met": "boolean"},
)
VERDICTS = Table(
    "verdicts",
    "The final score or rank of one run, after consensus or adjudication.",
    {
        "task_id": "integer",
        **_RUN,
        "kind": "name",
        "dimension": "name",
        "value": "number",
        "tie": "name",
        "judgments": "integer",
        "agreement": "number",
    },
)
TASK_TABLES = (TASKS, RUNS, JUDGMENTS, RUN_ANSWERS, SCORES, RANKS, STEP_LABELS, CRITERIA, VERDICTS)

CHANGES = Table(
    "changes",
    "The tasks that differ from the release that this one corrects.",
    {"task_id": "integer", "change": "name", "tables": "texts"},
)
FLAT_TABLES = (*TASK_TABLES, CHANGES)

TRACES = Table(
    "traces",
    "One ATIF trajectory for each run that has a trace.",
    {
        "schema_version": "name",
        "trajectory_id": "name",
        "session_id": "name",
        "agent": "json",
        "steps": "objects",
        "final_metrics": "json",
        "extra": "json",
    },
)

_SOURCE: dict[str, Kind] = {
    "task_id": "integer",
    "judgment_ids": "integers",
    "rubric_version": "integer",
    "is_reviewed": "boolean",
    "agreement": "number",
}
SFT = Table(
    "sft",
    "Whole conversations of well-judged runs.",
    {"messages": "objects", "tools": "objects", **_RUN, "score": "number", **_SOURCE},
)
PREFERENCE = Table(
    "preference",
    "Pairs of runs on one task, of which the verdict preferred one.",
    {
        "prompt": "objects",
        "chosen": "objects",
        "rejected": "objects",
        "tools": "objects",
        "chosen_run_id": "integer",
        "chosen_arm": "name",
        "rejected_run_id": "integer",
        "rejected_arm": "name",
        "score_margin": "number",
        "openings_differ": "boolean",
        "follow_ups_differ": "boolean",
        **_SOURCE,
    },
)
UNPAIRED = Table(
    "unpaired",
    "Single runs that were clearly good or clearly bad.",
    {
        "prompt": "objects",
        "completion": "objects",
        "label": "boolean",
        "tools": "objects",
        **_RUN,
        "score": "number",
        **_SOURCE,
    },
)
STEPWISE = Table(
    "stepwise",
    "The labelled steps of a run, in order.",
    {"prompt": "prose", "completions": "texts", "labels": "booleans", "steps": "integers", **_RUN, **_SOURCE},
)
VIEWS = (SFT, PREFERENCE, UNPAIRED, STEPWISE)
SPLITS = ("train", "validation", "test")
