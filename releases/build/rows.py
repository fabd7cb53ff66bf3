"""Reads a round as released rows, a batch of tasks at a time. It reads plain values, since models would be slow."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import orjson
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Coalesce, Length

from core.errors import RuleError
from qa.models import Verdict
from releases.archive.tables import TASK_TABLES, Row, Rows
from releases.archive.training import split_of
from releases.build.people import People
from scoring.models import Judgment, Preference, RunAnswer, Score, StepLabel
from scoring.rubrics import rubric_of
from tasks.models import Assignment, Round, Run, SeatRole, Task
from traces import models as stored
from traces.bundles import trace_from, unpack
from traces.formats.model import Trace

BATCH_TASKS = 250
BATCH_CHARACTERS = 8_000_000  # of traces, diffs and test output
_TASK_TEXTS = ("title", "prompt", "acceptance_criteria", "hidden_constraints", "repository", "revision", "test_command")


@dataclass
class TaskData:
    rows: Rows = field(default_factory=lambda: {table.name: [] for table in TASK_TABLES})
    traces: dict[int, Trace] = field(default_factory=dict)  # by run
    expert_ids: set[int] = field(default_factory=set)  # whose names its texts might hold


def _as_text(name: str) -> Cast:
    """Spares a JSON column the ORM's decoder, which costs more than the rest of the row."""
    return Cast(name, TextField())


class RoundReader:
    def __init__(self, round: Round, people: People) -> None:
        self._round, self._people = round, people
        self.rubric = rubric_of(round).version
        self._dimensions = dict(self.rubric.dimensions.values_list("pk", "key"))
        self._pins = {pin.arm_id: pin for pin in round.pinned_arms.select_related("arm")}

    def batches(self) -> Iterator[list[TaskData]]:
        """In the order of the tasks' ids, with experts' names masked."""
        task_ids = iter(self._round.tasks.live_work().order_by("pk").values_list("pk", flat=True))
        while page := list(islice(task_ids, BATCH_TASKS)):
            for batch in _within_budget(page):
                yield self._read(batch)

    def _read(self, task_ids: list[int]) -> list[TaskData]:
        tasks = {pk: TaskData() for pk in task_ids}
        self._add_tasks(tasks)
        runs = self._add_runs(tasks)
        answers = _Answers(tasks, runs, self._dimensions)
        answers.add_judgments(self._people, self.rubric.number)
        answers.add_run_answers()
        answers.add_scores()
        answers.add_ranks()
        answers.add_step_labels()
        self._add_verdicts(tasks, runs)
        for task in tasks.values():
            masker = self._people.masker(task.expert_ids)
            masker.mask_rows(task.rows)
            task.traces = {run_id: masker.trace(trace) for run_id, trace in task.traces.items()}
        return list(tasks.values())

    def _add_tasks(self, tasks: dict[int, TaskData]) -> None:
        facts = ("category", "difficulty", "is_adversarial", "origin", "rights")
        more = ("pk", "author", "stack__name", "review_probability")
        for task in Task.objects.filter(pk__in=tasks).values(*_TASK_TEXTS, *facts, *more):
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
        for task_id, expert_id in Assignment.objects.filter(task__in=tasks).values_list("task", "expert"):
            tasks[task_id].expert_ids.add(expert_id)

    def _add_runs(self, tasks: dict[int, TaskData]) -> dict[int, Row]:
        """Return what names each run in the other tables."""
        counted = Run.objects.filter(task__in=tasks, is_counted=True)
        steps: defaultdict[int, list[Any]] = defaultdict(list)
        bundles = stored.StepBundle.objects.filter(trace__runs__task__in=tasks, trace__runs__is_counted=True)
        for run_id, data in bundles.order_by("last").values_list("trace__runs", "data"):
            steps[run_id] += unpack(data)
        columns = ("pk", "task", "arm", "position", "attempt", "outcome", "diff", "test_output")
        names = {}
        for run in counted.order_by("pk").values(*columns, header=_as_text("trace__header")):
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
        columns = ("task", "method", "is_reviewed", "reason", "scores", "preference", "tie", "dimension_preferences")
        verdicts = {row["task"]: row for row in Verdict.objects.current().filter(task__in=tasks).values(*columns)}
        if len(verdicts) < len(tasks):
            raise RuleError("A task of this round has no verdict. Settle it, then run the gate again.")
        for task_id, verdict in verdicts.items():
            rows = tasks[task_id].rows
            reasons = [row["comment"] for row in rows["judgments"] if row["is_final"] and row["role"] == "adjudicator"]
            rows["tasks"][0] |= {
                "is_reviewed": verdict["is_reviewed"],
                "settled_by": verdict["method"],
                "verdict_reason": verdict["reason"] or "".join(reasons[-1:]),
            }
            given = _independent_values(rows)
            for kind, run_id, dimension, value in self._verdict_values(verdict):
                values = given.get((kind, run_id, dimension), [])
                row = {
                    "task_id": task_id,
                    **runs[run_id],
                    "kind": kind,
                    "dimension": dimension,
                    "value": None if value is None else float(value),
                    "tie": (verdict["tie"] or None) if dimension is None else None,
                    "judgments": len(values),
                    "agreement": _share_of_equal_pairs(values),
                }
                rows["verdicts"].append(row)

    def _verdict_values(self, verdict: dict[str, Any]) -> Iterator[tuple[str, int, str | None, Any]]:
        """In an order of our own, since the two databases order JSON keys differently."""
        keys = list(self._dimensions.values())
        for run_id, scores in _by_run(verdict["scores"]):
            yield from (("score", run_id, key, scores[key]) for key in keys if key in scores)
        preferences = {None: verdict["preference"], **verdict["dimension_preferences"]}
        for key in (None, *keys):
            yield from (("rank", run_id, key, rank) for run_id, rank in _by_run(preferences.get(key) or {}))


