"""Everything that an expert is shown about one assignment, on the page and in the API. Blinding is decided here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.http import Http404
from django.urls import reverse
from django.utils.text import Truncator

from compliance.models import User
from scoring.answers import Answers
from scoring.drafts import draft_of, for_current_traces, state_of
from scoring.form import WITH_RUBRIC, Form, form_of
from scoring.judgments import latest_judgment, rework_of
from scoring.models import Draft, Judgment, Rework
from scoring.panels import MinedCounts, Panel, mined_counts_for, panels_for
from scoring.rows import answers_of
from tasks.access import access_assignment, names_to_mask
from tasks.models import Assignment, Run
from tasks.services.runs import not_ready
from traces.blinding import blind_text
from traces.viewer import Action, TraceView

STEP_ACTIONS = (Action("cite", "Cite", "c"), Action("label", "Label", "l"))


@dataclass(frozen=True)
class Side:
    letter: str
    codename: str  # for the owner alone, who must match it with their run sheet
    outcome: str
    note: str  # why there is no trace
    steps: int
    scored_turns: list[int]
    trace: str  # the stamp that answers may quote


@dataclass(frozen=True)
class Desk:
    user: User
    form: Form
    judgment: Judgment | None
    rework: Rework | None

    @property
    def assignment(self) -> Assignment:
        return self.form.assignment

    @property
    def is_open(self) -> bool:
        return self.judgment is None or self.rework is not None

    @property
    def not_ready(self) -> str | None:
        return not_ready(self.assignment, list(self.form.sides.values()))

    @cached_property
    def masked_names(self) -> list[str]:
        return [] if self.form.is_owner else names_to_mask(self.assignment.task)

    def shown(self, text: str) -> str:
        return text if self.form.is_owner else blind_text(text, names=self.masked_names)

    @cached_property
    def task(self) -> dict[str, Any]:
        """An allow-list. Gold differs from work in its id, origin, author and dates, so none of those is here."""
        task = self.assignment.task
        texts = ("title", "prompt", "acceptance_criteria", "hidden_constraints", "test_command")
        shown = {name: self.shown(getattr(task, name)) for name in texts}
        if task.title.endswith("…"):  # cut from the prompt, perhaps in the middle of a name
            shown["title"] = Truncator(" ".join(shown["prompt"][:400].split())).chars(80)
        return shown | {"stack": task.stack.name, "category": task.get_category_display()}

    @cached_property
    def sides(self) -> list[Side]:
        form = self.form
        return [
            Side(
                letter=side,
                codename=run.arm.codename if form.is_owner else "",
                outcome=run.outcome,
                note="" if run.trace else self.shown(run.note),
                steps=form.step_count(side),
                scored_turns=list(form.scored_turns(side)),
                trace=form.trace_stamp(side),
            )
            for side, run in form.sides.items()
        ]

    def trace_view(self, side: str) -> TraceView:
        form = self.form
        if side not in form.sides:
            raise Http404
        run = form.sides[side]
        title = [f"Run {side}" if len(form.sides) > 1 else "", run.arm.codename if form.is_owner else ""]
        ending = "" if run.outcome == Run.Outcome.COMPLETED else run.get_outcome_display().lower()
        return TraceView(
            run.trace,
            reader=self.user,
            url=reverse("workbench_trace", args=[self.assignment.pk, side]),
            blind=not form.is_owner,
            names=self.masked_names,
            run=run,
            key=side,
            title=" · ".join(filter(None, [*title, ending])),
            actions=STEP_ACTIONS if self.is_open else (),
        )

    @property
    def rework_comment(self) -> str | None:
        return self.shown(self.rework.comment) if self.rework else None

    @cached_property
    def panels(self) -> list[Panel]:
        return panels_for(self.assignment, list(self.form.sides.values()))

    @cached_property
    def mined(self) -> dict[str, MinedCounts]:
        """By side, for an owner whose form is open."""
        sides = self.form.sides if self.form.is_owner and self.is_open else {}
        found = mined_counts_for(list(sides.values())) if sides else {}
        return {side: found[run.pk] for side, run in sides.items() if run.pk in found}

    @cached_property
    def draft(self) -> Draft:
        return draft_of(self.assignment)

    @property
    def answers(self) -> Answers:
        """What the form shows: the draft, or else the submitted judgment, or else what is mined or proposed."""
        if self.is_open and self.draft.answers:
            return for_current_traces(self.form, self.draft.answers)
        if self.judgment:
            return answers_of(self.judgment, self.form)
        if mined := self.mined:
            return {"runs": {side: {key: len(steps) for key, steps in mined[side].items()} for side in mined}}
        return next((panel.initial_answers for panel in self.panels if panel.initial_answers), {})

    def draft_payload(self) -> dict[str, Any]:
        return vars(state_of(self.draft, self.assignment)) | {"is_open": self.is_open, "answers": self.answers}


def open_desk(user: User, assignment_id: UUID) -> Desk:
    assignment = access_assignment(user, assignment_id, WITH_RUBRIC, "task__stack", "task__project")
    judgment = latest_judgment(assignment)
    return Desk(user, form_of(assignment), judgment, rework_of(judgment))
