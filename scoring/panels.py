"""How the apps above add to the workbench."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString

from tasks.models import Assignment, Run


@dataclass(frozen=True)
class Panel:
    """Shown beside the form. Inside `html`, a button with `data-side="B" data-step="14"` jumps to that step.

    The provider keeps it blind. `initial_answers` fill the form until the expert has a draft.
    """

    title: str
    html: SafeString
    initial_answers: dict[str, Any] | None = None


Provider = Callable[[Assignment, list[Run]], Panel | None]
_providers: list[Provider] = []


def provide_panel(provider: Provider) -> Provider:
    """Register a function, in an app's `jobs.py`. It gets the runs as shown, and is asked again after a submit."""
    _providers.append(provider)
    return provider


def panels_for(assignment: Assignment, runs: list[Run]) -> list[Panel]:
    return [panel for provider in _providers if (panel := provider(assignment, runs))]


MinedCounts = dict[str, list[int]]  # for each of an owner's counts, the steps at which the trace shows it
CountProvider = Callable[[list[Run]], dict[int, MinedCounts]]
_count_providers: list[CountProvider] = []


def provide_mined_counts(provider: CountProvider) -> CountProvider:
    """Register a function from an owner's runs to the counts of each, by run id. They fill the form until a draft."""
    _count_providers.append(provider)
    return provider


def mined_counts_for(runs: list[Run]) -> dict[int, MinedCounts]:
    return {run_id: counts for provider in _count_providers for run_id, counts in provider(runs).items()}
