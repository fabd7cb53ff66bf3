"""Real traces against their known facts. Set JURYBOX_CORPUS to a folder that has traces/expected.json."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from jurybox.cli import jurybox
from traces.formats import read_traces
from traces.formats.atif_writer import to_atif

CORPUS = os.environ.get("JURYBOX_CORPUS")
FOLDER = Path(CORPUS or "") / "traces"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8")) if CORPUS else {}
FACTS = ("format", "human_turns", "tool_calls", "failed_tool_calls", "models")

pytestmark = [
    pytest.mark.skipif(not CORPUS, reason="JURYBOX_CORPUS is not set"),
    pytest.mark.parametrize("sample", EXPECTED),
]


def run(command, sample, option):
    return CliRunner().invoke(jurybox, ["trace", command, str(FOLDER / sample), option], catch_exceptions=False).stdout


def test_counts_match(sample):
    found = json.loads(run("inspect", sample, "--json"))

    assert {fact: found[fact] for fact in FACTS} == {fact: EXPECTED[sample][fact] for fact in FACTS}
    assert found["traces"] == EXPECTED[sample].get("runs", 1)


def test_atif_reads_back_unchanged(sample, tmp_path):
    traces = list(read_traces(FOLDER / sample))
    (tmp_path / "atif").write_text("\n".join(json.dumps(to_atif(trace)) for trace in traces))

    assert list(read_traces(tmp_path / "atif")) == traces


def test_no_model_name_survives_blinding(sample):
    blind = run("convert", sample, "--blind").lower()

    names = {name.lower() for model in EXPECTED[sample]["models"] for name in (model, model.rpartition("/")[2])}
    assert '"steps"' in blind
    assert [name for name in names if name in blind] == []
