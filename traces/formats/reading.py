"""From a path to its traces."""

import pkgutil
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from traces.formats import readers
from traces.formats.document import Document
from traces.formats.files import ARCHIVE_ERRORS, DAMAGED_ARCHIVE, File, list_files
from traces.formats.format import Format
from traces.formats.limits import Budget, LimitError, Limits, TraceError
from traces.formats.model import Trace

_READERS = [import_module(f"{readers.__name__}.{module.name}") for module in pkgutil.iter_modules(readers.__path__)]
FORMATS: tuple[Format, ...] = tuple(sorted((reader.FORMAT for reader in _READERS), key=lambda entry: entry.rank))
DEFAULT_LIMITS = Limits()
WRAPPED_JSON = re.compile(r"\s*(```|//|#).*\n\s*[{\[]\s*[{\"]")


def read_traces(path: Path, *, limits: Limits = DEFAULT_LIMITS) -> Iterator[Trace]:
    """The traces in a file, folder or ZIP: at least one, or a `TraceError` before the first."""
    return (trace for _, trace in read_with_formats(path, limits=limits))


def read_with_formats(path: Path, *, limits: Limits = DEFAULT_LIMITS) -> list[tuple[Format, Trace]]:
    """Each trace with the format of its file, which differs from `Trace.format` for our own ATIF."""
    budget = Budget(limits)
    with file_errors(), ExitStack() as open_archives:
        return read_files(list_files(Path(path), budget, open_archives), budget)


@contextmanager
def file_errors() -> Iterator[None]:
    try:
        yield
    except ARCHIVE_ERRORS:
        raise TraceError(DAMAGED_ARCHIVE) from None
    except OSError as error:
        raise TraceError(f"The file cannot be read: {error.strerror or 'it is damaged'}.") from None


def read_files(files: list[File], budget: Budget) -> list[tuple[Format, Trace]]:
    found: list[tuple[Format, Trace]] = []
    refusals = []
    for group in groups_of(files):
        try:
            found += read_document(Document(group, budget))
        except LimitError:
            raise
        except TraceError as refusal:
            refusals.append(refusal)
    if not found and len(files) == 1 and not Document(files, budget).opening.strip():
        raise _unknown_format("The file is empty.")
    if not found:
        raise next((refusal for refusal in refusals if refusal.code != "unknown_format"), _unknown_format())
    if refusals:
        found[0][1].warnings.append(f"Skipped {len(refusals):,} file(s) in the upload that hold no readable trace.")
    return found


def groups_of(files: list[File]) -> list[list[File]]:
    groups = [group for entry in FORMATS if entry.bundle for group in entry.bundle(files)]
    bundled = {file for group in groups for file in group}
    groups += [[file] for file in files if file not in bundled]
    return sorted(groups, key=lambda group: group[0].path)


def read_document(document: Document) -> list[tuple[Format, Trace]]:
    entry = next((entry for entry in FORMATS if entry.detect(document)), None)
    if entry is None and len(document.files) == 1 and WRAPPED_JSON.match(document.opening):
        raise TraceError("The file has a comment or a code fence above its JSON. Upload it as the tool wrote it.")
    if entry is None:
        raise document.damage or _unknown_format()
    traces = [trace for trace in entry.read(document) if trace.steps]
    if not traces:
        empty = TraceError(f"The file looks like {entry.title}, but it holds no conversation. {entry.hint}")
        raise document.damage or empty
    for trace in traces:
        trace.warnings += [warning for warning in document.warnings if warning not in trace.warnings]
    return [(entry, trace) for trace in traces]


def _unknown_format(cause: str = "This is not a trace in a format that we read.") -> TraceError:
    titles = ", ".join(sorted((entry.title for entry in FORMATS), key=str.casefold))
    return TraceError(f"{cause} We read: {titles}.", code="unknown_format")
