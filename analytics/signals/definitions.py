"""The signals' names. Each is a value from 0 to 1, where higher is better."""

from enum import StrEnum

# Raise it when a definition changes. Stored traces are then mined again.
DEFINITIONS_VERSION = 1


class Signal(StrEnum):
    """Each value is also a column of `MinedTrace`, and a key in JSON."""

    CONFIRMED_SUCCESS = "confirmed_success"
    PRAISE_OVER_COMPLAINT = "praise_over_complaint"
    WEIGHTED_FEEDBACK = "weighted_feedback"
    BASH_RELIABILITY = "bash_reliability"
    FIRST_TRY_RELIABILITY = "first_try_reliability"
    BASH_RECOVERY = "bash_recovery"
    CORRECTION_SUCCESS = "correction_success"
    STEERING_EFFORT = "steering_effort"
    NO_TOOL_HALLUCINATION = "no_tool_hallucination"

    @property
    def label(self) -> str:
        return _WORDING[self][0]

    @property
    def meaning(self) -> str:
        return _WORDING[self][1]


HEADLINE_SIGNALS = (Signal.CONFIRMED_SUCCESS, Signal.WEIGHTED_FEEDBACK, Signal.BASH_RELIABILITY, Signal.STEERING_EFFORT)

_WORDING = {
    Signal.CONFIRMED_SUCCESS: ("Confirmed success", "The user's last explicit verdict was approval."),
    Signal.PRAISE_OVER_COMPLAINT: ("Praise against complaint", "The user praised more often than they complained."),
    Signal.WEIGHTED_FEEDBACK: ("Weighted feedback", "The positive share of feedback. Late feedback weighs more."),
    Signal.BASH_RELIABILITY: ("Bash reliability", "The share of shell calls without a failure of the agent's making."),
    Signal.FIRST_TRY_RELIABILITY: ("First-try reliability", "The same, without the calls made while recovering."),
    Signal.BASH_RECOVERY: ("Bash recovery", "1 when the next call mends a failure, 1/2 when it takes two, and so on."),
    Signal.CORRECTION_SUCCESS: ("Correction success", "The share of corrections whose fix the user accepted."),
    Signal.STEERING_EFFORT: (
        "Steering effort",
        "1 when no turn needed correcting. A repeated correction costs double.",
    ),
    Signal.NO_TOOL_HALLUCINATION: ("No tool hallucination", "0 when the agent called a tool that does not exist."),
}
