"""Stages 5 and 6: find the tests, and keep those that the change can affect."""

import posixpath
import re
from collections.abc import Mapping
from functools import cache
from pathlib import PurePosixPath

from harness.curation.changes import FileChange, text_of
from harness.curation.imports import ImportGraph
from harness.curation.junit import ELSEWHERE, Case
from harness.curation.paths import PROGRAMS, Kind, is_test, is_test_program, suffix_of

COVERAGE, IMPORT = "coverage", "import"


class Suite:
    """A tree's tests, as they relate to a change."""

    def __init__(self, sources: Mapping[str, bytes], changes: list[FileChange]) -> None:
        self._sources = sources
        self.code = [file for file in changes if file.kind is Kind.CODE]
        self._edits = [file for file in changes if file.kind is Kind.TEST]
        self._added_text = "\n".join(line for file in self._edits for line in file.added_lines)
        self._programs = sorted(filter(is_test_program, sources))
        graph = ImportGraph(sources)
        self._reaching = graph.leading_to({path for file in self.code for path in self._users_of(file.path)})
        self.touched = [file.path for file in self._edits if file.path in self._programs]
        helped = graph.leading_to([file.path for file in self._edits])
        self.files = [path for path in self._programs if path in self._reaching or path in helped]
        self._file_named = cache(self._find_file)

    def file_of(self, case: Case) -> str | None:
        if found := self._file_named(case.place) or self._file_named(case.name):
            return found
        name = _plain_name(case).encode()
        holders = [path for path in self._programs if name and name in self._sources[path]]
        return next((path for path in holders if path in self.files), holders[0] if holders else None)

    def basis(self, case: Case) -> str | None:
        """Why a test counts as relevant, or None if it does not."""
        if (file := self.file_of(case)) not in self.files:
            return None
        if case.calls and case.calls - {ELSEWHERE}:
            return COVERAGE
        return IMPORT if file in self._reaching else None

    def misses_the_change(self, case: Case) -> bool:
        """An import is not enough when only a call can matter, and the test was seen to make none."""
        measured_none = case.calls == frozenset() and all(file.acts_only_when_called for file in self.code)
        return measured_none or self.basis(case) is None

    def own_tests(self, cases: Mapping[str, Case]) -> list[str]:
        """The tests that the change added, or else all of those in the files that it edited."""
        edited = [test for test, case in cases.items() if self.file_of(case) in self.touched]
        added = [t for t in edited if re.search(rf"(?<!\w){re.escape(_plain_name(cases[t]))}(?!\w)", self._added_text)]
        return added or edited

    def _users_of(self, path: str) -> list[str]:
        """Nothing imports a data file or a template, so the nearest programs above it stand in."""
        if suffix_of(path) in PROGRAMS - {".pyx"}:
            return [path]
        programs = [other for other in self._sources if suffix_of(other) in PROGRAMS and not is_test(other)]
        for folder in PurePosixPath(path).parents[:-1]:
            if near := [other for other in programs if posixpath.dirname(other) == str(folder)]:
                return [path, *near]
        return [path]

    def _find_file(self, place: str) -> str | None:
        """Runners name a test's place by its path, or by a dotted module or class."""
        if place in self._sources:
            return place
        for name in place.split(" > "):
            parts = re.split(r"[./\\]", name)
            for stem in ("/".join(parts[:end]) for end in range(len(parts), 0, -1)):
                for path in self._programs:
                    if f"/{posixpath.splitext(path)[0].replace('.', '/')}".endswith(f"/{stem}"):
                        return path
        return None

    def text_of(self, path: str) -> str:
        return text_of(self._sources[path])


def _plain_name(case: Case) -> str:
    """As it is spelt in its file: without parameters or enclosing suites."""
    return case.name.rpartition(" > ")[2].partition("[")[0].removesuffix("()")
