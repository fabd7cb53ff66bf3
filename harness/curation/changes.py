"""What a change does to each file. Source is parsed, never run."""

import ast
import re
import warnings
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import PurePosixPath

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, String

from harness.curation.paths import PROGRAMS, Kind, kind_of, suffix_of

Function = ast.FunctionDef | ast.AsyncFunctionDef
Documented = ast.Module | ast.ClassDef | Function
VERSION = re.compile(r"""["']?_*version_*["']?\s*[:=]\s*["']?v?\d+\.\d[\w.+-]*["']?[,;]?""", re.I)


def parse_python(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def text_of(content: bytes | None) -> str:
    return "" if content is None or b"\0" in content[:8000] else content.decode(errors="replace")


@dataclass
class _Outline:
    """A Python module without its comments and docstrings."""

    functions: dict[str, tuple[str, str]] = field(default_factory=dict)  # heading and body, by qualified name
    first_lines: dict[str, list[int]] = field(default_factory=dict)
    statements: list[str] = field(default_factory=list)  # what runs on import, apart from importing
    imports: list[str] = field(default_factory=list)

    def read(self, body: list[ast.stmt], prefix: str = "") -> None:
        for node in body:
            if isinstance(node, Function):
                name = prefix + node.name
                heading, code = self.functions.get(name, ("", ""))  # overloads and setters share a name
                heading += _dump(node.args, *node.decorator_list)
                self.functions[name] = heading, code + _dump(*node.body, *filter(None, [node.returns]))
                self.first_lines.setdefault(name, []).append(min(part.lineno for part in (node, *node.decorator_list)))
            elif isinstance(node, ast.ClassDef):
                self.statements.append(prefix + node.name + _dump(*node.bases, *node.keywords, *node.decorator_list))
                self.read(node.body, f"{prefix}{node.name}.")
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self.imports.append(_dump(node))
            else:
                self.statements.append(prefix + _dump(node))


def _dump(*nodes: ast.AST) -> str:
    return "".join(map(ast.dump, nodes))


def _outline(source: bytes | None) -> _Outline | None:
    if source is None or (module := parse_python(source)) is None:
        return None
    for node in ast.walk(module):
        if isinstance(node, Documented):
            node.body = [
                part for part in node.body if not (isinstance(part, ast.Expr) and isinstance(part.value, ast.Constant))
            ]
    outline = _Outline()
    try:
        outline.read(module.body)
    except RecursionError:
        return None
    return outline


@dataclass(frozen=True)
class FileChange:
    """`old` is None for a new file, and `new` for a removed one. A rename is one of each."""

    path: str
    old: bytes | None
    new: bytes | None

    @cached_property
    def kind(self) -> Kind:
        kind = kind_of(self.path)
        is_inert = kind is Kind.CODE and (self.only_bumps_a_version or self._keeps_its_meaning())
        return Kind.DOCUMENTATION if is_inert else kind

    @cached_property
    def only_bumps_a_version(self) -> bool:
        added, removed = self.added_lines, self.removed_lines
        is_edit = bool(added and removed) and kind_of(self.path) is Kind.CODE
        return is_edit and all(map(VERSION.fullmatch, added + removed))

    @property
    def added_lines(self) -> list[str]:
        return list((self._lines(self.new) - self._lines(self.old)).elements())

    @property
    def removed_lines(self) -> list[str]:
        return list((self._lines(self.old) - self._lines(self.new)).elements())

    @cached_property
    def changed_line_numbers(self) -> list[int]:
        """In the new file, from 0. Where lines were only removed, the line that took their place."""
        old, new = text_of(self.old).split("\n"), text_of(self.new).split("\n")
        edits = [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
        numbers = [number for *_, start, end in edits for number in range(start, max(end, start + 1))]
        return [number for number in numbers if number < len(new)]

    @cached_property
    def changed_functions(self) -> dict[str, list[int]]:
        """The Python functions that are new or differ, with the lines at which they now start."""
        old, new = self._outlines
        if new is None:
            return {}
        known = old.functions if old else {}
        return {name: new.first_lines[name] for name, code in new.functions.items() if known.get(name) != code}

    @cached_property
    def acts_only_when_called(self) -> bool:
        """Whether a test has to call a changed function to be affected. Otherwise importing the file is enough."""
        if suffix_of(self.path) in (".js", ".mjs", ".cjs"):  # their coverage tells when the module itself changed
            return self.old is not None
        old, new = self._outlines
        if old is None or new is None or old.statements != new.statements or not self.changed_functions:
            return False
        headings = {name: heading for name, (heading, _) in new.functions.items()}
        if {name: heading for name, (heading, _) in old.functions.items()} != headings:
            return False
        return not any("cache" in headings[name] for name in self.changed_functions)  # it runs for one test only

    def is_in_docstring(self, line: str) -> bool:
        return line in self._docstring_lines

    @cached_property
    def _docstring_lines(self) -> set[str]:
        module = parse_python(self.new or b"") if suffix_of(self.path) == ".py" else None
        owners = [node for node in ast.walk(module) if isinstance(node, Documented)] if module else []
        return {line.strip() for node in owners for line in (ast.get_docstring(node) or "").splitlines()}

    @cached_property
    def _outlines(self) -> tuple[_Outline | None, _Outline | None]:
        return (_outline(self.old), _outline(self.new)) if suffix_of(self.path) == ".py" else (None, None)

    @staticmethod
    def _lines(content: bytes | None) -> Counter[str]:
        return Counter(filter(None, map(str.strip, text_of(content).splitlines())))

    def _keeps_its_meaning(self) -> bool:
        """Only comments, docstrings or layout differ."""
        if self.old is None or self.new is None or self.old == self.new or suffix_of(self.path) not in PROGRAMS:
            return False
        if suffix_of(self.path) == ".py":
            old, new = self._outlines
            if old is None or new is None:
                return False
            return (old.functions, old.statements, old.imports) == (new.functions, new.statements, new.imports)
        lexer = find_lexer_class_for_filename(PurePosixPath(self.path).name)
        if lexer is None or max(len(self.old), len(self.new)) > 300_000:
            return False

        def code(content: bytes) -> list[str]:
            return [
                text
                for kind, text in lexer().get_tokens(text_of(content))
                if kind in String
                or kind in (Comment.Preproc, Comment.PreprocFile)
                or (kind not in Comment and text.strip())
            ]

        return code(self.old) == code(self.new)


@dataclass(frozen=True)
class Change:
    commit: str
    message: str
    files: list[FileChange]
    commits: tuple[str, ...] = ()  # those that a merge brought in

    def of_kind(self, kind: Kind) -> list[FileChange]:
        return [file for file in self.files if file.kind is kind]
