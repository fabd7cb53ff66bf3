"""What the index rows tell about a whole trace: its outline, its map and the files that it touched."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Max, Q

from traces.formats.model import Origin, ToolKind
from traces.viewer.steps import style_of
from traces.viewer.text import shared_start
from traces.viewer.view import TraceView

MAP_ROWS = 200
MOST_FILES = 1000
MOST_STEPS_PER_FILE = 40
BY_PERSON = Q(origin__in=[Origin.HUMAN, Origin.ASIDE, Origin.INTERRUPTION])
FILTERS = {
    "person": ("Messages from the person", BY_PERSON),
    "failure": ("Failures", Q(is_failure=True)),
    "shell": ("Shell commands", Q(tool_kind=ToolKind.SHELL)),
    "edit": ("Edits", Q(tool_kind=ToolKind.EDIT)),
    "read": ("Reads", Q(tool_kind=ToolKind.READ)),
    "search": ("Searches", Q(tool_kind=ToolKind.SEARCH)),
    "other": ("Other tools", Q(tool_kind=ToolKind.OTHER)),
}


@dataclass
class TouchedFile:
    path: str
    edits: int = 0
    reads: int = 0
    steps: list[tuple[int, str]] = field(default_factory=list)  # numbers, with their style


def totals(view: TraceView) -> dict[str, Any]:
    counts = {name: Count("pk", filter=condition) for name, (_, condition) in FILTERS.items()}
    return view.index().aggregate(steps=Count("pk"), last=Max("number"), **counts)


def map_marks(view: TraceView, last: int) -> list[dict[str, Any]]:
    """Failures and the person's messages by their place in the trace, with neighbours merged."""
    marks: dict[tuple[bool, int], int] = {}
    for number, is_failure in view.index().filter(BY_PERSON | Q(is_failure=True)).values_list("number", "is_failure"):
        marks.setdefault((is_failure, (number - 1) * MAP_ROWS // last), number)
    return [{"is_failure": is_failure, "y": y, "number": number} for (is_failure, y), number in sorted(marks.items())]


def outline_rows(view: TraceView, first: int, last: int, only: str) -> list[dict[str, Any]]:
    rows = view.index().filter(FILTERS[only][1] if only else Q(), number__range=(first, last))
    fields = ("number", "turn", "kind", "origin", "tool_kind", "is_failure", view.label_field)
    return [
        {
            "number": number,
            "turn": turn if origin == Origin.HUMAN else None,
            "style": style_of(kind, origin, tool_kind),
            "is_failure": is_failure,
            "label": _brief(view.label(label), tool_kind),
        }
        for number, turn, kind, origin, tool_kind, is_failure, label in rows.values_list(*fields)
    ]


def touched_files(view: TraceView) -> dict[str, Any]:
    """Edited files come first. A failed call is listed, but counts as neither a read nor an edit."""
    files: dict[str, TouchedFile] = {}
    rows = view.index().filter(paths__isnull=False).values_list("number", "tool_kind", "is_failure", "paths")
    for number, kind, is_failure, paths in rows:
        for path in paths or ():
            file = files.setdefault(path, TouchedFile(path))
            file.edits += kind == ToolKind.EDIT and not is_failure
            file.reads += kind != ToolKind.EDIT and not is_failure
            file.steps.append((number, "failed" if is_failure else kind))
    # By first use, since an order by name would hint at what a mask covers.
    listed = sorted(files.values(), key=lambda file: not file.edits)[:MOST_FILES]
    for file in listed:
        file.path = view.shown(file.path[:1000])
    folder = "/".join(shared_start([file.path.split("/")[:-1] for file in listed]))
    for file in listed if folder else []:
        file.path = file.path.removeprefix(f"{folder}/")
    edited = sum(bool(file.edits) for file in files.values())
    return {"files": listed, "folder": folder, "total": len(files), "edited": edited, "most": MOST_STEPS_PER_FILE}


def _brief(label: str, tool_kind: str) -> str:
    """The outline is narrow, and a path's end says more than its start."""
    if tool_kind in (ToolKind.READ, ToolKind.EDIT):
        return label.replace("\\", "/").rstrip("/").rpartition("/")[2] or label
    return label[:70]
