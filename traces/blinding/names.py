"""The words that give a model, a vendor or a harness away. In a name, a space stands for any separator or none."""

import re
from collections.abc import Iterable


def _listed(names: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in names.split(","))


# No ordinary word contains one of these, so they are masked inside longer words too.
UNMISTAKABLE = _listed(
    """claude, anthropic, openai, chatgpt, gemini, copilot, deepseek, openhands, opendevin, openrouter, litellm,
    specstory, anysphere, codeium, qwen, chatglm, zhipu, doubao, hunyuan, codestral, devstral, voxtral, mixtral"""
)
WHOLE_WORDS = _listed(
    """gpt, codex, sonnet, opus, haiku, kimi, moonshot, minimax m, glm, grok, xai, x.ai, z.ai, mistral, mistralai,
    magistral, llama, meta llama, codellama, ollama, codex cli, gemma, nemotron, deepmind, google ai,
    vertex ai, azureai, amazon q,
    amazon nova, aws bedrock, amazon bedrock, o1 mini, o1 preview, o1 pro, o3 mini, o3 pro, o4 mini, aider, cline,
    roo code, roo cline, kilo code, opencode, swe agent, mini swe agent, swe rex, windsurf, devin, kiro, trae, qoder,
    codebuddy, github copilot, google gemini, 通义千问, 通义灵码, 深度求索, 智谱, 豆包, 文心一言, 月之暗面,
    antigravity, all-hands.dev, all-hands-ai, inspect_ai, terminus 2, saoudrizwan, rooveterinaryinc,
    cursor agent, cursor ide, cursor cli, cursor ai, cursor.com, cursor.sh, continue.dev, ampcode, augment code,
    agents.md, agent.md, agents.override.md, .cursorrules, .cursorignore, .clinerules, .clineignore, .roorules,
    .roomodes, .rooignore, .windsurfrules, .goosehints, .aiderignore"""
)
# Also everyday words or code. They count only as a product's name in a sentence, as its folder or as a branch prefix.
EVERYDAY_WORDS = _listed(
    "cursor, continue, roo, goose, amp, cascade, composer, fable, droid, junie, jules, augment, zed, crush, minimax"
)
# A harness's own tools and tags, spelled exactly.
HARNESS_WORDS = _listed(
    """TodoWrite, TodoRead, todowrite, todoread, MultiEdit, NotebookEdit, WebFetch, WebSearch, webfetch, BashOutput,
    KillShell, ExitPlanMode, EnterPlanMode, AskUserQuestion, TaskCreate, TaskUpdate, TaskOutput, ToolSearch,
    apply_patch, exec_command, shell_command, write_stdin, update_plan, multi_tool_use, run_shell_command,
    read_many_files, search_file_content, google_web_search, write_todos, execute_bash, execute_ipython_cell,
    str_replace_editor, str_replace_based_edit_tool, task_tracker, attempt_completion, ask_followup_question,
    replace_in_file, write_to_file, apply_diff, update_todo_list, plan_mode_respond, list_code_definition_names,
    run_in_terminal, replace_string_in_file, multi_replace_string_in_file, insert_edit_into_file, manage_todo_list,
    run_terminal_cmd, codebase_search, todo_write, tool_use_error, retrieval_status,
    persisted-output, user_query,
    COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT, MINI_SWE_AGENT_FINAL_OUTPUT"""
)
# What follows a name and narrows it down.
VARIANT_WORDS = _listed(
    """code, coder, cli, chat, pro, flash, lite, mini, nano, max, turbo, preview, instruct, thinking, reasoner, latest,
    fast, spark, high, medium, low, small, large, oss, exp, fable, maverick, scout, instructions, local, ai"""
)
_SAYS_NOTHING = frozenset(_listed("auto, default, agent, model, unknown, none, other, custom, chat, code, cli, test"))


def identifying_names(models: Iterable[str], harness: str | None = None) -> list[str]:
    """The given names, and the shorter forms that people use: without the provider, the date or the size."""
    names = set()
    for name in (*models, harness or ""):
        bare = re.sub(r"^(?:[a-z]+\.){1,2}(?=[a-z]{3})", "", name.strip().rpartition("/")[2])
        undated = re.sub(r"[-@_](?:20\d\d-?\d\d-?\d\d|latest|preview).*|:.*", "", bare)
        family = re.match(r"([A-Za-z]{4,})[-_ ]?v?\d", bare)
        names |= {name.strip(), bare, undated, family[1] if family else ""}
    return sorted(name for name in names if is_telling(name))


def is_telling(name: str) -> bool:
    return len(name) > 1 and name.lower() not in _SAYS_NOTHING and any(map(str.isalpha, name))
