import json

import pytest

from tests.traces.formats.samples import (
    COPILOT_REQUEST,
    DIFF,
    GEMINI_HEADER,
    GEMINI_MESSAGES,
    PROMPT,
    SAMPLES,
    claude,
    codex,
    document,
    lines,
    result,
    text,
    use,
)
from traces.formats import FORMATS, TraceError
from traces.formats.atif_writer import to_atif
from traces.formats.model import Origin, Status, ToolKind, Usage

# Calls, failed calls, and the exit code of the failing test, as far as each format can tell.
COUNTS = {
    "aider": (None, None, None),
    "anthropic_messages": (2, 1, None),
    "atif": (2, 1, None),
    "claude_code": (2, 1, 1),
    "cline": (2, 1, 1),
    "codex": (2, 1, 1),
    "copilot_chat": (2, None, 1),
    "cursor_markdown": (None, None, None),
    "gemini_cli": (2, 1, 1),
    "inspect_ai": (2, 1, None),
    "mini_swe_agent": (1, 1, 1),
    "openai_messages": (2, None, None),
    "opencode": (2, 1, 1),
    "openhands": (2, 1, 1),
    "otel_genai": (2, 1, None),
    "specstory": (2, None, None),
    "swe_agent": (3, None, None),
}
every_format = pytest.mark.parametrize("name", [entry.name for entry in FORMATS])


def calls(trace):
    return [step.tool for step in trace.steps if step.tool]


def said(trace):
    return [(step.origin, step.text) for step in trace.steps if step.origin]


@every_format
def test_each_format_tells_the_same_story(read, name):
    [trace] = read(SAMPLES[name])

    assert (trace.format, trace.human_turns, trace.opening_prompt) == (name, 1, PROMPT)
    assert (trace.tool_calls, trace.failed_tool_calls) == COUNTS[name][:2]
    assert (trace.warnings, trace.skipped_records) == ([], {})
    assert [step.number for step in trace.steps] == list(range(1, len(trace.steps) + 1))
    if trace.tool_calls:
        test = calls(trace)[-1]
        assert (test.kind, test.subject, test.output) == (ToolKind.SHELL, "pytest", "1 failed")
        assert test.exit_code == COUNTS[name][2]
    if len(calls(trace)) > 1:
        edit = calls(trace)[-2]
        assert (edit.kind, edit.paths, edit.diff) == (ToolKind.EDIT, ["app.py"], DIFF)


@every_format
def test_our_atif_reads_back_as_the_same_trace(read, name):
    [trace] = read(SAMPLES[name])

    assert read(json.dumps(to_atif(trace))) == [trace]


@every_format
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_windows_encodings_and_line_ends_change_nothing(read, name, encoding):
    assert read(SAMPLES[name].replace("\n", "\r\n").encode(encoding)) == read(SAMPLES[name])


def test_atif_keeps_step_numbers_when_steps_were_left_out(read):
    [trace] = read(SAMPLES["claude_code"])
    del trace.steps[1]

    assert read(json.dumps(to_atif(trace))) == [trace]


def test_claude_code_counts_a_reply_once_with_its_last_usage(read):
    [trace] = read(SAMPLES["claude_code"])

    assert [step.usage for step in trace.steps[1:3]] == [Usage(120, 100, 60), None]
    assert trace.usage == Usage(330, 280, 75)


def test_claude_code_keeps_human_text_from_rejections_and_queues(read):
    rejection = "The user doesn't want to proceed with this tool use. To proceed, the user said:\nkeep the cache"
    [trace] = read(
        lines(
            claude("user", "<ide_selection>x</ide_selection>Tidy up"),
            claude("assistant", [use("a", "Bash", command="rm -r cache")]),
            {"type": "queue-operation", "operation": "enqueue", "content": "be careful"},
            {"type": "queue-operation", "operation": "enqueue", "content": "then commit"},
            claude("user", [result("a", rejection, True)]),
            claude("user", "[Request interrupted by user]"),
            claude("user", "then commit"),
            claude("user", "Search the code", isSidechain=True),
        )
    )

    assert said(trace) == [
        (Origin.HUMAN, "Tidy up"),
        (Origin.ASIDE, "be careful"),
        (Origin.ASIDE, "keep the cache"),
        (Origin.INTERRUPTION, "[Request interrupted by user]"),
        (Origin.HUMAN, "then commit"),
    ]
    assert [step.number for step in trace.steps] == [1, 2, 3, 4, 5, 6]
    assert (calls(trace)[0].status, trace.human_turns, trace.failed_tool_calls) == (Status.REJECTED, 2, 1)


