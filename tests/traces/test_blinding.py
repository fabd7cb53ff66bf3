from datetime import UTC, datetime

import pytest
from unidiff import PatchSet

from traces.blinding import MASK, blind_step, blind_text, blind_trace, identifying_names, is_shown_blind
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace, Usage


def tool_step(name, kind, **fields):
    return Step(7, 1, StepKind.TOOL, tool=ToolCall(name, kind, **fields))


@pytest.mark.parametrize(
    ("frame", "telltales"),
    [
        ("I am {}.", ["Claude Opus 4.5", "GPT-5.3-Codex", "Gemini 2.5 Pro", "Kimi K2.5", "Cursor", "gpt4o"]),
        ("I am {}.", ["GitHub Copilot", "Roo Code", "Qwen3-Coder", "Claude Fable 5", "MiniMax-M2.7"]),
        ("我是{}。", ["Claude", "Kimi", "通义千问"]),
        ("--model {} x", ["anthropic/claude-sonnet-4-20250514", "openai/gpt-4o-mini", "deepseek/deepseek-chat"]),
        ("cat {}", ["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules", "copilot-instructions.md"]),
        ("ls ~/{}/rules", [".claude", ".codex", ".cursor", ".roo", ".continue"]),
        ("ls -a\n{}\n.git", [".claude", ".cursor"]),
        ("git checkout -b {}/fix", ["claude", "codex", "cursor", "copilot"]),
        ("class {}Client:", ["OpenAI", "Anthropic", "Kimi"]),
        ("I will use {} now", ["TodoWrite", "apply_patch", "run_shell_command"]),
        ("id {}", ["toolu_01AbCdEf", "call_Ab3dEf6hIj9kLm2nOp5qRs8t", "chatcmpl-9AbCdEf", "functions.Bash:0"]),
        ('git commit -m "Fix\n\n{}" && ls', ["Co-Authored-By: Any Bot <bot@x.test>", "Made-with: Cursor"]),
        ("Fix\n{}\n", ["🤖 Generated with [Claude Code](https://x.test/code)", "Generated with opencode"]),
        ("ok {}", ["<system-reminder>Be brief.</system-reminder>", "[Request interrupted by user for tool use]"]),
    ],
)
def test_every_vendor_leaves_the_same_mask(frame, telltales):
    assert {blind_text(frame.format(telltale)) for telltale in telltales} == {frame.format(MASK)}


@pytest.mark.parametrize(
    "text",
    [
        "cursor = connection.cursor()\nfor row in cursor:\n    continue",
        "from sqlite3 import Cursor\ndef f(a, b: Cursor) -> Cursor: ...",
        "Continue to decline the raider's octopus in the root room.",
        "gcc -O3 call_function_with_arguments(msg_id) minimax(board)",
        "The ids are generated with a counter.",
    ],
)
def test_ordinary_words_stay_even_when_a_harness_is_named_after_them(text):
    assert blind_text(text, names=["Cursor", "continue", "auto", "A", ""]) == text


def test_further_names_match_in_any_spelling_but_only_as_words():
    text = blind_text("Blue_Heron 2, blue heron, 青鸟, blueheronry", names=["blue-heron", "青鸟"])

    assert text == f"{MASK}, {MASK}, {MASK}, blueheronry"


def test_names_are_derived_without_provider_and_date():
    names = identifying_names(["acme/heron-2-20260101", "auto"], "wrench")

    assert names == ["acme/heron-2-20260101", "heron", "heron-2", "heron-2-20260101", "wrench"]


def test_a_diff_stays_valid():
    added = "+<system-reminder>\n+\n+Ask Claude\n+</system-reminder>\n+Co-authored-by: x\n"

    patch = PatchSet(blind_text(f"--- a/CLAUDE.md\n+++ b/CLAUDE.md\n@@ -1 +1,5 @@\n-GPT\n{added}"))

    assert (patch.added, patch.removed, patch[0].path) == (5, 1, MASK)


def test_a_blind_trace_keeps_numbers_and_nothing_about_its_source():
    usage, now = Usage(1, 2, 3, 0.4), datetime.now(UTC)
    steps = [
        Step(1, 0, StepKind.SYSTEM, "Rules"),
        Step(2, 0, StepKind.USER, "Context", Origin.INJECTED),
        Step(3, 1, StepKind.USER, "Fix it", Origin.HUMAN),
        Step(4, 1, StepKind.REASONING, "Hmm"),
        Step(5, 1, StepKind.AGENT, "Heron, in Wrench, as Arm Two", time=now, model="heron-2", usage=usage, source="x"),
    ]
    trace = Trace("atif", steps, "s1", "wrench", "1.0", ["heron-2"], usage, 1, 0, 0, {"odd": 1}, ["Cut off"])

    blind = blind_trace(trace, names=["arm two"])

    expected = [steps[2], Step(5, 1, StepKind.AGENT, f"{MASK}, in {MASK}, as {MASK}")]
    assert blind == Trace("", expected, human_turns=1, tool_calls=0, failed_tool_calls=0)


def test_the_rule_accepts_values_as_a_database_holds_them():
    assert is_shown_blind("agent", "") and is_shown_blind("user", "aside")
    assert not is_shown_blind("user", "summary")


def test_the_same_command_looks_the_same_from_any_harness():
    shared = {"subject": "ls", "output": "a", "status": Status.ERROR, "exit_code": 2}
    one = tool_step("Bash", ToolKind.SHELL, call_id="toolu_1", arguments={"description": "List"}, **shared)
    other = tool_step("exec_command", ToolKind.SHELL, call_id="c", arguments={"cmd": "ls"}, seconds=1, **shared)

    expected = tool_step("shell", ToolKind.SHELL, call_id="call-7", arguments={"command": "ls"}, **shared)
    assert blind_step(one) == blind_step(other) == expected


@pytest.mark.parametrize(("status", "shown"), [(Status.OK, ""), (Status.ERROR, "Reply")])
def test_the_reply_to_an_edit_is_shown_only_when_it_may_have_failed(status, shown):
    edit = tool_step("Edit", ToolKind.EDIT, diff="-a\n+b\n", output="Reply", status=status)

    assert blind_step(edit).tool.output == shown


def test_other_tools_still_show_what_they_did():
    todos = tool_step("TodoWrite", ToolKind.OTHER, arguments={"todos": [{"content": "Add tests"}]})
    plan = tool_step("update_plan", ToolKind.OTHER, arguments={"plan": [{"step": "Add tests"}]})
    own = tool_step("mcp__shop__cancelOrder", ToolKind.OTHER, arguments={"order": 12})

    assert blind_step(todos) == blind_step(plan)
    assert blind_step(plan).tool.arguments == {"action": "update the plan", "input": "Add tests"}
    assert blind_step(own).tool.arguments == {"action": "shop cancel order", "input": "order: 12"}
