"""Takes experts' names out of what leaves."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from releases.archive.tables import TASK_TABLES, Rows
from traces.blinding.people import TOOL_TEXTS, NameMasker
from traces.formats.model import Step, Trace

_WRITTEN = [
    (table.name, name, table.columns[name] == "prose")
    for table in TASK_TABLES
    for name in table.columns_of("prose", "code")
]


class Masker(NameMasker):
    def _narrowed(self, texts: Iterable[str]) -> "Masker | None":
        """One quick search spares most tasks the patterns."""
        lowered = "\n".join(texts).lower()
        present = [person for person in self._people if person.may_be_in(lowered)]
        return Masker(present) if present else None

    def mask_rows(self, rows: Rows) -> None:
        cells = [(row, name, is_prose) for table, name, is_prose in _WRITTEN for row in rows[table] if row[name]]
        if masker := self._narrowed(row[name] for row, name, _ in cells):
            for row, name, is_prose in cells:
                row[name] = masker.text(row[name], is_prose=is_prose)

    def trace(self, trace: Trace) -> Trace:
        masker = self._narrowed([trace.session_id or "", *(text for step in trace.steps for text in _texts(step))])
        if masker is None:
            return trace
        steps = [masker.step(step) for step in trace.steps]
        return replace(trace, steps=steps, session_id=masker._code(trace.session_id))


def _texts(step: Step) -> Iterator[str]:
    yield step.text
    yield step.source or ""
    if step.tool:
        yield from (str(getattr(step.tool, name)) for name in TOOL_TEXTS)