def test_claude_code_diffs_have_true_line_numbers(read):
    patch = {"structuredPatch": [{"oldStart": 40, "newStart": 40, "lines": [" a", "-b", "+c"]}]}
    [trace] = read(
        lines(
            claude("assistant", [use("a", "Edit", file_path="/x.py", old_string="b", new_string="c")]),
            claude("user", [result("a", "Done")], toolUseResult=patch),
        )
    )

    assert calls(trace)[0].diff == "--- /x.py\n+++ /x.py\n@@ -40,2 +40,2 @@\n a\n-b\n+c\n"


def test_a_subagent_file_asks_for_the_main_session(read):
    with pytest.raises(TraceError, match="main session"):
        read(lines(claude("user", "Search the code", isSidechain=True)))


def test_codex_reads_exit_codes_from_the_header_only(read):
    [trace] = read(
        SAMPLES["codex"]
        + lines(
            codex("event_msg", type="user_message", message="# Open tabs\n\n## My request for Codex:\nShow the log"),
            codex(
                "response_item",
                type="function_call",
                name="shell",
                call_id="c",
                arguments='{"command": ["bash", "-lc", "cat log"]}',
            ),
            codex(
                "response_item", type="function_call_output", call_id="c", output="Exit code: 0\nOutput:\nExit code: 9"
            ),
        )
    )

    assert said(trace)[-1] == (Origin.HUMAN, "Show the log")
    assert [(call.subject, call.exit_code, call.seconds) for call in calls(trace)[1:]] == [
        ("pytest", 1, 1.5),
        ("cat log", 0, None),
    ]


def test_gemini_log_is_replayed(read):
    prompt, reply = GEMINI_MESSAGES
    [trace] = read(
        lines(
            GEMINI_HEADER,
            prompt,
            {**reply, "toolCalls": []},
            {"$set": {"lastUpdated": "now"}},
            reply,
            {"id": "3", "type": "user", "content": "Taken back"},
            {"id": "4", "type": "gemini", "content": "Gone too"},
            {"$rewindTo": "3"},
            {"id": "5", "type": "user", "content": "Removed"},
            {"$patch": {"removeIds": ["5"]}},
        )
    )
    [whole] = read(SAMPLES["gemini_cli"])

    assert [(step.text, step.tool) for step in trace.steps] == [(step.text, step.tool) for step in whole.steps]


def test_copilot_log_is_replayed(read):
    first, *rest = COPILOT_REQUEST["response"]
    log = lines(
        {"kind": 0, "v": {"requests": []}},
        {
            "kind": 2,
            "k": ["requests"],
            "v": [{**COPILOT_REQUEST, "modelId": "", "response": [first, {"value": "draft"}]}],
        },
        {"kind": 2, "k": ["requests", 0, "response"], "i": 1, "v": rest},
        {"kind": 1, "k": ["requests", 0, "modelId"], "v": "model-a"},
    )

    assert read(log) == read(SAMPLES["copilot_chat"])


def test_a_log_of_requests_is_one_conversation(read):
    ask, answer = {"role": "user", "content": "One"}, {"role": "assistant", "content": "Two"}
    again, last = {"role": "user", "content": "Three"}, {"role": "assistant", "content": "Four"}
    [trace] = read(
        lines(
            {"messages": [ask], "response": {"choices": [{"message": answer}]}},
            {"messages": [ask, answer, again], "response": {"choices": [{"message": last}]}},
        )
    )

    assert [step.text for step in trace.steps] == ["One", "Two", "Three", "Four"]


def test_images_become_placeholders(read):
    image = {"type": "image", "source": {"type": "base64", "data": "A" * 5000}}
    [trace] = read(
        document([{"role": "user", "content": [text(f"See data:image/png;base64,{'A' * 5000} and"), image]}])
    )

    assert trace.opening_prompt == "See [image] and\n[image]"


def test_aider_has_a_trace_for_each_launch_with_its_cost(read):
    assert [trace.usage for trace in read(SAMPLES["aider"] * 2)] == [Usage(2500, None, 40, 0.01)] * 2


def test_inspect_does_not_reveal_the_target(read):
    assert "hidden answer" not in repr(read(SAMPLES["inspect_ai"]))


def test_aider_history_with_trimmed_lines_is_read_with_a_warning(read):
    [trace] = read(SAMPLES["aider"].replace("  \n", "\n"))

    assert (trace.opening_prompt, trace.models) == (PROMPT, ["model-a"])
    assert "removed the spaces" in trace.warnings[0]


def test_a_copilot_change_that_cannot_be_applied_is_a_warning(read):
    [trace] = read(lines({"kind": 0, "v": {"requests": [COPILOT_REQUEST]}}, {"kind": 1, "k": []}))

    assert "could not be applied" in trace.warnings[0]


def test_codex_user_items_are_human_only_with_an_event_or_in_files_without_events(read):
    item = codex("response_item", type="message", role="user", content=[text("<new_context>x</new_context>")])

    assert said(read(SAMPLES["codex"] + lines(item))[0])[-1][0] is Origin.INJECTED
    assert said(read(lines(item))[0])[-1][0] is Origin.HUMAN
