"""An agent is a command template: a prompt goes in, the workspace is edited, and a trace file may come out."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.errors import RuleError
from harness.sandbox import trees
from harness.sandbox.limits import Limits
from harness.sandbox.mounts import WORKSPACE, Mount
from harness.sandbox.running import Result, Sandbox

PROMPT_FILE, TRACE_FILE = "/jurybox/in/prompt.txt", "/jurybox/out/trace.json"
PLACES = {"{prompt_file}": PROMPT_FILE, "{trace}": TRACE_FILE, "{workspace}": WORKSPACE}
MOST_ARGUMENT_BYTES = 128_000  # Linux allows one argument 128 KiB
MOST_TRACE_BYTES = 200_000_000
SHORTEST_SECRET = 12
SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "fish"}
SHELL_OPERATORS = {"|", "||", "&&", ";", "&", "<", ">", ">>", "2>", "2>&1"}
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Agent:
    """`command` may hold {prompt}, {prompt_file}, {trace} and {workspace}. The prompt is on standard input too."""

    command: str
    network: bool = False
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    mounts: Sequence[Mount] = ()

    def __post_init__(self) -> None:
        command_words(self.command)

    def without_secrets(self, content: bytes) -> bytes:
        """Agents print their environment, and what they print is stored."""
        for name, value in self.variables.items():
            if len(value) >= SHORTEST_SECRET:
                for spelling in (value, json.dumps(value)[1:-1]):
                    content = content.replace(os.fsencode(spelling), f"[{name}]".encode())
        return content


@dataclass(frozen=True)
class AgentRun:
    result: Result
    trace: bytes | None  # the file that it wrote at {trace}


def run_agent(
    agent: Agent,
    prompt: str,
    *,
    workspace: Path,
    limits: Limits | None = None,
    hidden: Sequence[Path] = (),
    mounts: Sequence[Mount] = (),
    variables: Mapping[str, str] | None = None,
) -> AgentRun:
    """`hidden` names the tests and references. `mounts` and `variables` come on top of the agent's own."""
    text = prompt.replace("\0", "").encode(errors="replace")
    words = [_filled(word, text) for word in command_words(agent.command)]
    with trees.scratch() as folder:
        trees.write_file(folder, "in/prompt.txt", text)
        (folder / "out").mkdir()
        exchange = [Mount(folder / "in", "/jurybox/in"), Mount(folder / "out", "/jurybox/out", writable=True)]
        sandbox = Sandbox(
            limits=limits or Limits(),
            network=agent.network,
            variables={**agent.variables, **(variables or {})},
            mounts=[*agent.mounts, *mounts, *exchange],
            hidden=hidden,
        )
        result = sandbox.run(words, workspace=workspace, stdin=text)
        trace = trees.read_file(folder, "out/trace.json", most_bytes=MOST_TRACE_BYTES)
    result = replace(result, stdout=agent.without_secrets(result.stdout), stderr=agent.without_secrets(result.stderr))
    return AgentRun(result, agent.without_secrets(trace) if trace else None)


def command_words(command: str) -> list[str]:
    """Split a template as a shell would, and refuse one that would make code of the prompt."""
    try:
        words = shlex.split(re.sub(r"\\\r?\n", " ", command))
    except ValueError as error:
        raise RuleError(f"The agent's command cannot be read. {error}.") from None
    if not words or "\0" in command or "{prompt}" in words[0]:
        raise RuleError("The agent's command must begin with a program.")
    if operators := SHELL_OPERATORS.intersection(words):
        raise RuleError(f"No shell reads the agent's command, so {min(operators)} does nothing. Use sh -c '...'.")
    for place, word in enumerate(words):
        if "{prompt}" not in word:
            continue
        in_shell = any(Path(earlier).name in SHELLS for earlier in words[:place])
        is_script = in_shell and re.fullmatch(r"-[a-z]*c[a-z]*", words[place - 1])
        if is_script or not re.fullmatch(r"(--?[\w-]+=)?\{prompt\}", word):
            raise RuleError(
                "{prompt} must be an argument of its own, so that it stays data. "
                "In a script, read {prompt_file} or standard input."
            )
    return words


def _filled(word: str, prompt: bytes) -> str:
    for place, path in PLACES.items():
        word = word.replace(place, path)
    if "{prompt}" in word and len(prompt) > MOST_ARGUMENT_BYTES:
        raise RuleError("The prompt is too long for an argument. Use {prompt_file} in the agent's command.")
    return word.replace("{prompt}", os.fsdecode(prompt))


def variables_named(names: Iterable[str]) -> dict[str, str]:
    """Their values in this process. Jurybox's own settings are never given out."""
    for name in (names := list(names)):
        check_variable_name(name)
        if name not in os.environ:
            raise RuleError(f"The variable {name} is not set where the agent runs.")
    return {name: os.environ[name] for name in names}


def check_variable_name(name: str) -> None:
    if not VARIABLE_NAME.fullmatch(name):
        raise RuleError("Give the names of variables, without their values.")
    if name.upper().startswith("JURYBOX_"):
        raise RuleError(f"{name} is one of Jurybox's own settings, which no agent gets.")


def files_named_in(command: str) -> list[Mount]:
    """The files that a command names by absolute path, such as its script. Only for one that the operator types."""
    paths = {Path(word) for word in command_words(command) if word.startswith("/")}
    system = ("/dev", "/proc", "/usr", "/bin", WORKSPACE)
    return [
        Mount(path, str(path))
        for path in sorted(paths)
        if os.path.isfile(path) and not any(map(path.is_relative_to, system))  # noqa: PTH113 (a long word is no error)
    ]
