"""A made-up session in each format: a person asks for a fix, and the agent edits app.py and runs a failing test."""

import json
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples" / "traces"
PROMPT = "Make add() add."
OLD, NEW = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
TIME = "2026-03-02T09:00:00Z"
EDIT = {"path": "app.py", "old_str": OLD, "new_str": NEW}
CHANGE = " def add(a, b):\n-    return a - b\n+    return a + b\n"
PATCH = f"*** Begin Patch\n*** Update File: app.py\n@@\n{CHANGE}*** End Patch"
DIFF = f"--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,2 @@\n{CHANGE}"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def document(value):
    return json.dumps(value, indent=1)


def text(words):
    return {"type": "text", "text": words}


def use(call_id, name, /, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(call_id, content, is_error=False):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error}


def claude(role, content, **fields):
    message = {"role": role, "content": content, **fields.pop("message", {})}
    return {"parentUuid": None, "sessionId": "s", "type": role, "timestamp": TIME, "message": message, **fields}


def codex(record_type, **payload):
    return {"timestamp": TIME, "type": record_type, "payload": payload}


def span(start, operation, attributes, status="OK"):
    attributes = {f"gen_ai.{key}": value for key, value in {"operation.name": operation, **attributes}.items()}
    return {
        "span_id": str(start),
        "start_time": 1772442000 + start,
        "status": {"code": status},
        "attributes": attributes,
    }


GEMINI_HEADER = {"sessionId": "s", "projectHash": "p"}
GEMINI_RESPONSE = {"output": "Output: 1 failed\nExit Code: 1\nProcess Group PGID: 7"}
GEMINI_MESSAGES = [
    {"id": "1", "type": "user", "timestamp": TIME, "content": [{"text": PROMPT}]},
    {
        "id": "2",
        "type": "gemini",
        "model": "model-a",
        "content": "On it.",
        "tokens": {"input": 9, "output": 2},
        "toolCalls": [
            {"id": "a", "name": "replace", "args": EDIT, "status": "success"},
            {
                "id": "b",
                "name": "run_shell_command",
                "args": {"command": "pytest"},
                "status": "success",
                "result": [{"functionResponse": {"response": GEMINI_RESPONSE}}],
            },
        ],
    },
]
OPENHANDS_EVENTS = [
    {"kind": "MessageEvent", "source": "user", "llm_message": {"content": [text(PROMPT)]}},
    {"kind": "ActionEvent", "source": "agent", "tool_name": "file_editor", "tool_call_id": "a", "action": EDIT},
    {
        "kind": "ActionEvent",
        "source": "agent",
        "tool_name": "terminal",
        "tool_call_id": "b",
        "action": {"command": "pytest"},
    },
    {
        "kind": "ObservationEvent",
        "source": "environment",
        "tool_call_id": "b",
        "observation": {"content": [text("1 failed")], "exit_code": 1},
    },
]
INSPECT_HEADER = {"eval": {"model": "model-a"}}
INSPECT_SAMPLE = {
    "id": 1,
    "epoch": 1,
    "target": "the hidden answer",
    "attachments": {"x": "1 failed"},
    "messages": [
        {"role": "user", "source": "input", "content": PROMPT},
        {
            "role": "assistant",
            "content": "",
            "tool_calls": [
                {"id": "a", "function": "text_editor", "arguments": EDIT},
                {"id": "b", "function": "bash", "arguments": {"cmd": "pytest"}},
            ],
        },
        {"role": "tool", "tool_call_id": "b", "content": "attachment://x", "error": {"type": "unknown"}},
    ],
}
COPILOT_REQUEST = {
    "requestId": "r",
    "modelId": "model-a",
    "message": {"text": PROMPT},
    "response": [
        {"value": "On it."},
        {"kind": "toolInvocationSerialized", "toolId": "copilot_applyPatch", "toolCallId": "a"},
        {
            "kind": "toolInvocationSerialized",
            "toolId": "run_in_terminal",
            "toolCallId": "b",
            "toolSpecificData": {"terminalCommandState": {"exitCode": 1}},
        },
    ],
    "result": {
        "metadata": {
            "toolCallRounds": [
                {
                    "toolCalls": [
                        {"id": "x", "name": "apply_patch", "arguments": json.dumps({"input": PATCH})},
                        {"id": "y", "name": "run_in_terminal", "arguments": '{"command": "pytest"}'},
                    ]
                }
            ],
            "toolCallResults": {
                "y": {"content": [{"value": {"node": {"children": [{"text": "1 "}, {"text": "failed"}]}}}]}
            },
        }
    },
}
ENVIRONMENT = text("<environment_details>\n# Current Mode\n<model>model-a</model>\n</environment_details>")
BLOCKS = f"<<<<<<< SEARCH\n:start_line:1\n-------\n{OLD}=======\n{NEW}>>>>>>> REPLACE"

