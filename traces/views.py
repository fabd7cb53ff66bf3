"""One trace on a page of its own, for the managers and auditors of its project."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from compliance.access import acting_user
from traces.access import access_trace
from traces.context import context_of, panels_of
from traces.summary import summarise
from traces.viewer import TraceView, serve


def _view_of(request: HttpRequest, trace_id: UUID) -> tuple[TraceView, dict[str, object]]:
    user = acting_user(request)
    stored = access_trace(user, trace_id)
    blind, use = "blind" in request.GET, context_of(stored)
    url = reverse("trace_part", args=[trace_id]) + ("?blind" if blind else "")
    view = TraceView(stored, reader=user, url=url, blind=blind, names=use.names, run=use.run)
    return view, {"trace": stored, "links": use.links, "summary": summarise(stored)}


@require_safe
def trace(request: HttpRequest, trace_id: UUID) -> HttpResponse:
    view, context = _view_of(request, trace_id)
    panels = panels_of(request, view.trace) if view.trace and not view.blind else []
    return render(request, "traces/trace.html", context | {"view": view, "panels": panels})


@require_safe
def trace_part(request: HttpRequest, trace_id: UUID) -> HttpResponse:
    return serve(request, _view_of(request, trace_id)[0])
