"""Setting a workspace up, swapping a reference in, and saving it. What an agent left is never followed or run."""

import hashlib
import os
import shutil
import stat
import tarfile
from collections.abc import Iterator
from pathlib import Path

from harness.sandbox import trees
from harness.workflows.definition import LITTER, Stage, Workflow

MOST_SAVED_BYTES = 1_000_000_000
MOST_SAVED_FILES = 200_000
LONGEST_PATH = 1000
DEEPEST = 100


class TooLargeToSave(Exception):
    pass


def lay_out_starter(workflow: Workflow, workspace: Path) -> None:
    workspace.mkdir()
    if workflow.starter.is_dir():
        shutil.copytree(workflow.starter, workspace, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    for path, _ in _walk(workspace):
        path.chmod(path.stat().st_mode | stat.S_IWUSR)  # the workflow's own folder may be read-only


def swap_in_reference(workflow: Workflow, stage: Stage, workspace: Path) -> None:
    for name in stage.outputs:
        trees.copy_path(workflow.folder / stage.reference, workspace, name)
        for path, mode in _walk(workspace / name):
            if not stat.S_ISLNK(mode):
                path.chmod(mode | stat.S_IWUSR)
                path.touch()  # or a build tool would keep what it made from the faulty output


def output_files(stage: Stage, workspace: Path) -> dict[str, Path]:
    """The plain files among the stage's outputs, by their path in the workspace."""
    tops = [workspace / name for name in stage.outputs]
    reached = [top for top in tops if os.path.realpath(top) == str(workspace.resolve() / top.relative_to(workspace))]
    files = (path for top in reached if os.path.lexists(top) for path, mode in _walk(top) if stat.S_ISREG(mode))
    named = {path.relative_to(workspace): path for path in files}
    return {str(name): path for name, path in named.items() if not LITTER.intersection(name.parts)}


def fingerprint(stage: Stage, workspace: Path) -> dict[str, str]:
    prints = {}
    for name, path in output_files(stage, workspace).items():
        with path.open("rb") as file:
            prints[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return prints


def save(folder: Path, archive: Path) -> None:
    entries, size = [], 0
    for path, mode in _walk(folder):
        entries.append(path)
        size += path.lstat().st_size if stat.S_ISREG(mode) else 0
        if len(entries) > MOST_SAVED_FILES or size > MOST_SAVED_BYTES:
            raise TooLargeToSave(f"over {MOST_SAVED_FILES:,} files or {MOST_SAVED_BYTES // 10**6:,} MB")
    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        for path in entries[1:]:
            tar.add(path, str(path.relative_to(folder)), recursive=False)


def restore(archive: Path, folder: Path) -> None:
    """Only for what `save` wrote: no member of that lies behind a link, and its links must come back as they were."""
    folder.mkdir()
    with tarfile.open(archive) as tar:
        tar.extraction_filter = lambda member, _: member
        tar.extractall(folder)


def _walk(top: Path) -> Iterator[tuple[Path, int]]:
    waiting = [top]
    while waiting:
        path = waiting.pop()
        if len(bytes(path)) > LONGEST_PATH or len(path.parts) > DEEPEST:
            raise TooLargeToSave("nested too deeply")
        mode = path.lstat().st_mode
        yield path, mode
        if stat.S_ISDIR(mode):
            waiting += sorted(path.iterdir(), reverse=True)