class _Answers:
    """The counted judgments of a batch. A first revision that was reworked stays, since agreement rests on it."""

    def __init__(self, tasks: dict[int, TaskData], runs: dict[int, Row], dimensions: dict[int, str]) -> None:
        self._tasks, self._runs, self._dimensions = tasks, runs, dimensions
        self._judgments: dict[int, tuple[Rows, Row]] = {}  # the task's rows, and what names the judgment in them

    def add_judgments(self, people: People, rubric_version: int) -> None:
        counted = Judgment.objects.filter(task__in=self._tasks, assignment__status=Assignment.Status.COUNTED)
        columns = ("pk", "task", "expert", "role", "revision", "superseded_by", "assignment__tier", "is_blind")
        # Not the time of submitting, which would help two clients to match their pseudonyms.
        for found in counted.order_by("pk").values(
            *columns, "comment", "active_seconds", criteria_json=_as_text("criteria")
        ):
            is_final = found["superseded_by"] is None
            is_independent = found["revision"] == 1 and found["role"] != SeatRole.ADJUDICATOR
            if not (is_final or is_independent):
                continue
            rows = self._tasks[found["task"]].rows
            names = {
                "task_id": found["task"],
                "judgment_id": found["pk"],
                "expert": people.pseudonyms[found["expert"]],
                "role": found["role"],
                "is_final": is_final,
                "is_independent": is_independent,
            }
            self._judgments[found["pk"]] = rows, names
            facts = {
                "revision": found["revision"],
                "tier": found["assignment__tier"],
                "experience": people.experience[found["expert"]],
                "is_blind": found["is_blind"],
                "rubric_version": rubric_version,
                "comment": found["comment"],
                "active_seconds": found["active_seconds"],
            }
            rows["judgments"].append(names | facts)
            for position, criterion in enumerate(orjson.loads(found["criteria_json"]), 1):
                for run_id, is_met in _by_run(criterion["met"]):
                    met = {"position": position, "criterion": criterion["text"], "is_met": is_met}
                    rows["criteria"].append(names | self._runs[run_id] | met)

    def _each(self, rows: QuerySet, *columns: Any) -> Iterator[tuple[Rows, Row, tuple[Any, ...]]]:
        rows = rows.filter(judgment__task__in=self._tasks).order_by("judgment", "pk")
        for values in rows.values_list("judgment", *columns):
            if found := self._judgments.get(values[0]):
                yield *found, values[1:]

    def add_run_answers(self) -> None:
        columns = ("run", "side", "reason", _as_text("citations"), "result", "interventions", "rework_rounds")
        for rows, names, (run, side, reason, cited, result, asks, reworks) in self._each(
            RunAnswer.objects.all(), *columns
        ):
            answer = {"side": side, "reason": reason, "cited_steps": orjson.loads(cited), "result": result or None}
            rows["run_answers"].append(
                {**names, **self._runs[run], **answer, "interventions": asks, "rework_rounds": reworks}
            )

    def add_scores(self) -> None:
        columns = ("run", "dimension", "turn", "value", "abstention", "reason", _as_text("citations"))
        for rows, names, (run, dimension, turn, value, abstention, reason, cited) in self._each(
            Score.objects.all(), *columns
        ):
            row = {
                **names,
                **self._runs[run],
                "dimension": self._dimensions[dimension],
                "turn": turn,
                "value": value,
                "abstention": abstention or None,
                "reason": reason,
                "cited_steps": orjson.loads(cited),
            }
            rows["scores"].append(row)

    def add_ranks(self) -> None:
        for rows, names, (dimension, ranks, tie) in self._each(Preference.objects.all(), "dimension", "ranks", "tie"):
            for run_id, rank in _by_run(ranks):
                place = {"dimension": self._dimensions.get(dimension), "rank": rank, "tie": tie or None}
                rows["ranks"].append(names | self._runs[run_id] | place)

    def add_step_labels(self) -> None:
        columns = ("run", "step", "is_good", "failure")
        for rows, names, (run, step, is_good, failure) in self._each(StepLabel.objects.all(), *columns):
            label = {"step": step, "is_good": is_good, "failure": failure or None}
            rows["step_labels"].append(names | self._runs[run] | label)


def _within_budget(task_ids: list[int]) -> Iterator[list[int]]:
    sizes: Counter[int] = Counter()
    size = Coalesce("trace__characters", 0, output_field=stored.Trace._meta.get_field("characters"))
    runs = Run.objects.filter(task__in=task_ids, is_counted=True)
    for task_id, *lengths in runs.values_list("task", size, Length("diff"), Length("test_output")):
        sizes[task_id] += sum(lengths)
    batch, characters = [], 0
    for task_id in task_ids:
        batch.append(task_id)
        characters += sizes[task_id]
        if characters >= BATCH_CHARACTERS or task_id == task_ids[-1]:
            yield batch
            batch, characters = [], 0


def _by_run(values: dict[str, Any]) -> list[tuple[int, Any]]:
    return sorted((int(run_id), value) for run_id, value in values.items())


def _independent_values(rows: Rows) -> dict[tuple[str, int, str | None], list[int]]:
    given = defaultdict(list)
    for row in rows["scores"]:
        if row["is_independent"] and row["turn"] is None and row["value"] is not None:
            given["score", row["run_id"], row["dimension"]].append(row["value"])
    for row in rows["ranks"]:
        if row["is_independent"]:
            given["rank", row["run_id"], row["dimension"]].append(row["rank"])
    return given


def _share_of_equal_pairs(values: list[int]) -> float | None:
    count = len(values)
    return round((sum(map(values.count, values)) - count) / (count * (count - 1)), 6) if count > 1 else None
