"""What the apps above know of a trace, for its own page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from traces.models import Trace
from traces.viewer.view import RunResult


@dataclass(frozen=True)
class TraceContext:
    run: RunResult | None = None
    names: Sequence[str] = ()  # to mask in the blind view
    links: Sequence[tuple[str, str, str]] = ()  # what each is, its text and its address


Provider = Callable[[Trace], TraceContext | None]
_providers: list[Provider] = []


def provides_context(provider: Provider) -> Provider:
    _providers.append(provider)
    return provider


def context_of(trace: Trace) -> TraceContext:
    return next(filter(None, (provider(trace) for provider in _providers)), TraceContext())
