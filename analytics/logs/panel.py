"""A trace's signals beside the viewer, and the marks on its steps. Only staff and clients get these pages."""

from collections import defaultdict
from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from analytics.access import holds_role
from analytics.logs.access import UPLOADER_ROLES, visible_mined
from analytics.models import MinedTrace
from analytics.reactions import Label
from analytics.signals.definitions import Signal
from analytics.signals.findings import CallClass, Findings, Reaction
from analytics.signals.shell import CAUSES
from compliance.access import acting_user
from traces.context import provides_panel
from traces.models import Trace

FIRST_LINKS = 8  # the others are a click away
TONES = {Label.CORRECTION: "warn", Label.COMPLAINT: "bad", Label.PRAISE: "good", Label.ACKNOWLEDGEMENT: "good"}
VERDICTS = {True: ("Verdict: approves", "good"), False: ("Verdict: disapproves", "bad")}


@provides_panel
def panel_of(request: HttpRequest, trace: Trace) -> SafeString | None:
    row = visible_mined(acting_user(request)).filter(trace=trace).first()
    return signals_panel(request, row) if row else None


def signals_panel(request: HttpRequest, row: MinedTrace) -> SafeString:
    findings = Findings.from_json(row.detail.data)
    context = {
        "row": row,
        "signals": [
            (signal, score, _links(score.steps_for, score.steps_against)) for signal, score in findings.scores.items()
        ],
        "marks": _marks(findings),
        "labels": {reaction.step: _choice(reaction) for reaction in findings.reactions},
        "label_names": list(Label),
        "may_correct": holds_role(acting_user(request), row.project_id, *UPLOADER_ROLES),
    }
    return render_to_string("analytics/logs/panel.html", context, request)


def _links(steps_for: list[int], steps_against: list[int]) -> tuple[list[tuple[int, str]], ...]:
    """What went wrong comes first."""
    links = [*((step, "bad") for step in steps_against), *((step, "good") for step in steps_for)]
    return links[:FIRST_LINKS], links[FIRST_LINKS:]


def _choice(reaction: Reaction) -> dict[str, Any]:
    return {"predicted": reaction.predicted, "corrected": reaction.label if reaction.is_corrected else ""}


def _marks(findings: Findings) -> dict[int, list[dict[str, str]]]:
    found: list[tuple[int, str, str]] = []
    for reaction in findings.reactions:
        by = ", set by a person" if reaction.is_corrected else ""
        found.append((reaction.step, f"{reaction.label.capitalize()}{by}", TONES.get(reaction.label, "")))
        if reaction.verdict is not None:
            found.append((reaction.step, *VERDICTS[reaction.verdict]))
    is_scored = findings.scores[Signal.BASH_RELIABILITY].value is not None
    for call in findings.shell_calls:
        if call.kind is CallClass.FAILURE:
            found.append((call.step, f"Agent's failure: {CAUSES[call.cause][1]}", "bad"))
        elif call.cause != "success" and (is_scored or call.cause != "unknown_status"):
            found.append((call.step, f"{call.kind.capitalize()}: {CAUSES[call.cause][1]}", "info"))
    found += [(step, "Recovered here", "good") for step in findings.scores[Signal.BASH_RECOVERY].steps_for]
    found += [(step, "No such tool", "bad") for step in findings.scores[Signal.NO_TOOL_HALLUCINATION].steps_against]
    marks = defaultdict(list)
    for step, text, tone in found:
        marks[step].append({"text": text, "tone": tone})
    return marks
