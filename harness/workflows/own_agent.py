"""The agent that an operator types on the command line, with the files that it names made readable."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from harness.sandbox import WORKSPACE, Agent, Mount
from harness.sandbox.agents import command_words, variables_named
from harness.sandbox.mounts import SYSTEM, data_folders, toolchains, with_base_python
from harness.workflows.definition import Workflow

OWN_PLACES = (*SYSTEM, "/dev", "/proc", "/sys", "/etc", "/jurybox", WORKSPACE)  # the sandbox has these of its own


def own_agent(
    command: str, workflow: Workflow, *, runs: Path, readable: Iterable[Path], network: bool, variables: Iterable[str]
) -> tuple[Agent, list[Path]]:
    """The agent, and the paths that it names but may not read."""
    words, named = [], [Path(os.path.abspath(path)) for path in readable]  # noqa: PTH100 (links must stay as typed)
    for place, word in enumerate(command_words(command)):
        option, _, value = word.partition("=") if word.startswith("--") and "=" in word else ("", "", word)
        if path := _path_named(value, workflow, is_program=place == 0):
            word = f"{option}={path}" if option else str(path)
            is_in_environment = path.parent.name == "bin" and (path.parents[1] / "pyvenv.cfg").is_file()
            named += with_base_python(path.parents[1]) if is_in_environment else [path]
        words.append(word)
    present = [*map(Path, OWN_PLACES), *toolchains()]
    secrets = [secret.resolve() for secret in (*workflow.secrets, runs, *data_folders())]
    refused = [path for path in named if _is_hidden(path.resolve(), workflow, secrets)]
    shared = [path for path in named if path not in refused and not any(map(path.is_relative_to, present))]
    mounts = [Mount(path, str(path)) for path in dict.fromkeys(shared) if not set(shared).intersection(path.parents)]
    return Agent(shlex.join(words), network, variables_named(variables), mounts), refused


def _path_named(word: str, workflow: Workflow, *, is_program: bool) -> Path | None:
    if not word or not os.path.exists(word):  # noqa: PTH110 (a long word is no error)
        return None
    path = Path(os.path.abspath(word))  # noqa: PTH100
    if word.startswith("/"):
        return path if len(path.parts) > 2 or path.is_file() else None
    # Any other word may mean something in the workspace, where the agent starts.
    outputs = [name for stage in workflow.stages for name in stage.outputs]
    in_workspace = not word.startswith("..") and (
        (workflow.starter / word).exists() or os.path.normpath(word) in outputs
    )
    return None if in_workspace or not path.is_file() or (is_program and "/" not in word) else path


def _is_hidden(path: Path, workflow: Workflow, secrets: list[Path]) -> bool:
    """A script may lie in the workflow's folder. Nothing else of that folder is given out."""
    return any(map(path.is_relative_to, secrets)) or (path.is_dir() and path.is_relative_to(workflow.folder))
