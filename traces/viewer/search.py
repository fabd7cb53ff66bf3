"""Search inside one trace. It reads what the reader is shown, so a masked name cannot be found by guessing it."""

import json
from dataclasses import dataclass

from traces.formats.model import Step
from traces.viewer.steps import Layout
from traces.viewer.text import printable
from traces.viewer.view import TraceView

MOST_HITS = 200
BEFORE, AFTER = 24, 70


@dataclass(frozen=True)
class Hit:
    number: int
    style: str
    before: str
    match: str
    after: str


def find(view: TraceView, query: str, after: int = 0) -> list[Hit]:
    """The first match in each step past `after`, in any letter case, up to `MOST_HITS`."""
    sought, hits = query.lower(), []
    for step in view.stored_steps(after + 1) if query.strip() else ():
        if not _may_hold(step, sought):
            continue
        layout = Layout(view.shown_step(step))
        text = layout.text()
        if (start := text.lower().find(sought)) >= 0:
            end = start + len(query)
            before = text[max(0, start - BEFORE) : start].rpartition("\n")[2]
            hits.append(Hit(step.number, layout.style, before, text[start:end], text[end : end + AFTER]))
            if len(hits) == MOST_HITS:
                break
    return hits


def _may_hold(step: Step, sought: str) -> bool:
    """A quick look at the stored text, which spares most steps the work of masking."""
    texts = [step.text]
    if tool := step.tool:
        texts += [tool.subject, tool.diff, tool.output or "", json.dumps(tool.arguments, ensure_ascii=False)]
    return any(sought in (printable(text) if "\x1b" in text else text).lower() for text in texts)
