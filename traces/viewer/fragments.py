"""The first screen, and the pieces that its script asks for afterwards.

A list of steps, like the outline, holds what is loaded and a gap for each stretch that is not. A gap is filled from
its start, from its end or around one step, and the answer brings the smaller gaps that remain.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from traces.services.loading import HIGHEST_NUMBER
from traces.viewer import overview, search
from traces.viewer.lines import FileChange, draw, file_changes, plain_lines
from traces.viewer.steps import Layout
from traces.viewer.text import PAGE_CHARACTERS, PAGE_LINES, page_ranges
from traces.viewer.view import TraceView

STEPS_AT_ONCE = 25
BYTES_AT_ONCE = 16_000
OUTLINE_AT_ONCE = 70
MOST_CHANGED_FILES = 1000

Context = dict[str, Any]


@dataclass(frozen=True)
class Query:
    """What a fragment's address asks for. Both ends of a gap are exclusive."""

    after: int = 0
    before: int = HIGHEST_NUMBER
    step: int = 0
    backwards: bool = False
    only: str = ""
    text: str = ""
    file: int = 0
    page: int = 1

    @classmethod
    def of(cls, request: HttpRequest) -> "Query":
        given = request.GET
        numbers = {name: given[name] for name in ("after", "before", "step", "file", "page") if name in given}
        if not all(len(text) < 11 and text.isdecimal() and int(text) <= HIGHEST_NUMBER for text in numbers.values()):
            raise Http404
        if (only := given.get("only", "")) and only not in overview.FILTERS:
            raise Http404
        values: Context = {name: int(text) for name, text in numbers.items()}
        return cls(backwards="backwards" in given, only=only, text=given.get("text", "")[:200], **values)


def serve(request: HttpRequest, view: TraceView) -> HttpResponse:
    """Answer a request to `view.url`. The caller has checked that `view.reader` may read the trace."""
    part, query = request.GET.get("part", "steps"), Query.of(request)
    if part != "next" and part not in _PARTS:
        raise Http404
    view.record_read()
    if part == "next":
        return JsonResponse({"step": _numbers(view, query).first()})
    return HttpResponse(render_to_string(f"traces/viewer/{part}.html", _PARTS[part](view, query) | {"view": view}))


def first_screen_context(view: TraceView) -> Context:
    totals = overview.totals(view)
    return {
        "view": view,
        "totals": totals,
        "filters": [(name, label, totals[name]) for name, (label, _) in overview.FILTERS.items() if totals[name]],
        "marks": overview.map_marks(view, totals["last"] or 1),
        "steps": _steps(view, Query()),
        "outline": _outline(view, Query()),
        "note": view.shown(view.run.note) if view.run and view.trace is None else "",
    }


def _numbers(view: TraceView, query: Query) -> QuerySet[Any, int]:
    rows = view.index().filter(overview.FILTERS[query.only][1] if query.only else Q())
    rows = rows.filter(number__gt=query.after, number__lt=query.before)
    return rows.order_by("-number" if query.backwards else "number").values_list("number", flat=True)


def _window(view: TraceView, query: Query, size: int, lead: int) -> tuple[list[int], bool, bool]:
    """The numbers to load, in order, and whether the gap holds others before and after them."""
    numbers = _numbers(view, query)
    if query.backwards:
        found = list(numbers[: size + 1])
        return found[:size][::-1], len(found) > size, False
    earlier = list(numbers.filter(number__lt=query.step).reverse()[: lead + 1]) if query.step else []
    later = list(numbers.filter(number__gte=query.step)[: size + 1])
    return earlier[:lead][::-1] + later[:size], len(earlier) > lead, len(later) > size


def _gaps(query: Query, numbers: list[int], has_earlier: bool, has_later: bool) -> Context:
    return {
        "earlier": (query.after, numbers[0]) if has_earlier and numbers else None,
        "later": (numbers[-1], query.before) if has_later and numbers else None,
    }


def _steps(view: TraceView, query: Query) -> Context:
    numbers, has_earlier, has_later = _window(view, query, STEPS_AT_ONCE, lead=2)
    stored = view.stored_steps(numbers[0], numbers[-1]) if numbers else []
    drawn, size = [], 0
    for step in reversed(list(stored)) if query.backwards else stored:
        layout = Layout(view.shown_step(step))
        body = layout.folded()
        drawn.append((layout, body))
        size += sum(len(part.html) for part in body.parts)
        if size > BYTES_AT_ONCE and step.number >= query.step:
            break
    drawn.sort(key=lambda pair: pair[0].step.number)
    kept = [layout.step.number for layout, _ in drawn]
    has_earlier, has_later = has_earlier or kept[:1] != numbers[:1], has_later or kept[-1:] != numbers[-1:]
    return {"drawn": drawn, **_gaps(query, kept, has_earlier, has_later)}


def _outline(view: TraceView, query: Query) -> Context:
    numbers, has_earlier, has_later = _window(view, query, OUTLINE_AT_ONCE, lead=30)
    rows = overview.outline_rows(view, numbers[0], numbers[-1], query.only) if numbers else []
    return {"rows": rows, **_gaps(query, numbers, has_earlier, has_later)}


def _body(view: TraceView, query: Query) -> Context:
    step = next(view.stored_steps(query.step, query.step), None)
    if step is None:
        raise Http404
    return {"body": Layout(view.shown_step(step)).whole(query.page, query.text), "is_whole": True}


def _search(view: TraceView, query: Query) -> Context:
    hits = search.find(view, query.text, query.after)
    return {"hits": hits, "later": (hits[-1].number, query.before) if len(hits) == search.MOST_HITS else None}


def _files(view: TraceView, query: Query) -> Context:
    return overview.touched_files(view)


def _changes(view: TraceView) -> list[FileChange]:
    return file_changes(view.shown(view.run.diff)) if view.run else []


def _diff(view: TraceView, query: Query) -> Context:
    """Files are drawn while there is room, and the rest when they are opened."""
    changes, files = _changes(view), []
    lines, characters = PAGE_LINES, PAGE_CHARACTERS
    for change in changes[:MOST_CHANGED_FILES]:
        size = sum(len(line.text) for line in change.lines)
        fits = len(change.lines) <= lines and size <= characters
        files.append((change, draw(change.lines) if fits else None))
        lines, characters = (lines - len(change.lines), characters - size) if fits else (lines, characters)
    added, removed = sum(change.added for change in changes), sum(change.removed for change in changes)
    return {"files": files, "total": len(changes), "added": added, "removed": removed}


def _page(view: TraceView, query: Query) -> Context:
    """A page of one changed file, counted from 1, or else of the test output."""
    if query.file:
        lines = [line for change in _changes(view)[query.file - 1 : query.file] for line in change.lines]
    else:
        lines = plain_lines(view.shown(view.run.test_output)) if view.run else []
    pages = page_ranges([len(line.text) for line in lines])
    if not pages:
        return {}
    page = min(max(query.page, 1), len(pages))
    return {"html": draw([lines[place] for place in pages[page - 1]]), "page": page, "pages": len(pages)}


_PARTS: dict[str, Callable[[TraceView, Query], Context]] = {
    "steps": _steps,
    "outline": _outline,
    "body": _body,
    "search": _search,
    "files": _files,
    "diff": _diff,
    "page": _page,
}
