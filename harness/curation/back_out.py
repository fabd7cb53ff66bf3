"""Stage 4: reverse the change on the current code."""

import os
from collections import Counter

from core.errors import RuleError
from harness.curation.changes import Change, FileChange, text_of
from harness.curation.git import Clone
from harness.curation.paths import Kind, is_prose, kind_of
from harness.curation.stages import Cause, Rejection, some
from harness.sandbox import trees


def back_out(clone: Clone, change: Change, revision: str) -> str:
    """The tree of `revision` without the change. Only a conflict in code rejects it."""
    clone.git("checkout", "--quiet", "--force", "--detach", revision)
    result = clone.attempt("revert", "--no-commit", "--mainline=1", change.commit)
    conflicts = clone.paths("diff", "--name-only", "--diff-filter=U")
    if not result.ok and not conflicts:
        raise RuleError(f"git could not reverse the change. {result.tail(300)}")
    files = {file.path: file for file in change.files}
    if in_code := [path for path in conflicts if (files[path].kind if path in files else kind_of(path)) is Kind.CODE]:
        reason = f"Backing the change out conflicts with later changes to {some(in_code)}."
        raise Rejection(Cause.CONFLICT, reason)

    # No prompt asks for a new version number, so the task keeps the current one.
    settled = sorted({*conflicts, *(file.path for file in change.files if file.only_bumps_a_version)})
    for path in settled:
        current = clone.attempt("cat-file", "blob", f"{revision}:{path}")
        content = _without_the_change(path, current.stdout, files.get(path)) if current.ok else None
        if content is None:
            trees.remove(clone.folder, path)
        else:
            trees.write_file(clone.folder, path, content)
    if settled:
        clone.git("update-index", "--add", "--remove", "-z", "--stdin", stdin=os.fsencode("\0".join(settled) + "\0"))
    return clone.text("write-tree")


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
