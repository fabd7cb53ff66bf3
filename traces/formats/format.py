"""The interface that every reader implements."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from traces.formats.document import Document
from traces.formats.files import File
from traces.formats.model import Trace


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    hint: str  # where the tool keeps its file
    rank: int  # lower ranks are tried first, because several formats wrap a plain message list
    detect: Callable[[Document], bool]
    read: Callable[[Document], Iterable[Trace]]
    # For traces spread over several files: picks them out of an upload, in groups that are read as one document.
    bundle: Callable[[list[File]], list[list[File]]] | None = None
