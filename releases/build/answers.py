"""The counted judgments of a batch of tasks, as released rows."""

from collections.abc import Iterable
from typing import Any

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from releases.archive.tables import Row, Rows
from releases.build.people import People
from scoring.models import Judgment, Preference, RunAnswer, Score, StepLabel
from tasks.models import Assignment, SeatRole


def as_text(name: str) -> Cast:
    """Spares a JSON column the ORM's decoder, which costs more than the rest of the row."""
    return Cast(name, TextField())


def by_run(values: dict[str, Any]) -> list[tuple[int, Any]]:
    return sorted((int(run_id), value) for run_id, value in values.items())


class Answers:
    """A first revision that was reworked stays, since agreement rests on it."""

    def __init__(self, tasks: dict[int, Rows], runs: dict[int, Row], dimensions: dict[int, str]) -> None:
        self._tasks, self._runs, self._dimensions = tasks, runs, dimensions
        self._judgments: dict[int, tuple[Rows, Row]] = {}  # the task's rows, and what names the judgment in them

    def add(self, people: People, rubric_version: int) -> None:
        self._add_judgments(people, rubric_version)
        self._add_run_answers()
        self._add_scores()
        self._add_ranks()
        self._add_step_labels()

    def _add_judgments(self, people: People, rubric_version: int) -> None:
        counted = Judgment.objects.filter(task__among=self._tasks, assignment__status=Assignment.Status.COUNTED)
        # Not the time of submitting, which would help two clients to match their pseudonyms.
        columns = ("pk", "task", "expert", "role", "revision", "supersedes", "assignment__tier", "is_blind")
        found = counted.order_by("pk").values_list(*columns, "comment", "active_seconds", as_text("criteria"))
        superseded, adjudicator = {row[5] for row in found}, SeatRole.ADJUDICATOR.value
        for pk, task, expert, role, revision, _, tier, is_blind, comment, seconds, criteria in found:
            is_final, is_independent = pk not in superseded, revision == 1 and role != adjudicator
            if not (is_final or is_independent):
                continue
            rows = self._tasks[task]
            names = {
                "task_id": task,
                "judgment_id": pk,
                "expert": people.pseudonyms[expert],
                "role": role,
                "is_final": is_final,
                "is_independent": is_independent,
            }
            self._judgments[pk] = rows, names
            row = {
                **names,
                "revision": revision,
                "tier": tier,
                "experience": people.experience[expert],
                "is_blind": is_blind,
                "rubric_version": rubric_version,
                "comment": comment,
                "active_seconds": seconds,
            }
            rows["judgments"].append(row)
            for position, criterion in enumerate(orjson.loads(criteria), 1):
                for run_id, is_met in by_run(criterion["met"]):
                    met = {"position": position, "criterion": criterion["text"], "is_met": is_met}
                    rows["criteria"].append(names | self._runs[run_id] | met)

    def _read(self, model: Any, *columns: Any) -> Iterable[Any]:
        rows = model.objects.filter(judgment__among=self._judgments)
        return rows.order_by("judgment", "pk").values_list("judgment", *columns)

    def _add_run_answers(self) -> None:
        columns = ("run", "side", "reason", as_text("citations"), "result", "interventions", "rework_rounds")
        for judgment, run, side, reason, cited, result, interventions, rounds in self._read(RunAnswer, *columns):
            rows, names = self._judgments[judgment]
            row = {
                **names,
                **self._runs[run],
                "side": side,
                "reason": reason,
                "cited_steps": orjson.loads(cited),
                "result": result or None,
                "interventions": interventions,
                "rework_rounds": rounds,
            }
            rows["run_answers"].append(row)

    def _add_scores(self) -> None:
        columns = ("run", "dimension", "turn", "value", "abstention", "reason", as_text("citations"))
        for judgment, run, dimension, turn, value, abstention, reason, cited in self._read(Score, *columns):
            rows, names = self._judgments[judgment]
            # Written out in full: most of a release is scores, and merging dictionaries takes twice as long.
            row = {
                "task_id": names["task_id"],
                "judgment_id": judgment,
                "expert": names["expert"],
                "role": names["role"],
                "is_final": names["is_final"],
                "is_independent": names["is_independent"],
                "run_id": run,
                "arm": self._runs[run]["arm"],
                "dimension": self._dimensions[dimension],
                "turn": turn,
                "value": value,
                "abstention": abstention or None,
                "reason": reason,
                "cited_steps": orjson.loads(cited),
            }
            rows["scores"].append(row)

    def _add_ranks(self) -> None:
        for judgment, dimension, ranks, tie in self._read(Preference, "dimension", as_text("ranks"), "tie"):
            rows, names = self._judgments[judgment]
            for run_id, rank in by_run(orjson.loads(ranks)):
                place = {"dimension": self._dimensions.get(dimension), "rank": rank, "tie": tie or None}
                rows["ranks"].append(names | self._runs[run_id] | place)

    def _add_step_labels(self) -> None:
        for judgment, run, step, is_good, failure in self._read(StepLabel, "run", "step", "is_good", "failure"):
            rows, names = self._judgments[judgment]
            label = {"step": step, "is_good": is_good, "failure": failure or None}
            rows["step_labels"].append(names | self._runs[run] | label)
