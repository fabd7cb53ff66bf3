"""What an uploader says about each log: for the whole upload, in a manifest table, or by folder names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta
from pathlib import PurePosixPath
from typing import Any

from django.utils import timezone

from analytics.logs.pseudonyms import pseudonymiser
from analytics.models import LogUpload
from core.errors import RuleError
from core.tables import Column, Row, open_table, quoted
from core.validation import refuse_field
from tasks.models import Arm
from traces.formats.batches import Entry
from traces.formats.model import Trace
from traces.formats.reading import file_errors
from traces.formats.storable import storable_text
from traces.redaction import redact_text

EARLIEST_DATE = date(2020, 1, 1)
LONGEST = {"repository": 200, "stack": 100, "task_type": 100, "draw": 64}
MANIFEST = re.compile(r"manifest\.(csv|tsv|xlsx|jsonl)", re.I)
COLUMNS = [
    Column("file", aliases=("path", "filename", "trace", "log", "文件")),
    Column("arm", aliases=("agent", "model", "模型"), required=False),
    Column("user", aliases=("user_id", "developer", "用户"), required=False),
    Column("date", aliases=("day", "日期"), required=False),
    Column("repository", aliases=("repo", "仓库"), required=False),
    Column("stack", required=False),
    Column("task_type", aliases=("type",), required=False),
    Column("difficulty", aliases=("难度",), required=False),
    Column("draw", aliases=("draw_id",), required=False),
]


@dataclass(frozen=True)
class LogFacts:
    """Plain values, so that they can wait for the job as JSON. Empty means not given."""

    arm_id: int | None = None
    user: str = ""  # already a pseudonym
    date: str = ""  # ISO
    repository: str = ""
    stack: str = ""
    task_type: str = ""
    difficulty: int | None = None
    draw: str = ""

    def overridden_by(self, other: "LogFacts") -> "LogFacts":
        return replace(self, **{name: value for name, value in asdict(other).items() if value})


def is_plausible(day: date) -> bool:
    return EARLIEST_DATE <= day <= timezone.now().date() + timedelta(days=1)  # somewhere it is tomorrow


class FactChecker:
    def __init__(self, project_id: int) -> None:
        self.pseudonym = pseudonymiser(project_id)
        self._arms = list(Arm.objects.filter(project=project_id).order_by("name"))
        self._by_name = {_folded(getattr(arm, key)): arm for key in ("codename", "name") for arm in self._arms}

    def checked(
        self, *, arm: str = "", user: str = "", date: date | None = None, difficulty: int | None = None, **texts: str
    ) -> LogFacts:
        if date and not is_plausible(date):
            raise refuse_field("date", f"The date must lie between {EARLIEST_DATE} and today.")
        if difficulty is not None and not 1 <= difficulty <= 5:
            raise refuse_field("difficulty", "A difficulty is from 1 to 5.")
        # A repository's address may carry a password.
        texts = {name: text.strip() if name == "draw" else _redacted(text.strip()) for name, text in texts.items()}
        for name, text in texts.items():
            if len(text) > LONGEST[name]:
                raise refuse_field(name, f"The {name.replace('_', ' ')} holds at most {LONGEST[name]} characters.")
        named = self.arm_named(arm)
        if arm.strip() and not named:
            raise refuse_field("arm", f"The project has no arm called {quoted(arm)}. {self.arms_hint}")
        given: dict[str, Any] = {name: storable_text(text) for name, text in texts.items()}
        return LogFacts(
            named.pk if named else None, self.pseudonym(user), str(date or ""), difficulty=difficulty, **given
        )

    def arm_named(self, name: str) -> Arm | None:
        return self._by_name.get(_folded(name)) if name.strip() else None

    def arm_of(self, trace: Trace) -> int:
        """The one arm whose model the conversation began with."""
        model = first_model(trace)
        fitting = [arm for arm in self._arms if model and _folded(arm.model) == _folded(model)]
        if len(fitting) != 1:
            cause = (
                "several arms have its model" if fitting else "no arm has its model" if model else "it names no model"
            )
            raise RuleError(f"No arm was given for this log, and {cause}. {self.arms_hint}")
        return fitting[0].pk

    @property
    def arms_hint(self) -> str:
        names = ", ".join(arm.name for arm in self._arms[:10]) + (" and more" if len(self._arms) > 10 else "")
        return f"Its arms are: {names}." if names else "A manager must add one first."


def first_model(trace: Trace) -> str:
    return next((step.model for step in trace.steps if step.model), None) or next(iter(trace.models), "")


class FileFacts:
    """The facts of each file of one upload. A manifest's row wins over folder names, and those over the upload's."""

    def __init__(self, log_upload: LogUpload, entries: Sequence[Entry]) -> None:
        self.checker = FactChecker(log_upload.project_id)
        self._common = LogFacts(**log_upload.facts)
        self._folders = log_upload.folders.split("/") if log_upload.folders else []
        self.entries = [entry for entry in entries if not MANIFEST.fullmatch(entry.path.name)]
        self.unmatched: list[str] = []  # a message for each row that names no file
        self._rows: dict[PurePosixPath, LogFacts | RuleError] = {}
        self._user_ids: dict[PurePosixPath, str] = {}
        for entry in entries:
            if MANIFEST.fullmatch(entry.path.name):
                self._read_manifest(entry)

    def of(self, path: PurePosixPath) -> LogFacts:
        row = self._rows.get(path, LogFacts())
        if isinstance(row, RuleError):
            raise row
        named = self._from_folders(path)
        if named is None and not row.arm_id:
            wanted = "/".join(self._folders)
            raise RuleError(f"Its folders do not read as {wanted}/file. {self.checker.arms_hint}")
        return self._common.overridden_by(self.checker.checked(**named or {})).overridden_by(row)  # type: ignore[arg-type]

    def shown(self, path: PurePosixPath) -> str:
        """A file's name for the list of problems, which must not keep a user's id."""
        folders = [
            part if "user" not in self._folders or self.checker.arm_named(part) else "…" for part in path.parent.parts
        ]
        name = "/".join([*folders, path.name]) or "The file"
        for user_id in filter(None, (self._user_ids.get(path), (self._from_folders(path) or {}).get("user"))):
            name = re.sub(rf"(?<![^\W_]){re.escape(user_id)}(?![^\W_])", "…", name, flags=re.I)
        return storable_text(_redacted(name))[-300:]

    def _from_folders(self, path: PurePosixPath) -> dict[str, str] | None:
        """Folders above and below the named ones do not matter, since zipping a folder adds one."""
        parts = path.parent.parts
        if "arm" not in self._folders:
            return {} if not self._folders else {"user": parts[-1]} if parts else None
        place = next((place for place, part in enumerate(parts) if self.checker.arm_named(part)), -1)
        start = place - self._folders.index("arm")
        if start < 0 or start + len(self._folders) > len(parts):
            return None
        return dict(zip(self._folders, parts[start:], strict=False))

    def _read_manifest(self, manifest: Entry) -> None:
        folder = manifest.path.parent
        by_path, by_ending = {}, defaultdict(list)
        for path in (entry.path for entry in self.entries if entry.path.is_relative_to(folder)):
            by_path[_path_key(str(path.relative_to(folder)))] = path
            for start in range(len(path.parts)):
                by_ending[_path_key("/".join(path.parts[start:]))].append(path)
        try:
            with file_errors(), manifest.files[0].open() as stream, open_table(stream, COLUMNS) as table:
                if not any(table.has(column.name) for column in COLUMNS[1:]):
                    names = ", ".join(column.name for column in COLUMNS[1:])
                    raise RuleError(f"Beside file, it needs at least one of these columns: {names}.")
                for row in table:
                    key = _path_key(row.text("file"))
                    paths = [by_path[key]] if key in by_path else by_ending.get(key, [])
                    if len(paths) == 1:
                        self._add_row(paths[0], row)
                    else:
                        found = "several files. Give its folder too" if paths else "no file of this upload"
                        self.unmatched.append(f"Line {row.line} names {found}.")
        except RuleError as refusal:
            raise RuleError(f"The manifest cannot be read, so nothing was added. {refusal.message}") from None

    def _add_row(self, path: PurePosixPath, row: Row) -> None:
        self._user_ids[path] = row.text("user")
        try:
            texts = {name: row.text(name) for name in ("arm", "user", *LONGEST)}
            facts = self.checker.checked(date=row.date("date"), difficulty=row.integer("difficulty"), **texts)
            if self._rows.setdefault(path, facts) != facts:
                raise RuleError("An earlier line names the same file, with other values.")
        except RuleError as refusal:
            place = "" if refusal.code == "bad_cell" else f"Line {row.line}: "
            self._rows[path] = RuleError(f"Manifest: {place}{refusal.message}")


def _redacted(text: str) -> str:
    return text and redact_text(text).text


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _path_key(path: str) -> str:
    return _folded(path).replace("\\", "/").removeprefix("./").strip("/")
