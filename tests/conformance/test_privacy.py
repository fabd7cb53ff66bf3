"""Redaction and blinding of real traces, from the folder that JURYBOX_CORPUS names."""

import json
import os
from dataclasses import asdict
from functools import cache
from pathlib import Path

import pytest

from traces.blinding import blind_trace
from traces.formats import read_traces
from traces.formats.model import StepKind, ToolKind
from traces.redaction import redact_text, redact_trace

CORPUS = os.environ.get("JURYBOX_CORPUS")
FOLDER = Path(CORPUS or "") / "traces"
EXPECTED = json.loads((FOLDER / "expected.json").read_text()) if CORPUS else {}

pytestmark = [
    pytest.mark.skipif(not CORPUS, reason="JURYBOX_CORPUS is not set"),
    pytest.mark.parametrize("sample", EXPECTED),
]


@cache
def traces_in(sample):
    return list(read_traces(FOLDER / sample))


def test_no_model_or_vendor_survives_blinding(sample):
    models = [model.lower() for model in EXPECTED[sample].get("models") or []]
    telltales = {*models, *(model.rpartition("/")[2] for model in models), "claude", "anthropic", "openai", "toolu_0"}

    for trace in traces_in(sample):
        blind = json.dumps(asdict(blind_trace(trace))).lower()

        assert [word for word in telltales if word in blind] == []


def test_every_tool_call_still_shows_what_it_did(sample):
    for trace in traces_in(sample):
        blind = {step.number: step.tool for step in blind_trace(trace).steps}

        for step in trace.steps:
            if step.kind is StepKind.TOOL and (step.tool.kind is ToolKind.OTHER or any(step.tool.arguments.values())):
                assert any(blind[step.number].arguments.values()) or blind[step.number].diff, step.number


def test_redaction_settles_and_keeps_the_shape_of_diffs(sample):
    for trace in traces_in(sample):
        redacted = redact_trace(trace).trace
        again = redact_trace(redacted)

        assert (again.trace, again.removals) == (redacted, [])
        assert diff_signs(redacted) == diff_signs(trace)


def test_a_key_is_found_wherever_it_is_put_in_a_real_trace(sample):
    key = "ghp_" + "q7Zk2Vw9" * 5
    text = repr(traces_in(sample))[:50_000]
    planted = f" {key} ".join(text[start : start + 500] for start in range(0, len(text) + 500, 500))

    assert key[4:12] not in redact_text(planted).text


def diff_signs(trace):
    return [[line[:1] for line in step.tool.diff.split("\n")] for step in trace.steps if step.tool]
