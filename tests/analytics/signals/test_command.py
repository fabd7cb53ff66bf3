import json

import pytest
from click.testing import CliRunner

from core.errors import RuleError
from jurybox.cli import jurybox
from tests.conversations import as_bytes, runs, says, talk, trace_of


def signals(*arguments):
    return CliRunner().invoke(jurybox, ["signals", *map(str, arguments)], catch_exceptions=False)


def test_a_folder_gives_each_trace_and_names_what_it_skipped(tmp_path):
    (tmp_path / "a.json").write_bytes(as_bytes(trace_of(says("Build it."), runs("mak", 127), runs("make"))))
    (tmp_path / "b.json").write_bytes(as_bytes(talk("Still broken, same error as before.")))
    (tmp_path / "notes.txt").write_text("Nothing here.")

    result = signals(tmp_path, "--json")

    first, second = (trace["signals"] for trace in json.loads(result.stdout)["traces"])
    assert (first["bash_reliability"], first["confirmed_success"]) == (0.5, None)
    assert (second["bash_reliability"], second["confirmed_success"]) == (None, 0)
    assert "Skipped notes.txt" in result.stderr
    assert "0.50  1 of 2 calls failed. Steps against: 2." in signals(tmp_path / "a.json").stdout
    with pytest.raises(RuleError, match="not a trace"):
        signals(tmp_path / "notes.txt")
