"""Conversations for the tests of signals and logs, as normalised traces and as files."""

import io
import json
import zipfile
from datetime import UTC, datetime, timedelta

from django.core.files.base import ContentFile

from analytics.logs.intake import receive_logs
from analytics.models import LogUpload
from core.outbox import run_due_jobs
from tests.factories import manager_of
from traces.formats.atif_writer import to_atif
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace

MORNING = datetime(2026, 3, 2, 9, tzinfo=UTC)


def says(text, origin=Origin.HUMAN):
    return Step(0, 0, StepKind.USER, text, origin)


def answers(text="Done."):
    return Step(0, 0, StepKind.AGENT, text)


def calls(name, kind=ToolKind.OTHER, **values):
    return Step(0, 0, StepKind.TOOL, tool=ToolCall(name, kind, **{"status": Status.OK, "output": ""} | values))


def runs(command, code=0, output="", **values):
    status = Status.UNKNOWN if code is None else Status.ERROR if code else Status.OK
    return calls(
        "Bash", ToolKind.SHELL, **{"subject": command, "exit_code": code, "output": output, "status": status} | values
    )


def trace_of(*steps, began=None, **values):
    turn = 0
    for number, step in enumerate(steps, 1):
        turn += step.origin is Origin.HUMAN
        step.number, step.turn, step.time = number, turn, began and began + timedelta(seconds=10 * number)
    tools = [step.tool for step in steps if step.tool]
    failed = sum(tool.status is Status.ERROR for tool in tools)
    known = {"format": "claude_code", "human_turns": turn, "tool_calls": len(tools), "failed_tool_calls": failed}
    return Trace(steps=list(steps), **known | values)


def talk(*reactions, prompt="Fix the bug in parser.py.", **values):
    """A prompt, then an answer before and after each reaction. The reactions are steps 3, 5, 7 and so on."""
    return trace_of(
        says(prompt), answers(), *(step for text in reactions for step in (says(text), answers())), **values
    )


def as_bytes(content):
    text = json.dumps(to_atif(content)) if isinstance(content, Trace) else content
    return text.encode() if isinstance(text, str) else text


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), as_bytes(content))
    return ContentFile(packed.getvalue(), "logs.zip")


def upload(project, content, actor=None, **facts):
    """One trace, or a ZIP of files by name, read to its end."""
    file = zip_of(content) if isinstance(content, dict) else ContentFile(as_bytes(content), "log.json")
    received = receive_logs(actor=actor or manager_of(project), project_id=project.pk, file=file, **facts)
    run_due_jobs()
    return LogUpload.objects.get(pk=received.pk)
