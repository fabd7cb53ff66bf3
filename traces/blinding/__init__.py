"""The view of a trace that does not tell a reviewer which model or harness made it."""

from traces.blinding.masking import MASK, blind_text
from traces.blinding.names import identifying_names
from traces.blinding.view import SHOWN_BLIND, blind_step, blind_trace, is_shown_blind

__all__ = ["MASK", "SHOWN_BLIND", "blind_step", "blind_text", "blind_trace", "identifying_names", "is_shown_blind"]
