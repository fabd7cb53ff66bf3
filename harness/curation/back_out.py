"""Stage 4: reverse the change on the current code."""

import os
import re
from collections import Counter
from pathlib import Path

from core.errors import RuleError
from harness.curation.changes import VERSION, Change, FileChange, text_of
from harness.curation.git import Clone
from harness.curation.paths import Kind, is_prose, kind_of
from harness.curation.stages import Cause, Rejection, some
from harness.sandbox import trees

_CONFLICT_START = re.compile(rb"^<{7} ", re.M)
_ONE_LINE_CONFLICT = re.compile(rb"^<{7} .*\n(.*\n)={7}\r?\n(.*\n)>{7} .*\n", re.M)


def back_out(clone: Clone, change: Change, revision: str) -> str:
    """The tree of `revision` without the change. Only a conflict in code rejects it."""
    clone.git("checkout", "--quiet", "--force", "--detach", revision)
    result = clone.attempt("revert", "--no-commit", "--mainline=1", change.commit)
    conflicts = clone.paths("diff", "--name-only", "--diff-filter=U")
    if not result.ok and not conflicts:
        raise RuleError(f"git could not reverse the change. {result.tail(300)}")
    files = {file.path: file for file in change.files}
    in_code = [path for path in conflicts if (files[path].kind if path in files else kind_of(path)) is Kind.CODE]
    if unsettled := [path for path in in_code if not _keep_current_version(clone.folder, path)]:
        raise Rejection(Cause.CONFLICT, f"Backing the change out conflicts with later changes to {some(unsettled)}.")

    # No prompt asks for a new version number, so the task keeps the current one.
    others = {*conflicts, *(file.path for file in change.files if file.only_bumps_a_version)}.difference(in_code)
    for path in others:
        current = clone.attempt("cat-file", "blob", f"{revision}:{path}")
        content = _without_the_change(path, current.stdout, files.get(path)) if current.ok else None
        if content is None:
            trees.remove(clone.folder, path)
        else:
            _rewrite(clone.folder, path, content)
    if settled := [*in_code, *others]:
        clone.git("update-index", "--add", "--remove", "-z", "--stdin", stdin=os.fsencode("\0".join(settled) + "\0"))
    return clone.text("write-tree")


def _keep_current_version(folder: Path, path: str) -> bool:
    """Settle the file's conflicts if they are over nothing but its version number."""
    content = trees.read_file(folder, path) or b""
    sides = [text_of(side).strip() for conflict in _ONE_LINE_CONFLICT.findall(content) for side in conflict]
    if not sides or len(sides) != 2 * len(_CONFLICT_START.findall(content)) or not all(map(VERSION.fullmatch, sides)):
        return False
    _rewrite(folder, path, _ONE_LINE_CONFLICT.sub(rb"\1", content))
    return True


def _rewrite(folder: Path, path: str, content: bytes) -> None:
    is_program = trees.read_file(folder, path) is not None and os.access(folder / path, os.X_OK)
    trees.write_file(folder, path, content, executable=is_program)


def _without_the_change(path: str, current: bytes, change: FileChange | None) -> bytes | None:
    if kind_of(path) is Kind.TEST:  # grading puts the current one back
        return change.old if change else None
    if not change or not is_prose(path):
        return current
    # A changelog's entry would tell the agent what to do.
    added, kept = Counter(change.added_lines), []
    for line in current.splitlines(keepends=True):
        added[text_of(line).strip()] -= 1
        if added[text_of(line).strip()] < 0:
            kept.append(line)
    return b"".join(kept)
