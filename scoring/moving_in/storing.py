"""Stores a checked file as a round, in one transaction."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import Any

from django.db import transaction
from django.utils import timezone

from compliance import audit
from compliance.access import access_project
from compliance.models import Project, Role, User
from core.errors import RuleError
from core.events import publish
from experts.models import Expert
from scoring.form import OVERALL
from scoring.models import Dimension, Judgment, Preference, RatingImport, Rubric, RunAnswer, Score, StudyRubric
from scoring.moving_in.checking import MODES, Checked, NewJudgment, study_to_continue
from scoring.moving_in.source import Remarks
from scoring.rating_columns import name_key
from scoring.rubric_editing import described, new_key
from scoring.rubrics import add_version, latest_version, rubric_of
from tasks.importing.storing import BATCH_TASKS, refresh_statistics
from tasks.models import Arm, Assignment, Round, Run, Seat, SeatRole, Study, Task
from tasks.services import arms, rounds, studies
from tasks.services.intake import cleaned, storable
from tasks.services.seats import MAX_RUNS
from traces.formats.model import Origin, Step, StepKind, Trace
from traces.services.storing import store_traces

TIME_TO_SETTLE = timedelta(days=14)
NO_PROMPT = "The imported file held no prompt for this task."
MOST_REVIEWERS = 9


@transaction.atomic
def store_round(*, actor: User, wanted: RatingImport, checked: Checked) -> Round:
    """The round is left open: its tasks are settled in the background, and a manager rules on the disputed ones."""
    project = access_project(actor, wanted.project_id, Role.MANAGER)
    if checked.source.errors:
        raise RuleError(checked.source.errors[0])
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # one import at a time names things
    study = study_to_continue(wanted, checked) or _add_study(actor, wanted, checked)
    _choose_rubric(actor, study, checked)
    arm_of = {name: _arm(actor, project, storable(name)) for name in checked.arms}
    values: dict[str, Any] = {"deadline": timezone.now() + TIME_TO_SETTLE, "target_tasks": len(checked.judgments)}
    draft = rounds.create_round(actor=actor, study_id=study.pk, candidates=list(arm_of.values()), **values)
    Round.objects.filter(pk=draft.pk).update(imported_from=checked.source.kind)
    round = rounds.open_round(actor=actor, round_id=draft.pk)

    version = rubric_of(round).version
    dimensions = {dimension.name: dimension for dimension in version.dimensions.all()}
    writer = _Writer(actor, wanted, checked, round, version.pk, arm_of, dimensions, _raters(project, checked.raters))
    keys = iter(checked.judgments)
    while batch := list(islice(keys, BATCH_TASKS)):
        writer.write(batch)

    wanted.round, wanted.sha256, wanted.status = round, checked.sha256, RatingImport.Status.DONE
    wanted.save()
    details: dict[str, Any] = {"source": checked.source.kind, "sha256": checked.sha256, "tasks": len(checked.judgments)}
    audit.record("round.imported", actor=actor, target=round, **details)
    publish("round.imported", round_id=round.pk)
    if len(checked.judgments) >= BATCH_TASKS:
        transaction.on_commit(refresh_statistics)
    return round


def _add_study(actor: User, wanted: RatingImport, checked: Checked) -> Study:
    return studies.create_study(
        actor=actor,
        project_id=wanted.project_id,
        name=wanted.study_name,
        mode=MODES[len(checked.arms)],
        reviewers=min(max(map(len, checked.judgments.values())), MOST_REVIEWERS),
    )


def _arm(actor: User, project: Project, name: str) -> Arm:
    known = project.arms.filter(name__iexact=name).first()
    return known or arms.create_arm(actor=actor, project_id=project.pk, name=name)


def _choose_rubric(actor: User, study: Study, checked: Checked) -> None:
    """The study has a rubric of its own. A later file with other questions or scales makes a new version of it."""
    choice = StudyRubric.objects.filter(study=study).first()
    if choice is None:
        rubric = Rubric.objects.create(project=study.project, name=f"{study.name[:160]} (imported, study {study.pk})")
        audit.record("rubric.created", actor=actor, target=rubric)
        choice = StudyRubric.objects.create(
            study=study, rubric=rubric, reason_for_each_run=False, reason_for_extreme_scores=False
        )
    last = latest_version(choice.rubric) if choice.rubric.versions.exists() else None
    earlier = described(last) if last else []
    keys, dimensions = {row["name"]: row["key"] for row in earlier}, []
    for name, scale in checked.scales.items():
        keys[name] = keys.get(name) or new_key(name, {OVERALL, *keys.values()})
        levels = [{"label": label, "description": f"Rated {label} in the imported file."} for label in scale.labels]
        dimensions.append({"key": keys[name], "name": name, "question": "", "levels": levels, "owner_only": False})
    if last is None or sorted(dimensions, key=str) != sorted(earlier, key=str):
        add_version(choice.rubric, last.number + 1 if last else 1, dimensions, actor)


def _raters(project: Project, names: list[str]) -> dict[str, int]:
    """A stand-in for each, who cannot sign in. A name is the same rater in every import of one project."""
    addresses = {
        name: f"{hashlib.sha256(f'{project.pk}:{name_key(name)}'.encode()).hexdigest()[:32]}@imported.invalid"
        for name in names
    }
    users = [User(email=email, name=name, is_active=False, password="!") for name, email in addresses.items()]
    User.objects.bulk_create(users, ignore_conflicts=True)
    stored = User.objects.in_bulk(addresses.values(), field_name="email")
    stand_ins = [Expert(user=user, status=Expert.Status.IMPORTED) for user in stored.values()]
    Expert.objects.bulk_create(stand_ins, ignore_conflicts=True)
    expert_ids = dict(Expert.objects.filter(status=Expert.Status.IMPORTED).values_list("user__email", "pk"))
    return {name: expert_ids[email] for name, email in addresses.items()}


@dataclass(frozen=True)
class _Writer:
    actor: User
    wanted: RatingImport
    checked: Checked
    round: Round
    version_id: int
    arms: dict[str, Arm]
    dimensions: dict[str, Dimension]
    expert_ids: dict[str, int]

    def write(self, keys: list[str]) -> None:
        tasks = dict(zip(keys, Task.objects.bulk_create(map(self._task, keys)), strict=True))
        runs = self._write_runs(tasks)
        given = [(key, rater, new) for key in keys for rater, new in self.checked.judgments[key].items()]
        seats = Seat.objects.bulk_create(
            Seat(task=tasks[key], role=SeatRole.REVIEWER, probability=1, state=Seat.State.DONE) for key, _, _ in given
        )
        judgments = [
            self._judgment(seat, rater, new.remarks) for seat, (_, rater, new) in zip(seats, given, strict=True)
        ]
        Assignment.objects.bulk_create(judgment.assignment for judgment in judgments)
        Judgment.objects.bulk_create(judgments)
        rows: list[Any] = [
            row
            for judgment, (key, _, new) in zip(judgments, given, strict=True)
            for row in self._answers(judgment, new, runs[key])
        ]
        tables: tuple[Any, ...] = (RunAnswer, Score, Preference)
        for model in tables:
            model.objects.bulk_create([row for row in rows if isinstance(row, model)], batch_size=2000)

    def _task(self, key: str) -> Task:
        prompt = self.checked.source.tasks[key].prompt
        return Task(
            project_id=self.round.project_id,
            round=self.round,
            key=key,
            origin=Task.Origin.WITH_RATINGS,
            station=Task.Station.REVIEWING,
            review_probability=1,
            grade=Task.Grade.CONFIRMED,
            graded_by=self.actor,
            stack_id=self.wanted.stack_id,
            difficulty=self.wanted.difficulty,
            **cleaned({"prompt": prompt}) if prompt else {"prompt": NO_PROMPT, "title": storable(key)[:200]},
        )

    def _write_runs(self, tasks: dict[str, Task]) -> dict[str, dict[str, Run]]:
        """An output becomes a trace of the prompt and the answer, so that a manager can read what was rated."""
        runs: dict[str, dict[str, Run]] = {key: {} for key in tasks}
        traced, traces, now = [], [], timezone.now()
        for key, task in tasks.items():
            for position, (arm, output) in enumerate(self.checked.source.tasks[key].outputs.items(), 1):
                run = runs[key][arm] = Run(task=task, arm=self.arms[arm], position=position, is_counted=True)
                run.outcome, run.ended_at = Run.Outcome.COMPLETED, now
                if output:
                    steps = [Step(1, 1, StepKind.USER, task.prompt, Origin.HUMAN), Step(2, 1, StepKind.AGENT, output)]
                    traced.append(run)
                    traces.append(Trace("imported", steps))
                else:
                    run.note = "The imported file held no output."
        for run, trace in zip(traced, store_traces(self.round.project, traces), strict=True):
            run.trace = trace
        Run.objects.bulk_create(run for by_arm in runs.values() for run in by_arm.values())
        return runs

    def _judgment(self, seat: Seat, rater: str, remarks: Remarks) -> Judgment:
        at = remarks.at or timezone.now()
        who: dict[str, Any] = {"task_id": seat.task_id, "expert_id": self.expert_ids[rater], "role": seat.role}
        assignment = Assignment(
            **who,
            seat=seat,
            status=Assignment.Status.COUNTED,
            route=Assignment.Route.IMPORTED,
            side_order=list(range(1, MAX_RUNS + 1)),
            claimed_at=at,
            lease_expires_at=at,
            ended_at=at,
        )
        return Judgment(
            **who,
            assignment=assignment,
            rubric_version_id=self.version_id,
            is_blind=False,  # nobody here can vouch that it was
            comment=remarks.comment and storable(remarks.comment),
            active_seconds=remarks.seconds,
            submitted_at=at,
        )

    def _answers(self, judgment: Judgment, new: NewJudgment, runs: dict[str, Run]) -> Iterator[Any]:
        winner = new.remarks.winner
        for arm, run in runs.items():
            on = {"judgment_id": judgment.pk, "run_id": run.pk}
            scores = {name: given for (rated, name), given in new.scores.items() if rated == arm}
            reasons = {reason for _, reason in scores.values()}
            shared = storable(reasons.pop()) if len(reasons) == 1 and any(reasons) else ""  # is about the whole run
            if scores or winner:
                yield RunAnswer(**on, side=run.position, reason=shared)
            for name, (level, reason) in scores.items():
                reason = "" if shared else reason and storable(reason)
                yield Score(**on, dimension_id=self.dimensions[name].pk, value=level, reason=reason)
        if winner:
            yield Preference(judgment=judgment, ranks={str(run.pk): 1 + (arm != winner) for arm, run in runs.items()})
