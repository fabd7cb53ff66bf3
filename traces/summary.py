"""What was read from a file and what was removed, for whoever uploaded it and for managers."""

from typing import Any

from traces import formats
from traces.formats.model import Origin
from traces.models import Step, Trace
from traces.redaction import RemovalKind
from traces.viewer.text import printable

MOST_CONVERSATIONS = 200
REMOVAL_NAMES = {
    RemovalKind.TOKEN: "Key or token",
    RemovalKind.PRIVATE_KEY: "Private key",
    RemovalKind.PASSWORD: "Password",
    RemovalKind.EMAIL: "E-mail address",
    RemovalKind.USER_NAME: "Account name",
    RemovalKind.MARKED: "Marked text",
}


def format_title(name: str) -> str:
    return next((entry.title for entry in formats.FORMATS if entry.name == name), name)


def summarise(trace: Trace) -> dict[str, Any]:
    """It leaves out the models. A count is None where the file cannot tell."""
    return {
        "format": format_title(trace.format),
        "steps": trace.step_count,
        **{name: trace.header[name] for name in ("human_turns", "tool_calls", "failed_tool_calls")},
        "skipped_records": sum(trace.header["skipped_records"].values()),
        "removals": [entry | {"name": REMOVAL_NAMES[entry["kind"]]} for entry in trace.removals],
    }


def conversations_in(trace: Trace) -> list[tuple[int, str]]:
    """If the trace's file held several, the last of them: each one's number and how it opens."""
    if trace.upload_id is None:
        return []
    openings = Step.objects.filter(trace__upload=trace.upload_id, origin=Origin.HUMAN, turn=1)
    rows = openings.order_by("-trace__position").values_list("trace__position", "label")[:MOST_CONVERSATIONS]
    return [(number, printable(label)) for number, label in sorted(rows)] if len(rows) > 1 else []
