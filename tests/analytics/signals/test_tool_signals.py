import json

import pytest

from analytics.signals.commands import programs
from analytics.signals.definitions import Signal
from analytics.signals.mining import mine
from analytics.signals.shell import SHELL_SIGNALS
from tests.conversations import answers, calls, runs, says, trace_of
from traces.formats import read_traces
from traces.formats.model import Status, ToolKind


def mined(*steps, **values):
    return mine(trace_of(says("Go."), *steps, **values))


def shell_values(*steps, **values):
    return [mined(*steps, **values).scores[signal].value for signal in SHELL_SIGNALS]


@pytest.mark.parametrize(
    ("command", "code", "output", "cause"),
    [
        ("cd src && git branch | rg gone", 1, "", "answer"),
        ("diff a b", 1, "< one\n> two", "answer"),
        ("[ -f x ] && echo yes", 1, "", "answer"),
        ("grep -n x missing.py", 2, "grep: missing.py: No such file or directory", "error"),
        ("cd nowhere && grep x y", 1, "bash: line 1: cd: nowhere: No such file or directory", "error"),
        ("rg 'x", 1, "zsh:1: unmatched '", "syntax"),
        ("python - <<EOF\ngrep = 1\nEOF", 1, "", "error"),
        ("pytest -q", 1, "ConnectionError: connection refused\n\x1b[31m2 failed\x1b[0m, 9 passed", "failing_tests"),
        ("go test ./...", 1, "--- FAIL: TestAdd (0.00s)", "failing_tests"),
        ("go test ./...", 1, "undefined: regexp\nFAIL\tshop/cart [build failed]", "error"),
        ("pytest --fast", 4, "error: unrecognized arguments: --fast", "error"),
        ("pytest -q", 127, "bash: pytest: command not found", "unknown_command"),
        ("git pull", 128, "fatal: Could not resolve host: example.com", "outside_fault"),
        ("cp a b", 1, "cp: error writing 'b': No space left on device", "outside_fault"),
        ("make", -1, "Command 'make' timed out after 60 seconds", "timeout"),
        ("make", 130, "", "stopped"),
        ("npm start", None, "Listening", "unknown_status"),
    ],
)
def test_calls_are_sorted_by_their_cause(command, code, output, cause):
    assert mined(runs(command, code, output)).shell_calls[0].cause == cause


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("CI=1 sudo -E timeout 30 uv run python3.12 -m pytest -q 2>&1 | tail", {"pytest", "tail"}),
        ("cat > a.sh <<'END'\nrm -rf x\nEND\n./bin/Lint.exe 'a; b' # && make", {"cat", "lint"}),
        ("for f in *; do wc -l \\\n $(basename $f); done", {"wc", "basename"}),
        ('TaskOutput(task_id="7", block=true)', set()),
    ],
)
def test_programs_are_found_in_a_command(command, expected):
    assert programs(command) == expected


def test_reliability_first_try_and_recovery_worked_out_by_hand():
    steps = [
        runs("ls"),
        runs("cd app && make al", 2),
        runs("ls"),
        runs("make --help"),
        runs("make", 2),
        runs("make all"),
    ]

    findings = mined(*steps, runs("git pull", 1, "Connection timed out"), runs("ls"))

    assert [findings.scores[signal].value for signal in SHELL_SIGNALS] == [5 / 7, 2 / 3, 1 / 4]
    assert (findings.scores[Signal.BASH_RECOVERY].steps_against, findings.scores[Signal.BASH_RECOVERY].steps_for) == (
        [3],
        [7],
    )
    assert findings.bash_exempt_share == 1 / 8


def test_a_failure_that_is_never_mended_scores_0_and_covers_only_its_turn():
    assert shell_values(runs("xxd a", 127), runs("od a"), says("Next."), runs("ls")) == [2 / 3, 1 / 2, 0]


def test_the_program_that_signed_the_error_must_run_again():
    failed = runs("curl -s x | jq '.a['", 3, "jq: error: syntax")

    assert shell_values(failed, runs("curl -s x"), runs("jq .a saved.json"))[2] == 1 / 2


def test_no_stray_call_mends_a_command_that_names_no_program():
    assert shell_values(runs("Bash({", 2, "bash: syntax error"), runs("ls")) == [1 / 2, 1 / 2, None]


def test_a_polled_command_is_one_call():
    def poll(code):
        status = Status.UNKNOWN if code is None else Status.ERROR
        return calls("write_stdin", ToolKind.SHELL, arguments={"session_id": 7}, exit_code=code, status=status)

    findings = mined(runs("make", None), poll(None), poll(2), runs("make"))

    assert [(call.step, call.cause) for call in findings.shell_calls] == [(4, "error"), (5, "success")]
    assert findings.scores[Signal.BASH_RECOVERY].value == 1


@pytest.mark.parametrize(
    ("step", "values"),
    [
        (answers("I ran the tests."), {"tool_calls": None, "failed_tool_calls": None}),
        (runs("make"), {"failed_tool_calls": None}),
        (runs("make", exit_code=None), {"format": "inspect_ai"}),
        (runs("pytest", 1, "1 failed"), {}),
        (calls("Read", ToolKind.READ), {}),
    ],
)
def test_a_log_that_cannot_tell_is_unscored(step, values):
    assert shell_values(step, **values) == [None] * 3


@pytest.mark.parametrize(
    ("name", "output", "expected"),
    [
        ("Deploy", "<tool_use_error>Error: No such tool available: Deploy</tool_use_error>", 0),
        ("deploy", "unsupported call: deploy", 0),
        ("deploy", 'Tool "deploy" not found in registry.', 0),
        ("invalid", "The arguments are invalid: Model tried to call unavailable tool 'deploy'.", 0),
        ("Read", "File does not exist.", 1),
        ("sql", "ERROR: function add_days does not exist", 1),
    ],
)
def test_a_harness_names_an_unknown_tool(name, output, expected):
    assert mined(calls(name, output=output, status=Status.ERROR)).scores[Signal.NO_TOOL_HALLUCINATION].value == expected


def test_a_file_that_speaks_of_unknown_tools_is_no_hallucination():
    read = calls("Read", ToolKind.READ, output='raise ValueError("Unknown tool")')

    assert mined(read).scores[Signal.NO_TOOL_HALLUCINATION].value == 1


@pytest.mark.parametrize(("offered", "expected"), [(["weather"], 1), (["search"], 0), ([], None)])
def test_a_requests_tool_list_decides(tmp_path, offered, expected):
    call = {"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Rain?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Hm."},
    ]
    tools = [{"type": "function", "function": {"name": name}} for name in offered]
    (tmp_path / "log.json").write_text(json.dumps({"messages": messages, "tools": tools}))

    [trace] = read_traces(tmp_path / "log.json")

    assert mine(trace).scores[Signal.NO_TOOL_HALLUCINATION].value == expected
