"""Opens the further reviews that a check asks for."""

import random
from collections import Counter

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from qa.gate import state
from qa.gate.results import current_result, lock_result
from qa.verdicts.settling import UNFINISHED
from qa.verdicts.waiting import tiers_at_hand
from scoring.models import Judgment
from tasks.models import Round, Seat, SeatRole, Task
from tasks.services import seats
from tasks.services.rounds import reopen_round


def waiting_seats(round: Round) -> QuerySet[Seat]:
    return Seat.objects.filter(task__round=round, reason=Seat.Reason.GATE, state__in=UNFINISHED)


@transaction.atomic
def open_more_seats(*, actor: User, result_id: int, check_key: str) -> list[Seat]:
    """Add one reviewer to each of enough settled tasks, reopening the round if it is closed.

    The tasks stay settled meanwhile, so a seat that nobody takes costs the round nothing.
    """
    result = lock_result(actor, result_id)
    round = result.round
    current_result(round)
    asked = next((check["more_seats"] for check in result.blocking_checks() if check["key"] == check_key), 0)
    if not asked:
        raise RuleError("This check does not ask for more seats.")
    if (wanted := asked - waiting_seats(round).count()) <= 0:
        raise RuleError("Those seats are open already. Run the gate again when they are filled.", code="conflict")
    if round.status == Round.Status.CLOSED:
        round = reopen_round(actor=actor, round_id=round.pk, reason="The gate needs more judgments.")
    chances = _draw(round, _candidates(round, check_key), wanted)
    if not chances:
        raise RuleError("No settled task has an uninvolved expert at hand. Add experts to the pool, or raise quotas.")

    lane_of, tasks = seats.lane_finder(), Task.objects.light().in_bulk(chances)
    opened = Seat.objects.bulk_create(
        Seat(
            task=task,
            role=SeatRole.REVIEWER,
            reason=Seat.Reason.GATE,
            probability=chances[task.pk],
            lane=lane_of(task, SeatRole.REVIEWER),
            position=position,
        )
        for position, task in enumerate(tasks.values(), seats.fresh_position())
    )
    audit.record("gate.seats_opened", actor=actor, target=round, result=result.pk, check=check_key, seats=len(opened))
    return opened


def _candidates(round: Round, check_key: str) -> QuerySet[Task]:
    tasks = round.tasks.filter(purpose=Task.Purpose.WORK, station=Task.Station.SETTLED)
    tasks = tasks.exclude(Exists(Seat.objects.filter(task=OuterRef("pk"), state__in=UNFINISHED)))
    judged = Judgment.objects.counted().filter(task=OuterRef("pk"))
    if check_key == "generosity":
        return tasks.filter(Exists(judged.filter(role=SeatRole.OWNER)))
    if check_key == "expert_share":  # where the busiest expert has been, they cannot take the seat
        return tasks.filter(Exists(judged.filter(expert=state.judgments_by_expert(round).most_common(1)[0][0])))
    return tasks


def _draw(round: Round, tasks: QuerySet[Task], wanted: int) -> dict[int, float]:
    """Tasks with their chance of having been drawn: the least judged first, and at random among equals."""
    at_hand = tiers_at_hand(round, tasks)
    independent = Judgment.objects.independent().filter(task__in=tasks)
    judgments = Counter(dict(independent.values_list("task").annotate(Count("pk"))))
    first_chance = dict(tasks.order_by("pk").values_list("pk", "review_probability"))
    drawn: dict[int, float] = {}
    for size in sorted(set(judgments.values())):
        equals = [pk for pk in first_chance if judgments[pk] == size and at_hand.get(pk)]
        taken = random.sample(equals, min(wanted - len(drawn), len(equals)))
        for pk in taken:
            # A task that the first draw passed over has now had two chances.
            earlier = chance if size == 1 and (chance := first_chance[pk] or 0) < 1 else 0
            drawn[pk] = earlier + (1 - earlier) * len(taken) / len(equals)
    return drawn
