"""What the apps above know of a trace, for its own page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.http import HttpRequest
from django.utils.safestring import SafeString

from traces.models import Trace
from traces.viewer.view import RunResult


@dataclass(frozen=True)
class TraceContext:
    run: RunResult | None = None
    names: Sequence[str] = ()  # to mask in the blind view
    links: Sequence[tuple[str, str, str]] = ()  # what each is, its text and its address


Provider = Callable[[Trace], TraceContext | None]
Panel = Callable[[HttpRequest, Trace], SafeString | None]
_providers: list[Provider] = []
_panels: list[Panel] = []


def provides_context(provider: Provider) -> Provider:
    _providers.append(provider)
    return provider


def context_of(trace: Trace) -> TraceContext:
    return next(filter(None, (provider(trace) for provider in _providers)), TraceContext())


def provides_panel(panel: Panel) -> Panel:
    """A section beside the viewer. It checks access itself, and is left out of the blind view."""
    _panels.append(panel)
    return panel


def panels_of(request: HttpRequest, trace: Trace) -> list[SafeString]:
    return [html for panel in _panels if (html := panel(request, trace))]
