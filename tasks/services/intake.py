"""What the three ways in share: cleaning a task's text, and starting it down the line."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field, save_valid
from tasks.access import access_round
from tasks.freshness import fingerprint
from tasks.models import Arm, Round, Run, SeatRole, Study, Task
from tasks.services import seats
from tasks.services.rounds import prepare_routing, require_taking_tasks
from tasks.services.stations import start_review
from traces.models import Trace
from traces.redaction import redact_text

TEXT_FIELDS = [
    "title",
    "prompt",
    "acceptance_criteria",
    "hidden_constraints",
    "repository",
    "revision",
    "code_source",
    "test_command",
    "accepted_change",
]
DESCRIPTION = [*TEXT_FIELDS, "stack", "category", "is_adversarial", "rights"]
TITLE_CHARACTERS = 80


def storable(text: str) -> str:
    """The text with its secrets removed, and without the characters that a database or a UTF-8 file refuses."""
    return text and redact_text(text.replace("\0", "\ufffd").encode(errors="replace").decode()).text


def _title_from(prompt: str) -> str:
    start = " ".join(prompt[:400].split())
    if not start.isascii():
        return Truncator(start).chars(TITLE_CHARACTERS)  # slow, but keeps accents with their letters
    return start if len(start) <= TITLE_CHARACTERS else f"{start[: TITLE_CHARACTERS - 1]}…"


def cleaned(values: dict[str, Any]) -> dict[str, Any]:
    """A task's values as they are stored: within the limits, redacted, and with the prompt's fingerprint."""
    values = dict(values)
    for name in values.keys() & TEXT_FIELDS:
        limit = settings.MAX_ATTACHMENT_BYTES if name == "accepted_change" else settings.MAX_PROMPT_CHARACTERS
        if len(values[name]) > limit:
            raise refuse_field(name, f"The {name.replace('_', ' ')} is over the limit of {limit:,} characters.")
        text = values[name] if name == "accepted_change" else values[name].replace("\r\n", "\n").strip()
        values[name] = storable(text)
    if "prompt" in values:
        if not values["prompt"]:
            raise refuse_field("prompt", "The prompt is empty.")
        values["fingerprint"] = fingerprint(values["prompt"])
        if not values.get("title"):
            values["title"] = _title_from(values["prompt"])
    if values.get("hidden_constraints"):
        values["is_adversarial"] = True
    return values


def draw_anchor(round: Round) -> bool:
    study = round.study
    has_anchor = study.mode == Study.Mode.SINGLE and any(pin.is_anchor for pin in round.pinned_arms.all())
    return has_anchor and random.random() * 100 < study.anchor_percent


def seat_owner(task: Task, *, actor: User, tier: int | None = None) -> None:
    """An author takes their own task. Any other waits in the queue for an owner."""
    if task.author:
        seats.seat_directly(task, task.author, actor=actor, role=SeatRole.OWNER, tier=tier)
        seats.move_to([task], Task.Station.RUNNING)
    else:
        seats.open_seats([task], SeatRole.OWNER)


@dataclass(frozen=True)
class FinishedRun:
    """A run that was made elsewhere."""

    arm: Arm
    trace: Trace | None
    outcome: str = Run.Outcome.COMPLETED
    diff: str = ""
    test_output: str = ""


def names_other_model(arm: Arm, trace: Trace | None) -> bool:
    expected = [name.casefold() for name in (arm.model, arm.model_alias) if name]
    found = [name.casefold() for name in trace.model_names] if trace else []
    return bool(arm.model and found) and not any(name in model for name in expected for model in found)


def require_arms_of(round: Round, arms: Sequence[Arm]) -> bool:
    """Refuse unless there is one run for each of the round's arms. Return whether a single-mode task is anchored."""
    pins = list(round.pinned_arms.all())
    single = round.study.mode == Study.Mode.SINGLE
    given, pinned = sorted(arm.pk for arm in arms), sorted(pin.arm_id for pin in pins)
    if given != pinned and not (single and given == [pin.arm_id for pin in pins if not pin.is_anchor]):
        raise RuleError(f"A task needs one trace for each arm of the round: {', '.join(str(pin) for pin in pins)}.")
    return single and len(arms) > 1


def finished_runs(task: Task, runs: Sequence[FinishedRun]) -> list[Run]:
    if any(run.trace and run.trace.project_id != task.project_id for run in runs):
        raise RuleError("A trace belongs to another project.")
    return [
        Run(
            task=task,
            arm=run.arm,
            position=position,
            trace=run.trace,
            outcome=run.outcome,
            diff=storable(run.diff),
            test_output=storable(run.test_output),
            model_mismatch=names_other_model(run.arm, run.trace),
            is_counted=True,
            ended_at=timezone.now(),
        )
        for position, run in enumerate(runs, 1)
    ]


@transaction.atomic
def add_task(*, actor: User, round_id: int, runs: Sequence[FinishedRun] = (), key: str = "", **values: Any) -> Task:
    """A manager adds one graded task. With `runs` it needs reviewers only; without, it is routed to an owner.

    A repeated `key` adds nothing.
    """
    round = access_round(actor, round_id, lock=True)
    if key and (repeated := round.tasks.filter(key=key).first()):
        return repeated
    require_taking_tasks(round)
    task = Task(
        project=round.project,
        round=round,
        key=key or uuid4().hex,
        origin=Task.Origin.WITH_TRACES if runs else Task.Origin.IMPORTED,
        is_anchored=require_arms_of(round, [run.arm for run in runs]) if runs else draw_anchor(round),
        grade=Task.Grade.CONFIRMED,
        graded_by=actor,
    )
    save_valid(task, [*DESCRIPTION, "fingerprint", "difficulty", "priority"], **cleaned(values))
    audit.record("task.added", actor=actor, target=task)
    if runs:
        Run.objects.bulk_create(finished_runs(task, runs))
        start_review(task)
    else:
        seat_owner(task, actor=actor)
    prepare_routing(round)
    return task
