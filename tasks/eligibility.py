"""Whether an expert may take a seat and, if not, why. `services.claims` asks the same questions in one query."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from compliance.access import current_nda_signatures, effective_grants
from compliance.models import Role
from core.errors import RuleError
from experts.models import LEVELS, Expert, Stack, Tier
from tasks.models import Assignment, Round, Task, Workload


@dataclass(frozen=True)
class Standing:
    """One pool member in one round. Each reason completes a sentence that starts with their name."""

    expert: Expert
    barred: str | None  # why they may not work in the round at all
    tiers: dict[int, int]  # by stack id
    held: int  # in any round
    seats_left: int
    quota: int | None = None
    seats_taken: int = 0

    def unqualified(self, stack: Stack, tier: int) -> str | None:
        if self.barred:
            return self.barred
        if self.tiers.get(stack.pk, 0) < tier:
            return f"is below tier {tier} in {stack}"
        return None

    def obstacle(self, stack: Stack, tier: int) -> str | None:
        """What stops them from taking such a seat until a manager acts or they come back."""
        if reason := self.unqualified(stack, tier):
            return reason
        if self.expert.is_away:
            return "is away"
        if self.seats_left <= 0:
            return "has reached the quota or share for this round"
        return None

    @property
    def at_capacity(self) -> bool:
        return self.held >= self.expert.capacity


def waived_tiers() -> dict[int, int]:
    """A shadow test's team works on its own code, so each member may take any of its seats."""
    return dict.fromkeys(Stack.objects.values_list("pk", flat=True), max(LEVELS))


def standings(round: Round, expert: Expert | None = None) -> list[Standing]:
    """The standing of the whole pool, or of one member, in a fixed number of queries."""
    members = round.study.pool.select_related("expert__user").order_by("expert__user__name")
    if expert:
        members = members.filter(expert=expert)
    experts, users, project = members.values("expert"), members.values("expert__user"), round.project
    in_force = effective_grants().filter(pk=OuterRef("pk"))
    live = project.grants.live().filter(role=Role.EXPERT, user__in=users, user__is_active=True)
    granted = dict(live.values_list("user", Exists(in_force)))  # and whether it is in force
    signed = set(current_nda_signatures().filter(nda__project=project, user__in=users).values_list("user", flat=True))
    conflicted = set(Expert.objects.filter(pk__in=experts, conflicts=project.client_id).values_list("pk", flat=True))
    taken = dict(Workload.objects.filter(round=round, expert__in=experts).values_list("expert", "seats"))
    holding = Assignment.objects.filter(
        expert__in=experts, status=Assignment.Status.HELD, task__project__is_builtin=False
    )
    held = Counter(holding.values_list("expert", flat=True))
    tiers: dict[int, dict[int, int]] = defaultdict(dict)
    for tier in Tier.objects.current().filter(expert__in=experts).defer("reason"):
        tiers[tier.expert_id][tier.stack_id] = tier.level
    waived = waived_tiers() if round.study.is_shadow_test else {}

    def barred(expert: Expert) -> str | None:
        reasons = [
            (expert.status not in Expert.WORKING, f"is not working (status: {expert.get_status_display().lower()})"),
            (expert.user_id not in granted, "has no grant on the project"),
            (expert.clearance < project.sensitivity, "lacks the clearance for the project"),
            (not granted.get(expert.user_id), "has not set up two-factor sign-in"),
            (expert.pk in conflicted, "has declared a conflict with the client"),
            (expert.user_id not in signed, "has not signed the project's current NDA"),
        ]
        return next((reason for applies, reason in reasons if applies), None)

    return [
        Standing(
            expert=member.expert,
            barred=barred(member.expert),
            tiers=waived or tiers[member.expert_id],
            held=held[member.expert_id],
            quota=member.quota,
            seats_taken=taken.get(member.expert_id, 0),
            seats_left=min(round.seat_cap, round.seat_cap if member.quota is None else member.quota)
            - taken.get(member.expert_id, 0),
        )
        for member in members
    ]


def standing_of(round: Round, expert: Expert) -> Standing:
    outsider = Standing(expert, "is not in the study's pool", {}, 0, 0)
    return next(iter(standings(round, expert)), outsider)


def require_eligible(expert: Expert, task: Task, tier: int) -> int:
    """Refuse unless the expert may take a seat of this tier on the task now. Return their tier in its stack."""
    standing = standing_of(task.round, expert)
    reason = standing.obstacle(task.stack, tier)
    if reason is None and standing.at_capacity:
        reason = f"already holds {standing.held} assignments, which is their capacity"
    if reason:
        raise RuleError(f"{expert} {reason}.", code="not_eligible")
    return standing.tiers[task.stack_id]


def uninvolved_tiers(task: Task) -> list[int]:
    """The tiers of those who could take another seat on the task, highest first."""
    its_gold = task.copies.filter(purpose=Task.Purpose.GOLD).values_list("pk", flat=True)
    involved = set(Assignment.objects.filter(task__in=[task.pk, *its_gold]).values_list("expert", flat=True))
    able = [
        s for s in standings(task.round) if s.expert.pk not in involved and not s.obstacle(task.stack, task.difficulty)
    ]
    return sorted((standing.tiers[task.stack_id] for standing in able), reverse=True)
