"""Stage 1, for a task that agents worked on: which session, if any, the accepted change came from."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.curation.stages import Cause, Rejection


@dataclass(frozen=True)
class Session:
    arm_id: int
    edits: str  # as unified diffs
    prompts: int  # that a person typed before the last edit


def author_of(diff: str, sessions: Sequence[Session]) -> int | None:
    """The arm that wrote at least half of the added lines. None if a person did, or two arms equally."""
    added = _added_lines(diff)
    written = [(added & _added_lines(session.edits), session) for session in sessions]
    if not added or not written:
        return None
    authors = [(lines, session) for lines, session in written if 2 * len(lines) >= len(added)]
    if not authors:
        if 2 * len(set().union(*(lines for lines, _ in written))) >= len(added):
            raise Rejection(Cause.SEVERAL_SESSIONS, "The change was put together from the edits of several sessions.")
        return None
    most, author = max(authors, key=lambda each: (len(each[0]), -each[1].prompts))
    if author.prompts > 1:
        reason = f"The change took {author.prompts} prompts, so the first alone does not describe it."
        raise Rejection(Cause.SEVERAL_PROMPTS, reason)
    return author.arm_id if sum(len(lines) == len(most) for lines, _ in authors) == 1 else None


def _added_lines(diff: str) -> set[str]:
    lines = (line[1:].strip() for line in diff.splitlines() if line.startswith("+") and not line.startswith("+++ "))
    return {line for line in lines if any(map(str.isalnum, line))}
