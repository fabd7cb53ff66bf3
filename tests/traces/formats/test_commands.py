import json

from click.testing import CliRunner

from jurybox.cli import jurybox
from tests.traces.formats.samples import EXAMPLES, claude, lines


def run(*arguments):
    return CliRunner().invoke(jurybox, ["trace", *map(str, arguments)], catch_exceptions=False).stdout


def test_inspect_totals_a_folder_and_keeps_unknown_counts_unknown():
    facts = json.loads(run("inspect", EXAMPLES, "--json"))

    assert (facts["format"], facts["traces"], facts["human_turns"], facts["tool_calls"]) == ("mixed", 4, 4, 8)
    assert (facts["failed_tool_calls"], facts["models"]) == (None, ["model-a"])


def test_inspect_prints_no_terminal_codes(tmp_path):
    (tmp_path / "a").write_text(lines(claude("assistant", "Hello", message={"model": "m\x1b]0;title\x07"})))

    assert "m?]0;title?" in run("inspect", tmp_path / "a")


def test_convert_redacts_and_blinds_on_request(tmp_path):
    (tmp_path / "a").write_text(lines(claude("assistant", "Mail ada@corp-mail.com", message={"model": "model-a"})))

    plain, blind = run("convert", tmp_path / "a"), run("convert", tmp_path / "a", "--blind")

    assert json.loads(plain)["agent"]["model_name"] == "model-a"
    assert "model-a" not in blind
    assert "ada@" not in plain + blind
