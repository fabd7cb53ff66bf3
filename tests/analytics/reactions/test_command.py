import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from core.errors import RuleError
from jurybox.cli import jurybox
from tests.chat_model import chat_model


def classify(table, *options):
    return CliRunner().invoke(jurybox, ["classify", "-", *options], input=table, catch_exceptions=False).stdout


def test_rows_come_back_whole_with_a_label():
    table = 'id,Text,note\n007,"still broken,\nsame error",a\n2,太好了,\n3,,=1+1\n'

    assert classify(table) == (
        'id,Text,note,predicted\n007,"still broken,\nsame error",a,complaint\n2,太好了,,praise\n3,,\'=1+1,neutral\n'
    )


def test_a_second_run_replaces_the_labels():
    first = classify('{"said": "go ahead"}', "--text", "said", "--confidence")

    assert first.startswith("said,predicted,predicted_confidence\ngo ahead,acknowledgement,0.9")
    assert classify(first, "--text", "said") == "said,predicted\ngo ahead,acknowledgement\n"


def test_a_table_of_one_column_keeps_its_commas():
    assert classify('text\n"no, use tabs instead"\n') == 'text,predicted\n"no, use tabs instead",correction\n'


def test_refusals_name_the_cause():
    with pytest.raises(RuleError, match="no column 'text'"):
        classify("a,b\n1,2\n")
    with pytest.raises(RuleError, match="JURYBOX_MODEL_URL"):
        classify("text\nok\n", "--backend", "endpoint")


def test_the_endpoint_is_set_up_by_variables_alone_and_gets_redacted_text(monkeypatch, settings, tmp_path):
    with chat_model(monkeypatch, settings) as net:
        net.reply = lambda sent: '{"1": "praise"}'
        variables = {
            "JURYBOX_MODEL_URL": f"http://127.0.0.1:{net.server.server_port}/v1",
            "JURYBOX_MODEL_NAME": "test-model",
            "JURYBOX_OUTBOUND_NETWORKS": "127.0.0.1/32",
            "JURYBOX_DATA_DIR": str(tmp_path / "data"),
        }
        command = [sys.executable, "-m", "jurybox", "classify", "-", "--backend", "endpoint"]
        done = subprocess.run(
            command, input=b"text\nask mei@acme.io\n", env=os.environ | variables, capture_output=True
        )

    assert done.stdout == b"text,predicted\nask mei@acme.io,praise\n", done.stderr
    assert b"mei@" not in net.requests[0].body
    assert not (tmp_path / "data").exists()
