"""A workflow folder: what its workflow.toml declares, checked."""

import difflib
import hashlib
import math
import re
import shlex
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from core.errors import RuleError

MANIFEST = "workflow.toml"
MOST_STAGES = 50
MOST_FILES = 10_000
MOST_BYTES = 200_000_000
MOST_PROMPT_CHARACTERS = 200_000
MOST_SECONDS = 24 * 3600
LITTER = {"__pycache__", ".git", ".DS_Store", "__MACOSX"}
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}")
SHARED_KEYS = ("reference", "exercise", "grader", "grading_seconds", "weight", "pass_mark", "budget")

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the example inside the package; a checkout has it beside the package.
EXAMPLE = (_PACKAGE if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent) / "examples" / "compiler"


@dataclass(frozen=True)
class Budget:
    seconds: float
    tokens: float | None = None
    cost_usd: float | None = None


@dataclass(frozen=True)
class Stage:
    name: str
    prompt: str
    outputs: tuple[str, ...]  # paths in the workspace
    reference: str  # a folder of the workflow that holds those paths
    exercise: tuple[str, ...]  # empty when the grader needs none
    grader: tuple[str, ...]
    grading_seconds: float
    weight: float
    pass_mark: float
    budget: Budget


@dataclass(frozen=True)
class Workflow:
    folder: Path
    name: str
    description: str
    stages: tuple[Stage, ...]
    digest: str  # of every file, so that runs are only compared on the same workflow

    @property
    def starter(self) -> Path:
        return self.folder / "workspace"

    @property
    def inputs(self) -> Path:
        return self.folder / "inputs"

    @property
    def secrets(self) -> list[Path]:
        """The folders that no agent may be given, even on request."""
        references = [self.folder / stage.reference for stage in self.stages]
        return [*references, self.inputs, self.folder / "grader", EXAMPLE]


