"""Reads a whole table, and says what importing it would do."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from django.conf import settings

from compliance.models import User
from core.errors import RuleError
from core.tables import Row, open_table, quoted
from experts.models import Stack
from tasks.importing.archive import Archive
from tasks.importing.rows import NewTask, RowReader
from tasks.models import Category, Round, Task
from tasks.services.intake import storable

MOST_ERRORS = 100
SAMPLE_ROWS = 20
PROGRESS_EVERY = 500


@dataclass
class Report:
    new: int = 0
    with_traces: int = 0
    known: int = 0  # the round has them already
    repeated: int = 0  # the same as an earlier row
    errors: list[str] = field(default_factory=list)
    has_more_errors: bool = False
    columns: dict[str, str] = field(default_factory=dict)  # what each title was read as
    ignored: list[str] = field(default_factory=list)
    sample: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Checked:
    report: Report
    spool: IO[bytes]  # the new tasks wait on disk, so that memory stays flat
    arm_ids: set[int]

    def new_tasks(self) -> Iterator[NewTask]:
        self.spool.seek(0)
        return (pickle.load(self.spool) for _ in range(self.report.new))


class _Checker:
    def __init__(self, reader: RowReader, checked: Checked) -> None:
        self.reader, self.report, self.spool = reader, checked.report, checked.spool
        self.stack_names = {stack.pk: stack.name for stack in reader.stacks.values()}
        stored = reader.round.tasks.values_list("key", "fingerprint").iterator()
        self.in_round = {key: hash(bytes(fingerprint)) for key, fingerprint in stored}
        self.in_table: dict[str, tuple[int, int]] = {}

    def check(self, row: Row) -> None:
        values = self.reader.describe(row)
        key, content = values["key"], hash(tuple(values.values()))
        first_line, first_content = self.in_table.setdefault(key, (row.line, content))
        if first_line != row.line:
            if first_content != content:
                what = f"the id {quoted(key)}" if row.text("id") else "this prompt"
                raise RuleError(f"Line {row.line}: line {first_line} also has {what}, with other values.")
            self.report.repeated += 1
        elif key in self.in_round:
            if self.in_round[key] != hash(values["fingerprint"]):
                raise row.refuse("id", f"the round already has a task {quoted(key)}, with another prompt")
            self.report.known += 1
        else:
            self.keep(self.reader.complete(row, values))

    def keep(self, task: NewTask) -> None:
        pickle.dump(task, self.spool)
        self.report.new += 1
        self.report.with_traces += bool(task.runs)
        if len(self.report.sample) < SAMPLE_ROWS:
            values = task.values
            self.report.sample.append(
                {
                    "line": task.line,
                    "title": values["title"],
                    "prompt": values["prompt"][:300],
                    "stack": self.stack_names[values["stack_id"]],
                    "category": Category(values["category"]).label,
                    "difficulty": values["difficulty"],
                    "rights": Task.Rights(values["rights"]).label,
                    "steps": [run.trace.trace.step_count if run.trace else 0 for run in task.runs],
                }
            )


@contextmanager
def check_table(
    actor: User,
    round: Round,
    table: IO[bytes],
    archive: IO[bytes] | None = None,
    *,
    stack: Stack | None = None,
    difficulty: int | None = None,
    on_progress: Callable[[int], None] = lambda rows: None,
) -> Iterator[Checked]:
    """Nothing is stored. Every problem, of a row or of the whole file, goes into the report."""
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryDirectory() as scratch:
        checked = Checked(Report(), spool, set(round.pinned_arms.values_list("arm", flat=True)))
        try:
            reader = RowReader(actor, round, Archive(archive) if archive else None, Path(scratch), stack, difficulty)
            _check_rows(table, reader, checked, on_progress)
        except RuleError as refusal:
            checked.report.errors.append(storable(refusal.message))
        yield checked


def _check_rows(file: IO[bytes], reader: RowReader, checked: Checked, on_progress: Callable[[int], None]) -> None:
    report, checker, count = checked.report, _Checker(reader, checked), 0
    limits = {"max_bytes": settings.MAX_TABLE_BYTES, "max_rows": settings.MAX_TABLE_ROWS}
    with open_table(file, reader.columns(), **limits) as table:
        titles = [storable(title[:100]) for title in table.titles]
        report.columns = {titles[place]: name.replace("_", " ") for name, place in table.positions.items()}
        report.ignored = [titles[place] for place in table.other_columns][:50]
        for count, row in enumerate(table, 1):
            try:
                checker.check(row)
            except RuleError as refusal:
                if len(report.errors) == MOST_ERRORS:
                    report.has_more_errors = True
                    return
                report.errors.append(storable(refusal.message))
            if count % PROGRESS_EVERY == 0:
                on_progress(count)
    if not count:
        raise RuleError("The table has a header, but no rows.")
    if reader.archive and report.new and not (report.with_traces or report.errors):
        wanted = " and ".join(repr(f"{pin.arm.name} trace") for pin in reader.pins)
        raise RuleError(f"No row names a file in the ZIP of traces. Name them under {wanted}.")
