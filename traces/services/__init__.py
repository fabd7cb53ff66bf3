"""Stores and loads traces. None of these checks access: a trace is reached through its run or its project."""

from traces.services.loading import load_steps, load_trace, load_traces, opening_prompt
from traces.services.storing import remove_marked, store_trace, store_traces
from traces.services.uploads import import_file, receive_upload

__all__ = [
    "import_file",
    "load_steps",
    "load_trace",
    "load_traces",
    "opening_prompt",
    "receive_upload",
    "remove_marked",
    "store_trace",
    "store_traces",
]
