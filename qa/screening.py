"""What each submitted judgment is checked for. The limits leave room for how honest experts work."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations

from qa.models import Flag
from scoring.models import Judgment, RunAnswer, Score
from tasks.models import SeatRole

# Reviewers skim, and never open most tool output. So the floor is about 50 times reading speed, and it stops rising.
SECONDS_FOR_EACH_RUN = 10
CHARACTERS_A_SECOND = 1000
HIGHEST_FLOOR = 120

RECENT = 20  # how many of the expert's judgments are looked at
STREAK = 8  # a flawless run earns straight fives, and so may several in a row
LONG_REASON = 60  # in letters and digits; shorter ones, such as "tests pass", recur honestly
CONTRADICTING_GAP = 1  # in mean score

Scores = dict[tuple[int, int], int]  # by run and dimension


def too_fast(judgment: Judgment) -> str | None:
    # An owner lived through the session, and need not read it again.
    if judgment.active_seconds is None or judgment.role == SeatRole.OWNER:
        return None
    lengths = [size or 0 for size in judgment.run_answers.values_list("run__trace__characters", flat=True)]
    floor = min(SECONDS_FOR_EACH_RUN * len(lengths) + sum(lengths) // CHARACTERS_A_SECOND, HIGHEST_FLOOR)
    if judgment.active_seconds >= floor:
        return None
    return f"It took {judgment.active_seconds} seconds for {sum(lengths):,} characters. Even skimming takes {floor}."


def same_score(history: Sequence[Scores]) -> str | None:
    """`history` starts with the newest judgment."""
    streak = [set(scores.values()) for scores in history[:STREAK] if len(scores) > 1]
    if len(streak) < STREAK or len(values := set.union(*streak)) > 1:
        return None
    return f"Every score in {STREAK} judgments in a row is {values.pop()}."


def _wording(reason: str) -> str:
    return re.sub(r"[\W_]+", "", reason.casefold())


def reused_reasons(history: Sequence[set[str]]) -> str | None:
    """`history` holds each judgment's reasons, newest first. A stock phrase beside fresh reasons is fine."""
    own, *earlier = [{_wording(reason) for reason in reasons} for reasons in history]
    uses = Counter(reason for reasons in earlier for reason in reasons)
    pasted = [reason for reason in own if len(reason) >= LONG_REASON and uses[reason] >= 2]
    if 2 * sum(map(len, pasted)) > sum(map(len, own)):
        return f"Most of its reasons stand, word for word, in {min(uses[reason] for reason in pasted)} other tasks."
    if own and (fewest := min(uses[reason] for reason in own)) >= STREAK:
        return f"Each of its reasons was also given in at least {fewest} of the {len(earlier)} tasks before it."
    return None


def contradiction(scores: Scores, ranks: dict[str, int]) -> str | None:
    """One dimension may outweigh all the others, so the preferred run must win on none."""
    for preferred, other in permutations(map(int, ranks), 2):
        if ranks[str(preferred)] >= ranks[str(other)]:
            continue
        shared = [dimension for run, dimension in scores if run == preferred and (other, dimension) in scores]
        gaps = [scores[other, dimension] - scores[preferred, dimension] for dimension in shared]
        if gaps and min(gaps) >= 0 and (gap := sum(gaps) / len(gaps)) >= CONTRADICTING_GAP:
            return f"The preferred run scores higher on no dimension, and {gap:.1f} points lower on average."
    return None


def screen(judgment: Judgment) -> dict[Flag.Kind, str]:
    """The evidence for each flag that a first revision deserves. It reads a fixed number of earlier judgments."""
    own = Judgment.objects.filter(expert=judgment.expert_id, task__project=judgment.task.project_id, revision=1)
    recent = list(own.filter(pk__lte=judgment.pk).order_by("-pk").values_list("pk", flat=True)[:RECENT])
    scores: dict[int, Scores] = defaultdict(dict)
    written = list(RunAnswer.objects.filter(judgment__in=recent).values_list("judgment", "reason"))
    rows = Score.objects.filter(judgment__in=recent, turn=None)
    for pk, run, dimension, value, reason in rows.values_list("judgment", "run", "dimension", "value", "reason"):
        written.append((pk, reason))
        if value is not None:
            scores[pk][run, dimension] = value
    reasons: dict[int, set[str]] = defaultdict(set)
    for pk, reason in written:
        if reason.strip():
            reasons[pk].add(reason)
    ranks = judgment.preferences.filter(dimension=None).values_list("ranks", flat=True).first()

    habits = {
        Flag.Kind.SAME_SCORE: same_score([scores[pk] for pk in recent]),
        Flag.Kind.REUSED_REASONS: reused_reasons([reasons[pk] for pk in recent]),
    }
    if any(habits.values()):  # a habit is one matter for a manager, however long it lasts
        for kind in Flag.objects.filter(judgment__in=recent).values_list("kind", flat=True):
            habits.pop(Flag.Kind(kind), None)
    found = habits | {
        Flag.Kind.TOO_FAST: too_fast(judgment),
        Flag.Kind.CONTRADICTION: contradiction(scores[judgment.pk], ranks or {}),
    }
    return {kind: evidence for kind, evidence in found.items() if evidence}