class Table:
    """One table of the file, which names itself in its errors."""

    def __init__(self, values: Any, where: str, keys: Collection[str]) -> None:
        self.values, self.where = values, where
        if not isinstance(values, dict):
            raise self.refusal("this must be a table")
        for key in values.keys() - set(keys):
            close = difflib.get_close_matches(key, keys, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"The keys are: {', '.join(keys)}"
            raise self.refusal(f"{key[:50]!r} is no known key. {advice}")

    def refusal(self, problem: str) -> RuleError:
        where = f"{MANIFEST}, {self.where}" if self.where else MANIFEST
        return RuleError(f"{where}: {problem}{'' if problem.endswith('?') else '.'}", code="invalid")

    def text(self, key: str, default: str | None = None) -> str:
        value = self.values.get(key, default)
        if value is None or (value == "" and default is None):
            raise self.refusal(f"{key} is missing")
        if not isinstance(value, str) or "\0" in value or len(value) > 2000:
            raise self.refusal(f"{key} must be text of at most 2,000 characters")
        return value

    def name(self) -> str:
        if not NAME.fullmatch(name := self.text("name")):
            raise self.refusal("name must be at most 50 letters, digits, hyphens and underscores")
        return name

    def number(self, key: str, default: float, most: float = 1e12) -> float:
        value = self.values.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= most or math.isnan(value):
            raise self.refusal(f"{key} must be a number above 0 and at most {most:,.0f}")
        return value

    def command(self, key: str, default: str | None = None) -> tuple[str, ...]:
        try:
            words = shlex.split(self.text(key, default))
        except ValueError as error:
            raise self.refusal(f"{key} cannot be read as a command. {error}") from None
        if not words and default is None:
            raise self.refusal(f"{key} is missing")
        return tuple(word.replace("{stage}", self.name()) for word in words)

    def inside(self, key: str, name: Any, folder: str) -> str:
        path = PurePosixPath(name) if isinstance(name, str) and "\0" not in name and len(name) < 250 else None
        if path is None or path.is_absolute() or not path.parts or ".." in path.parts:
            raise self.refusal(f"{key} must name a path inside the {folder}, and {str(name)[:100]!r} does not")
        return str(path)


def load_workflow(folder: Path) -> Workflow:
    folder = (folder.parent if folder.name == MANIFEST else folder).resolve()
    if not (folder / MANIFEST).is_file():
        raise RuleError(f"The folder has no {MANIFEST}, so it is not a workflow.", code="invalid")
    try:
        digest = _digest(folder)
        top = Table(tomllib.loads(_text(folder, MANIFEST)), "", ("name", "description", "defaults", "stages"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise RuleError(f"{MANIFEST} is not valid TOML. {error}.", code="invalid") from None
    except OSError as error:
        raise RuleError(f"Cannot read {error.filename}. {error.strerror}.") from None
    defaults = Table(top.values.get("defaults", {}), "[defaults]", SHARED_KEYS)
    declared = top.values.get("stages")
    if not isinstance(declared, list) or not 0 < len(declared) <= MOST_STAGES:
        raise top.refusal(f"declare from 1 to {MOST_STAGES} stages, each under [[stages]]")
    stages = tuple(_stage(folder, number, values, defaults) for number, values in enumerate(declared, 1))
    names = [stage.name for stage in stages]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise top.refusal(f"two stages are called {repeated[0]}")
    if (folder / "workspace").is_file() or (folder / "inputs").is_file():
        raise top.refusal("workspace and inputs, beside this file, must be folders")
    return Workflow(folder, top.name(), top.text("description", ""), stages, digest)


def _stage(folder: Path, number: int, values: Any, defaults: Table) -> Stage:
    own = Table(values, f"stage {number}", ("name", "prompt", "outputs", *SHARED_KEYS))
    table = Table(defaults.values | own.values, f"stage {own.name()}", [*own.values, *SHARED_KEYS])
    prompt_file = table.inside("prompt", table.text("prompt"), "workflow's folder")
    if not (folder / prompt_file).is_file():
        raise table.refusal(f"prompt names the file that holds the prompt, and there is no {prompt_file!r}")
    if not (prompt := _text(folder, prompt_file)).strip():
        raise table.refusal(f"{prompt_file} is empty")
    if not isinstance(listed := table.values.get("outputs"), list) or not listed:
        raise table.refusal('outputs must list the files or folders that the stage makes, as in ["src/lexer.py"]')
    outputs = tuple(table.inside("outputs", name, "workspace") for name in listed)
    reference = table.inside("reference", table.text("reference", "reference"), "workflow's folder")
    if PurePosixPath(reference).parts[0] in ("workspace", "inputs"):
        raise table.refusal("reference must lie outside workspace and inputs, which the agent's code can read")
    if missing := [name for name in outputs if not (folder / reference / name).exists()]:
        raise table.refusal(f"the reference has no {missing[0]}. Put it at {reference}/{missing[0]}")
    return Stage(
        name=table.name(),
        prompt=prompt,
        outputs=outputs,
        reference=reference,
        exercise=table.command("exercise", ""),
        grader=table.command("grader"),
        grading_seconds=table.number("grading_seconds", 300, MOST_SECONDS),
        weight=table.number("weight", 1),
        pass_mark=table.number("pass_mark", 60, 100),
        budget=_budget(defaults, own, table.where),
    )


def _budget(defaults: Table, own: Table, where: str) -> Budget:
    keys = ("seconds", "tokens", "cost_usd")
    shared = Table(defaults.values.get("budget", {}), "[defaults] budget", keys)
    given = Table(own.values.get("budget", {}), f"{where}, budget", keys)
    table = Table(shared.values | given.values, given.where, keys)
    spending = {key: table.number(key, 0) for key in ("tokens", "cost_usd") if key in table.values}
    return Budget(table.number("seconds", 900, MOST_SECONDS), **spending)


def _text(folder: Path, name: str) -> str:
    try:
        text = (folder / name).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise RuleError(f"{name} is not UTF-8 text. Save it as UTF-8.", code="invalid")
    if len(text) > MOST_PROMPT_CHARACTERS:
        raise RuleError(f"{name} is over the limit of {MOST_PROMPT_CHARACTERS:,} characters.", code="too_large")
    return text


def workflow_files(folder: Path) -> list[Path]:
    """In a fixed order, without what editors and interpreters leave behind."""
    files, size = [], 0
    for path in folder.rglob("*"):
        relative = path.relative_to(folder)
        if LITTER.intersection(relative.parts) or (path.is_dir() and not path.is_symlink()):
            continue
        if path.is_symlink() or not path.is_file():
            raise RuleError(f"{relative} is a link or a special file. A workflow holds plain files.", code="invalid")
        files.append(path)
        size += path.stat().st_size
        check_size(len(files), size)
    return sorted(files)


def check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise RuleError(
            f"A workflow holds at most {MOST_FILES:,} files and {MOST_BYTES // 10**6} MB.", code="too_large"
        )


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in workflow_files(folder):
        digest.update(bytes(path.relative_to(folder)) + b"\0" + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
