"""Every real trace yields signals. Set JURYBOX_CORPUS to a folder that has traces/expected.json."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from analytics.signals.definitions import Signal
from analytics.signals.feedback import FEEDBACK_SIGNALS
from analytics.signals.shell import SHELL_SIGNALS
from jurybox.cli import jurybox

CORPUS = os.environ.get("JURYBOX_CORPUS")
FOLDER = Path(CORPUS or "") / "traces"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8")) if CORPUS else {}

pytestmark = pytest.mark.skipif(not CORPUS, reason="JURYBOX_CORPUS is not set")


@pytest.mark.parametrize("sample", EXPECTED)
def test_signals_agree_with_what_the_file_can_tell(sample):
    printed = CliRunner().invoke(jurybox, ["signals", str(FOLDER / sample), "--json"], catch_exceptions=False).stdout

    traces, known = json.loads(printed)["traces"], EXPECTED[sample]
    scored = {name for trace in traces for name, value in trace["signals"].items() if value is not None}
    failures = [call for trace in traces for call in trace["findings"]["shell_calls"] if call["kind"] == "failure"]
    assert len(traces) == known.get("runs", 1)
    assert all(list(trace["signals"]) == list(Signal) for trace in traces)
    assert len(failures) <= (known["failed_tool_calls"] or 0)
    assert known["failed_tool_calls"] is not None or scored.isdisjoint(SHELL_SIGNALS)
    assert known["human_turns"] is not None or scored.isdisjoint(FEEDBACK_SIGNALS)
