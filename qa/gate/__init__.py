"""The checks that a round must pass before release."""

from qa.gate.report import report_of
from qa.gate.results import is_current, latest_result, releasable_result, waive
from qa.gate.running import is_running, request_gate, run_gate
from qa.gate.seats import open_more_seats

__all__ = [
    "is_current",
    "is_running",
    "latest_result",
    "open_more_seats",
    "releasable_result",
    "report_of",
    "request_gate",
    "run_gate",
    "waive",
]
