"""What each submitted judgment is checked for. The limits leave room for how honest experts work."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import Any

from django.db.models import QuerySet

from core.prepared import prepared
from qa.models import Flag
from scoring.models import Judgment, Preference, RunAnswer, Score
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


@prepared
def _trace_lengths(judgment: Judgment) -> QuerySet[RunAnswer, int | None]:
    return RunAnswer.objects.filter(judgment=judgment).values_list("run__trace__characters", flat=True)


@prepared
def _recent(expert_id: int, project_id: int, last_id: int) -> QuerySet[Judgment, int]:
    own = Judgment.objects.filter(expert=expert_id, task__project=project_id, revision=1, pk__lte=last_id)
    return own.order_by("-pk").values_list("pk", flat=True)[:RECENT]


@prepared
def _run_reasons(judgment_ids: list[int]) -> QuerySet[RunAnswer, Any]:
    return RunAnswer.objects.filter(judgment__among=judgment_ids).values_list("judgment", "reason")


@prepared
def _run_scores(judgment_ids: list[int]) -> QuerySet[Score, Any]:
    scores = Score.objects.filter(judgment__among=judgment_ids, turn=None)
    return scores.values_list("judgment", "run", "dimension", "value", "reason")


@prepared
def _overall_ranks(judgment: Judgment) -> QuerySet[Preference, Any]:
    return Preference.objects.filter(judgment=judgment, dimension=None).values_list("ranks", flat=True)


def too_fast(judgment: Judgment) -> str | None:
    # An owner lived through the session, and need not read it again.
    if judgment.active_seconds is None or judgment.role == SeatRole.OWNER:
        return None
    lengths = [size or 0 for size in _trace_lengths(judgment)]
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
    recent = list(_recent(judgment.expert_id, judgment.task.project_id, judgment.pk))
    scores: dict[int, Scores] = defaultdict(dict)
    written = list(_run_reasons(recent))
    for pk, run, dimension, value, reason in _run_scores(recent):
        written.append((pk, reason))
        if value is not None:
            scores[pk][run, dimension] = value
    reasons: dict[int, set[str]] = defaultdict(set)
    for pk, reason in written:
        if reason.strip():
            reasons[pk].add(reason)
    ranks = _overall_ranks.first(judgment)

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
