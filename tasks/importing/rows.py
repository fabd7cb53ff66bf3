"""From one row of a table to a task that is ready to store."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db import models

from compliance.models import User
from core.errors import RuleError
from core.tables import Column, Row, cell_text, header_key, quoted
from experts.models import LEVELS, Stack
from experts.stacks import stack_spellings
from tasks.importing.archive import Archive
from tasks.models import Category, Round, Run, Task
from tasks.services.intake import TEXT_FIELDS, cleaned, require_arms_of, storable
from tasks.services.runs import require_attachment_size
from traces.models import Upload
from traces.services.storing import Rows
from traces.services.uploads import prepare_file

COLUMNS = [
    Column("prompt", ("task", "instruction", "problem statement", "description")),
    Column("id", ("key", "task id", "instance id"), False),
    Column("title", ("name", "summary"), False),
    Column("stack", ("language", "tech stack"), False),
    Column("difficulty", ("level", "grade"), False),
    Column("category", ("type", "kind"), False),
    Column("priority", (), False),
    Column("acceptance_criteria", ("criteria",), False),
    Column("hidden_constraints", (), False),
    Column("adversarial", (), False),
    Column("repository", ("repo",), False),
    Column("revision", ("commit", "base commit"), False),
    Column("code_source", ("source",), False),
    Column("rights", (), False),
    Column("test_command", (), False),
    Column("accepted_change", ("patch",), False),
]
RUN_PARTS = ("trace", "outcome", "diff")
PRIORITIES = range(-100, 101)
LONGEST = {name: getattr(Task._meta.get_field(name), "max_length", None) for name in [*TEXT_FIELDS, "key"]}


@dataclass(frozen=True)
class NewRun:
    arm_id: int
    outcome: str
    diff: str
    upload: Upload | None
    trace: Rows | None


@dataclass(frozen=True)
class NewTask:
    line: int
    values: dict[str, Any]  # the fields of a task, with its key
    runs: list[NewRun]
    is_anchored: bool


def _spellings(choices: type[models.TextChoices]) -> dict[str, str]:
    return {header_key(spelling): value for value, label in choices.choices for spelling in (value, str(label))}


CATEGORIES = _spellings(Category) | {"bug": Category.BUG_FIX, "docs": Category.DOCUMENTATION, "test": Category.TESTS}
RIGHTS = _spellings(Task.Rights)
OUTCOMES = {key: value for key, value in _spellings(Run.Outcome).items() if value != Run.Outcome.INFRASTRUCTURE_FAILED}


def _choice(row: Row, column: str, known: Mapping[str, str], default: str) -> str:
    if not (text := row.text(column)):
        return default
    if header_key(text) not in known:
        raise row.refuse(column, f"{quoted(text)} is not one of {', '.join(dict.fromkeys(known.values()))}")
    return known[header_key(text)]


class RowReader:
    def __init__(
        self,
        actor: User,
        round: Round,
        archive: Archive | None,
        scratch: Path,
        stack: Stack | None,
        difficulty: int | None,
    ) -> None:
        self.actor, self.round, self.archive, self.scratch = actor, round, archive, scratch / "member"
        self.stack, self.difficulty = stack, difficulty
        self.stacks = {stack.name: stack for stack in Stack.objects.all()}
        self.stack_spellings = stack_spellings(self.stacks)
        self.pins = list(round.pinned_arms.select_related("arm"))
        self.anchored_by_arms: dict[tuple[int, ...], bool] = {}

    def columns(self) -> list[Column]:
        """An arm's columns go by its name or codename. A lone candidate's need neither."""
        is_lone = sum(not pin.is_anchor for pin in self.pins) == 1
        columns = list(COLUMNS)
        for pin in self.pins:
            names = [pin.arm.name, pin.arm.codename, *(["anchor"] if pin.is_anchor else [""] if is_lone else [])]
            for part in RUN_PARTS:
                spellings = [f"{name} {part}" for name in names] + [name for name in names if name and part == "trace"]
                columns.append(Column(f"{pin.arm.name} {part}", spellings, False))
        return columns

    def describe(self, row: Row) -> dict[str, Any]:
        """The quick half of reading a row, which is enough to tell whether the round has it already."""
        row.required_text("prompt")
        texts = {name: row.text(name) for name in TEXT_FIELDS}
        if isinstance(listed := row.raw("acceptance_criteria"), list):
            texts["acceptance_criteria"] = "\n".join(map(cell_text, listed))
        if isinstance(change := row.raw("accepted_change"), str) and change.strip():
            texts["accepted_change"] = change  # a diff's trailing white space matters
        try:
            values = cleaned(texts | {"is_adversarial": bool(row.yes_no("adversarial"))})
        except RuleError as refusal:
            if refusal.code == "bad_cell":
                raise
            raise row.refuse(next(iter(refusal.fields)), refusal.message.rstrip(".")) from None
        values |= {
            "key": storable(row.text("id")) or self._content_key(row, values),
            "stack_id": self._stack(row).pk,
            "difficulty": self._whole(row, "difficulty", LEVELS, self.difficulty),
            "priority": self._whole(row, "priority", PRIORITIES, 0),
            "category": _choice(row, "category", CATEGORIES, Category.OTHER.value),
            "rights": _choice(row, "rights", RIGHTS, Task.Rights.EVALUATION.value),
        }
        for name, longest in LONGEST.items():
            if longest and len(values[name]) > longest:
                raise row.refuse("id" if name == "key" else name, f"it holds at most {longest:,} characters")
        return values

    def complete(self, row: Row, values: dict[str, Any]) -> NewTask:
        given = [pin.arm for pin in self.pins if any(row.text(f"{pin.arm.name} {part}") for part in RUN_PARTS)]
        arm_ids = tuple(arm.pk for arm in given)
        if given and arm_ids not in self.anchored_by_arms:
            try:
                self.anchored_by_arms[arm_ids] = require_arms_of(self.round, given)
            except RuleError as refusal:
                raise RuleError(f"Line {row.line}: {refusal.message}") from None
        runs = [self._run(row, arm.pk, arm.name) for arm in given]
        return NewTask(row.line, values, runs, self.anchored_by_arms.get(arm_ids, False))

    def _content_key(self, row: Row, values: dict[str, Any]) -> str:
        traces = [row.text(f"{pin.arm.name} trace") for pin in self.pins]
        content = json.dumps([values["prompt"], values["repository"], values["revision"], traces])
        return hashlib.sha256(content.encode()).hexdigest()[:32]

    def _stack(self, row: Row) -> Stack:
        name = row.text("stack")
        spelled = self.stack_spellings.get(" ".join(name.casefold().split()), "")
        if stack := self.stacks.get(spelled) if name else self.stack:
            return stack
        known = ", ".join(stack.name for stack in list(self.stacks.values())[:30])
        cause = f"{quoted(name)} is not a stack. Add it, or use one of: {known}"
        raise row.refuse("stack", cause if name else "it is empty, and no stack was chosen for such rows")

    def _whole(self, row: Row, column: str, allowed: range, default: int | None) -> int:
        number = default if (given := row.integer(column)) is None else given
        if number is None:
            raise row.refuse(column, f"it is empty, and no {column} was chosen for such rows")
        if number not in allowed:
            raise row.refuse(column, f"{number} is not from {allowed[0]} to {allowed[-1]}")
        return number

    def _run(self, row: Row, arm_id: int, arm: str) -> NewRun:
        outcome = _choice(row, f"{arm} outcome", OUTCOMES, Run.Outcome.COMPLETED)
        upload, trace, diff, column = None, None, "", f"{arm} trace"
        try:
            if row.text(column):
                path = self._file(row, column)
                upload, traces = prepare_file(actor=self.actor, project=self.round.project, path=path)
                if len(traces) != 1:
                    raise RuleError(f"that file holds {len(traces)} traces, and a run takes one")
                trace = traces[0]
            elif outcome == Run.Outcome.COMPLETED:
                raise RuleError("it is empty. Name the trace, or give the run another outcome")
            if row.text(column := f"{arm} diff"):
                path = self._file(row, column)
                require_attachment_size("diff", path.stat().st_size)
                diff = storable(path.read_bytes().decode(errors="replace"))
        except RuleError as refusal:
            raise row.refuse(column, refusal.message.rstrip(".")) from None
        return NewRun(arm_id, outcome, diff, upload, trace)

    def _file(self, row: Row, column: str) -> Path:
        """A cell names a file in the ZIP, or holds the content itself: JSON, or several lines of text."""
        cell = row.raw(column)
        if isinstance(cell, dict | list):
            self.scratch.write_text(json.dumps(cell))
        elif "\n" in row.text(column) or row.text(column).startswith(("{", "[")):
            self.scratch.write_bytes(cell.encode(errors="replace"))
        elif self.archive:
            self.archive.copy_out(row.text(column), self.scratch)
        else:
            raise RuleError("it names a file, so the import also needs the ZIP of traces")
        return self.scratch
