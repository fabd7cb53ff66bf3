"""Reads a round as released rows, a batch of tasks at a time. It reads plain values, since models would be slow."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import orjson
from django.db.models import BigIntegerField, Q, Sum
from django.db.models.functions import Coalesce, Length

from core.errors import RuleError
from qa.models import Verdict
from releases.archive.parts import Part, TaskData, part_of
from releases.archive.tables import Row, Rows
from releases.archive.training import TrainingViews, split_of
from releases.build.answers import Answers, as_text, by_run
from releases.build.people import People
from scoring.rubrics import rubric_of
from tasks.models import Assignment, Round, Run, Task
from traces import models as stored
from traces.bundles import trace_from, unpack

BATCH_TASKS = 200
BATCH_CHARACTERS = 8_000_000  # of prompts, traces, diffs and test output
_TASK_TEXTS = ("title", "prompt", "acceptance_criteria", "hidden_constraints", "repository", "revision", "test_command")


class RoundReader:
    def __init__(self, round: Round, people: People) -> None:
        self._round, self._people = round, people
        self.rubric = rubric_of(round).version
        dimensions = self.rubric.dimensions.all()
        self._dimensions = {dimension.pk: dimension.key for dimension in dimensions}
        self._level_counts = {dimension.key: len(dimension.levels) for dimension in dimensions}
        self._pins = {pin.arm_id: pin for pin in round.pinned_arms.select_related("arm")}

    def batches(self) -> list[list[int]]:
        """The tasks' ids in order, cut so that each batch fits in memory."""
        size = Coalesce("runs__trace__characters", 0, output_field=BigIntegerField())
        of_runs = Sum(
            size + Length("runs__diff") + Length("runs__test_output"),
            filter=Q(runs__is_counted=True),
            default=0,
            output_field=BigIntegerField(),
        )
        tasks = self._round.tasks.live_work().values("pk").annotate(size=of_runs + Length("prompt")).order_by("pk")
        batches: list[list[int]] = []
        characters = BATCH_CHARACTERS
        for task_id, task_characters in tasks.values_list("pk", "size").iterator():
            if characters >= BATCH_CHARACTERS or len(batches[-1]) == BATCH_TASKS:
                batches.append([])
                characters = 0
            batches[-1].append(task_id)
            characters += task_characters
        return batches

    def part(self, task_ids: list[int]) -> Part:
        """With experts' names masked."""
        return part_of(self._read(task_ids), TrainingViews(self._level_counts, self.rubric.number))

    def _read(self, task_ids: list[int]) -> list[TaskData]:
        tasks = {pk: TaskData() for pk in task_ids}
        self._add_tasks(tasks)
        runs = self._add_runs(tasks)
        Answers({pk: task.rows for pk, task in tasks.items()}, runs, self._dimensions).add(
            self._people, self.rubric.number
        )
        self._add_verdicts(tasks, runs)
        for task in tasks.values():
            masker = self._people.masker(task.expert_ids)
            masker.mask_rows(task.rows)
            task.traces = {run_id: masker.trace(trace) for run_id, trace in task.traces.items()}
        return list(tasks.values())

    def _add_tasks(self, tasks: dict[int, TaskData]) -> None:
        facts = ("category", "difficulty", "is_adversarial", "origin", "rights")
        more = ("pk", "author", "stack__name", "review_probability")
        for task in Task.objects.filter(pk__among=tasks).values(*_TASK_TEXTS, *facts, *more):
            row = {
                "task_id": task["pk"],
                **{name: task[name] for name in _TASK_TEXTS},
                "stack": task["stack__name"],
                **{name: task[name] for name in facts},
                "split": split_of(task["repository"], task["pk"]),
                "review_probability": task["review_probability"],
            }
            tasks[task["pk"]].rows["tasks"].append(row)
            if task["author"]:
                tasks[task["pk"]].expert_ids.add(task["author"])
        for task_id, expert_id in Assignment.objects.filter(task__among=tasks).values_list("task", "expert"):
            tasks[task_id].expert_ids.add(expert_id)

    def _add_runs(self, tasks: dict[int, TaskData]) -> dict[int, Row]:
        """Return what names each run in the other tables."""
        counted = Run.objects.filter(task__among=tasks, is_counted=True)
        steps: defaultdict[int, list[Any]] = defaultdict(list)
        bundles = stored.StepBundle.objects.filter(trace__runs__task__among=tasks, trace__runs__is_counted=True)
        for run_id, data in bundles.order_by("last").values_list("trace__runs", "data"):
            steps[run_id] += unpack(data)
        columns = ("pk", "task", "arm", "position", "attempt", "outcome", "diff", "test_output")
        names = {}
        for run in counted.order_by("pk").values(*columns, header=as_text("trace__header")):
            task, pin = tasks[run["task"]], self._pins[run["arm"]]
            names[run["pk"]] = {"run_id": run["pk"], "arm": pin.arm.name}
            if run["header"]:
                task.traces[run["pk"]] = trace_from(orjson.loads(run["header"]), steps[run["pk"]])
            row = {
                "task_id": run["task"],
                **names[run["pk"]],
                "is_anchor": pin.is_anchor,
                "run_order": run["position"],
                "attempt": run["attempt"],
                "outcome": run["outcome"],
                "allows_training": pin.arm.allows_training and task.rows["tasks"][0]["rights"] == Task.Rights.TRAINING,
                "trajectory_id": f"run-{run['pk']}" if run["header"] else None,
                "diff": run["diff"],
                "test_output": run["test_output"],
            }
            task.rows["runs"].append(row)
        return names

    def _add_verdicts(self, tasks: dict[int, TaskData], runs: dict[int, Row]) -> None:
        current = Verdict.objects.current().filter(task__among=tasks)
        values = (as_text("scores"), as_text("preference"), as_text("dimension_preferences"))
        verdicts = current.values_list("task", "method", "is_reviewed", "reason", "tie", *values)
        if len(verdicts) < len(tasks):
            raise RuleError("A task of this round has no verdict. Settle it, then run the gate again.")
        for task_id, method, is_reviewed, reason, tie, *stored_values in verdicts:
            rows = tasks[task_id].rows
            reasons = [row["comment"] for row in rows["judgments"] if row["is_final"] and row["role"] == "adjudicator"]
            rows["tasks"][0] |= {
                "is_reviewed": is_reviewed,
                "settled_by": method,
                "verdict_reason": reason or "".join(reasons[-1:]),
            }
            given = _independent_values(rows)
            for kind, run_id, dimension, value in self._verdict_values(
                *(orjson.loads(text or "{}") for text in stored_values)
            ):
                independent = given.get((kind, run_id, dimension), ())
                row = {
                    "task_id": task_id,
                    "run_id": run_id,
                    "arm": runs[run_id]["arm"],
                    "kind": kind,
                    "dimension": dimension,
                    "value": None if value is None else float(value),
                    "tie": (tie or None) if dimension is None else None,
                    "judgments": len(independent),
                    "agreement": _share_of_equal_pairs(tuple(independent)),
                }
                rows["verdicts"].append(row)

    def _verdict_values(
        self, scores: Row, overall: Row | None, by_dimension: Row
    ) -> list[tuple[str, int, str | None, Any]]:
        """In an order of our own, since the two databases order JSON keys differently."""
        keys = self._dimensions.values()
        preferences = [(None, overall or {}), *((key, by_dimension[key] or {}) for key in keys if key in by_dimension)]
        return [
            *[("score", run_id, key, given[key]) for run_id, given in by_run(scores) for key in keys if key in given],
            *[("rank", run_id, key, rank) for key, ranks in preferences for run_id, rank in by_run(ranks)],
        ]


def _independent_values(rows: Rows) -> dict[tuple[str, int, str | None], list[int]]:
    given = defaultdict(list)
    for row in rows["scores"]:
        if row["is_independent"] and row["turn"] is None and row["value"] is not None:
            given["score", row["run_id"], row["dimension"]].append(row["value"])
    for row in rows["ranks"]:
        if row["is_independent"]:
            given["rank", row["run_id"], row["dimension"]].append(row["rank"])
    return given


@lru_cache(maxsize=4096)
def _share_of_equal_pairs(values: tuple[int, ...]) -> float | None:
    count = len(values)
    return round((sum(map(values.count, values)) - count) / (count * (count - 1)), 6) if count > 1 else None
