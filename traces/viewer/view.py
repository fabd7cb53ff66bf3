"""One reader's view of one trace. Everything that the viewer shows passes through here, so blinding has one door."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from django.db.models import Model, QuerySet
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from compliance import audit
from compliance.models import User
from traces import models
from traces.blinding import blind_step, blind_text, identifying_names, is_shown_blind
from traces.blinding.people import NameMasker
from traces.formats.model import Step
from traces.services import load_steps
from traces.services.storing import LABEL_CHARACTERS
from traces.viewer.text import printable

LONGEST_NAME = 50


class RunResult(Protocol):
    """What the viewer reads of a run. Each is read only when it is shown, so it may be a deferred field."""

    diff: str
    test_output: str
    note: str


@dataclass(frozen=True)
class Action:
    """A button on every step, which fires `viewer:action` with `name`."""

    name: str
    label: str
    hotkey: str = ""


@dataclass
class TraceView:
    trace: models.Trace | None  # None for a run that ended without one
    reader: User
    url: str  # answered by `serve` with this same view
    blind: bool
    names: Sequence[str] = ()  # masked in a blind view, beside the trace's own models and harness
    run: RunResult | None = None  # adds the final diff and the test output
    key: str = "A"  # letters and digits; tells the viewers of a page apart
    title: str = ""
    actions: Sequence[Action] = ()

    @cached_property
    def first_screen(self) -> SafeString:
        from traces.viewer.fragments import first_screen_context

        self.record_read()
        return render_to_string("traces/viewer/first_screen.html", first_screen_context(self))

    def record_read(self) -> None:
        if self.trace:
            audit.record_read("trace.viewed", actor=self.reader, target=self.trace, blind=self.blind)
        elif isinstance(self.run, Model):  # its diff and test output are still shown
            audit.record_read("run.viewed", actor=self.reader, target=self.run, blind=self.blind)

    def index(self) -> QuerySet[models.Step]:
        """The index rows of the steps that this reader sees. Their text is shown through `label` and `shown`."""
        rows = self.trace.steps.order_by("number") if self.trace else models.Step.objects.none()
        return rows.filter(is_shown_blind=True) if self.blind else rows

    @property
    def label_field(self) -> str:
        return "blind_label" if self.blind else "label"

    def label(self, stored: str) -> str:
        label = self.shown(stored)
        # A stored label may end in half of a name, which no mask would find.
        return f"{label[:-LONGEST_NAME]}…" if len(stored) >= LABEL_CHARACTERS else label

    def shown(self, text: str) -> str:
        text = printable(text)
        return blind_text(text, names=self._masked_names) if self.blind else text

    def stored_steps(self, *numbers: int) -> Iterator[Step]:
        """From a first to a last number. Each must go through `shown_step` before any of it is sent."""
        steps = load_steps(self.trace, *numbers) if self.trace else ()
        return (step for step in steps if not self.blind or is_shown_blind(step.kind, step.origin))

    def shown_step(self, step: Step) -> Step:
        tool = step.tool and replace(
            step.tool,
            subject=printable(step.tool.subject),
            diff=printable(step.tool.diff),
            output=step.tool.output and printable(step.tool.output),
        )
        step = replace(step, text=printable(step.text), tool=tool)
        shown = blind_step(step, names=self._masked_names) if self.blind else step
        assert shown, "stored_steps yields only steps that a blind view keeps"
        return shown

    @cached_property
    def _masked_names(self) -> tuple[str, ...]:
        own = identifying_names(self.trace.model_names, self.trace.header.get("harness")) if self.trace else []
        return (*self.names, *own)


@dataclass(kw_only=True)
class MaskedView(TraceView):
    """The stored trace, without experts' names, for a client."""

    masker: NameMasker

    def shown(self, text: str) -> str:
        return self.masker.text(super().shown(text))

    def shown_step(self, step: Step) -> Step:
        return self.masker.step(super().shown_step(step))