SAMPLES = {
    "atif": (EXAMPLES / "atif.json").read_text(),
    "claude_code": (EXAMPLES / "claude-code.jsonl").read_text(),
    "codex": (EXAMPLES / "codex.jsonl").read_text(),
    "openai_messages": (EXAMPLES / "openai-messages.json").read_text(),
    "gemini_cli": document({**GEMINI_HEADER, "messages": GEMINI_MESSAGES}),
    "openhands": document(
        [
            {"id": 0, "source": "user", "action": "message", "args": {"content": PROMPT}},
            {"id": 1, "source": "agent", "action": "edit", "args": EDIT},
            {"id": 2, "source": "agent", "action": "run", "args": {"command": "pytest"}},
            {
                "id": 3,
                "source": "agent",
                "observation": "run",
                "cause": 2,
                "content": "1 failed",
                "extras": {"metadata": {"exit_code": 1}},
            },
        ]
    ),
    "swe_agent": document(
        {
            "history": [
                {"role": "user", "content": "A demonstration", "is_demo": True},
                {"role": "user", "content": PROMPT},
            ],
            "trajectory": [
                {"action": "open app.py", "observation": "[File: app.py]\n1:def add(a, b):\n2:    return a - b\n"},
                {"action": f"edit 1:2\n{NEW}end_of_edit", "state": '{"open_file": "app.py"}', "observation": ""},
                {"action": "pytest", "thought": "Now the tests.", "observation": "1 failed"},
            ],
        }
    ),
    "mini_swe_agent": document(
        {
            "trajectory_format": "mini-swe-agent-1",
            "messages": [
                {"role": "user", "content": PROMPT},
                {"role": "assistant", "content": "THOUGHT: test it\n\n```bash\npytest\n```"},
                {"role": "user", "content": "<returncode>1</returncode>\n<output>\n1 failed\n</output>"},
            ],
        }
    ),
    "cline": document(
        [
            {"role": "user", "content": [text(f"<task>\n{PROMPT}\n</task>"), ENVIRONMENT]},
            {
                "role": "assistant",
                "content": f"<apply_diff>\n<path>app.py</path>\n<diff>\n{BLOCKS}\n</diff>\n</apply_diff>",
            },
            {
                "role": "user",
                "content": [text("[apply_diff for 'app.py'] Result:"), text("It quotes <task>another task</task>")],
            },
            {
                "role": "assistant",
                "content": "<execute_command>\n<command>pytest</command>\n</execute_command> <read_file><path>cut",
            },
            {
                "role": "user",
                "content": [
                    text("[execute_command for 'pytest'] Result:"),
                    text("Command executed in terminal. Exit code: 1\nOutput:\n1 failed"),
                ],
            },
        ]
    ),
    "copilot_chat": document({"requests": [COPILOT_REQUEST]}),
    "opencode": document(
        {
            "info": {"id": "s"},
            "messages": [
                {"info": {"role": "user"}, "parts": [text(PROMPT), {**text("Context"), "synthetic": True}]},
                {
                    "info": {"role": "assistant", "modelID": "model-a", "tokens": {"input": 1, "cache": {"read": 4}}},
                    "parts": [
                        {
                            "type": "tool",
                            "tool": "apply_patch",
                            "state": {"status": "completed", "input": {"patchText": PATCH}},
                        },
                        {
                            "type": "tool",
                            "tool": "bash",
                            "state": {
                                "status": "completed",
                                "input": {"command": "pytest"},
                                "output": "1 failed",
                                "metadata": {"exit": 1},
                            },
                        },
                    ],
                },
            ],
        }
    ),
    "anthropic_messages": document(
        {
            "model": "model-a",
            "messages": [
                {"role": "user", "content": PROMPT},
                {
                    "role": "assistant",
                    "content": [use("a", "str_replace_editor", **EDIT), use("b", "bash", command="pytest")],
                },
                {
                    "role": "user",
                    "content": [
                        result("a", "Done"),
                        result("b", "1 failed", True),
                        text("<system-reminder>Hi</system-reminder>"),
                    ],
                },
            ],
        }
    ),
    "inspect_ai": document({**INSPECT_HEADER, "samples": [INSPECT_SAMPLE]}),
    "otel_genai": document(
        [
            span(
                2,
                "execute_tool",
                {"tool.name": "bash", "tool.call.arguments": '{"command": "pytest"}', "tool.call.result": "1 failed"},
                "ERROR",
            ),
            span(1, "execute_tool", {"tool.name": "edit", "tool.call.arguments": json.dumps(EDIT)}),
            span(
                0,
                "chat",
                {
                    "request.model": "model-a",
                    "input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": PROMPT}]}]),
                },
            ),
        ]
    ),
    "cursor_markdown": (
        "# Sums\n_Exported on 3/2/2026 at 09:00:00 GMT from Cursor (2.0.1)_\n\n"
        f"---\n\n**User**\n\n{PROMPT}\n\n---\n\n**Cursor**\n\nOne\n\n---\n\nTwo\n\n**User**\n\nis only a label here\n"
    ),
    "specstory": (
        "<!-- Generated by SpecStory, Markdown v2.1.0 -->\n\n"
        f"_**User (2026-03-02 09:00:00Z)**_\n\n{PROMPT}\n\n---\n\n_**Agent (model-a)**_\n\n"
        '<tool-use data-tool-name="search_replace"><details><summary>Tool use • Edit file: app.py</summary>\n\n'
        f"```diff\n@@ -1,2 +1,2 @@\n{CHANGE}```\n</details></tool-use>\n\n"
        '<tool-use data-tool-name="Bash"><details><summary>Tool use</summary>\n'
        "`pytest`\n\n```text\n1 failed\n```\n</details></tool-use>\n"
    ),
    "aider": (
        "# aider chat started at 2026-03-02 09:00:00\n\n> Main model: model-a with diff edit format  \n\n"
        f"#### /add app.py  \n> Added app.py  \n\n#### {PROMPT}  \n\n#### A heading by the model\nDone.\n\n"
        "> Tokens: 2.5k sent, 40 received. Cost: $0.01 message, $0.01 session.  \n"
    ),
}
