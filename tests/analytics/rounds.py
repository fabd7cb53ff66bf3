"""Small rounds with known scores, judged and closed through the real services."""

from datetime import timedelta

from django.utils import timezone

from core.outbox import run_due_jobs
from tasks.services import closing, rounds
from tests.factories import make_task, manager_of
from tests.qa.rounds import review


def level(place, is_anchor, key):
    return 4


def dropping(place, is_anchor, key):
    """The candidate is 3 points behind in tool use, and 2 for the first expert."""
    return 4 if is_anchor or key != "tool_use" else 1 + (place == 0)


def judge_round(round, experts, score=level, *, prompt=None, task=lambda place: {}, **more):
    """Each expert reviews one task. `score` takes the expert's place, whether it is the anchor, and a key."""
    anchors = set(round.pinned_arms.filter(is_anchor=True).values_list("arm", flat=True))
    for place, expert in enumerate(experts):
        made = make_task(round, **({"prompt": f"{prompt} {place}"} if prompt else {}) | task(place))
        review(made, expert, lambda run, key, place=place: score(place, run.arm_id in anchors, key), **more)


def close(round):
    round = closing.close_round(actor=manager_of(round.project), round_id=round.pk, unfinished="drop")
    run_due_jobs()
    return round


def closed_round(round, experts, score=level, **more):
    judge_round(round, experts, score, **more)
    return close(round)


def next_round(last, candidates=None):
    actor, pins = manager_of(last.project), list(last.pinned_arms.all())
    draft = rounds.create_round(
        actor=actor,
        study_id=last.study_id,
        candidates=candidates or [pin.arm for pin in pins if not pin.is_anchor],
        anchor=next((pin.arm for pin in pins if pin.is_anchor), None),
        deadline=timezone.now() + timedelta(days=7),
    )
    return rounds.open_round(actor=actor, round_id=draft.pk)
