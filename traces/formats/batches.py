"""A ZIP or folder of many conversations, read one file at a time, so that a bad file spoils only itself."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from traces.formats.document import Document
from traces.formats.files import File, expand, folder_files, single_file
from traces.formats.limits import Budget, Limits
from traces.formats.model import Trace
from traces.formats.reading import file_errors, groups_of, read_document, read_files


@dataclass(frozen=True)
class Entry:
    """One file, or the several that form one trace. Each entry may hold as many steps as one upload."""

    path: PurePosixPath  # within the ZIP or folder; of several files, their folder
    files: list[File]
    limits: Limits
    shared_budget: Budget | None  # an archive has one limit on all that it unpacks; a folder has none

    def read(self) -> list[Trace]:
        """At least one trace, or a `TraceError`."""
        budget = self.shared_budget or Budget(self.limits)
        budget.steps = 0
        with file_errors(), ExitStack() as archives:
            if len(self.files) > 1:
                return [trace for _, trace in read_document(Document(self.files, budget))]
            if not self.shared_budget:
                with self.files[0].open() as stream:
                    budget.check_upload(stream.seek(0, 2))
            return [trace for _, trace in read_files(expand(self.files[0], budget, archives, depth=1), budget)]


@contextmanager
def open_batch(path: Path, limits: Limits) -> Iterator[list[Entry]]:
    """The entries, in a fixed order. A `TraceError` here is about the whole."""
    with ExitStack() as archives:
        budget = None
        with file_errors():
            if path.is_dir():
                files = [file for file, _ in folder_files(path)]
            else:
                budget = Budget(limits)
                budget.check_upload(path.stat().st_size)
                members = expand(single_file(path), budget, archives, deepest=1)
                files = [replace(file, path=file.path.relative_to(path.name)) for file in members]
        yield [Entry(_path_of(group), group, limits, budget) for group in groups_of(files)]


def _path_of(group: list[File]) -> PurePosixPath:
    folder = group[0].path.parent
    return group[0].path if len(group) == 1 else folder.parent if folder.name == "events" else folder
