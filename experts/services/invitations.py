"""Inviting experts. Rows are written in bulk, since SQLite makes every other writer wait for a whole roster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.urls import reverse

from compliance import accounts, audit
from compliance.access import require_manager
from compliance.models import User
from core import mail
from core.errors import RuleError
from core.validation import refuse_field, require_valid_fields
from experts.models import Expert, Move, Stack, Tier
from experts.services.profiles import PROFILE_FIELDS
from experts.services.tiers import usual_expiry

FIRST_REASONS: dict[str, str] = {
    Expert.Status.SCREENING: "Invited.",
    Expert.Status.EXAM: "Invited. Screening was waived.",
    Expert.Status.NDA: "Invited. Screening and the exam were waived.",
}


@dataclass(frozen=True)
class Invitee:
    email: str
    name: str = ""
    time_zone: str = "UTC"
    stacks: Sequence[Stack] = ()
    tier: int | None = None  # in each of those stacks
    profile: Mapping[str, Any] = field(default_factory=dict)  # may also hold the clearance


def _unsaved_expert(actor: User, invitee: Invitee, user: User, status: str) -> Expert:
    if unknown := invitee.profile.keys() - {*PROFILE_FIELDS, "clearance"}:
        raise TypeError(f"An invitation cannot set {sorted(unknown)}")
    if user == actor and (invitee.tier or "clearance" in invitee.profile or status != Expert.Status.SCREENING):
        raise RuleError(f"{actor.email} is you, and nobody decides their own status, tier or clearance.")
    expert = Expert(user=user, status=status, **invitee.profile)
    require_valid_fields(expert)
    return expert


def _add_tiers(actor: User, invited: Sequence[tuple[Invitee, Expert]]) -> None:
    shared = {"reason": "Set at invitation.", "set_by": actor, "expires_at": usual_expiry()}
    tiers = [Tier(expert=e, stack=stack, level=i.tier, **shared) for i, e in invited if i.tier for stack in i.stacks]
    for tier in Tier.objects.bulk_create(tiers):
        audit.record("tier.set", actor=actor, target=tier.expert, stack=tier.stack_id, level=tier.level)


@transaction.atomic
def invite_experts(*, actor: User, invitees: Sequence[Invitee], status: str = Expert.Status.SCREENING) -> list[Expert]:
    """Invite all or none, and return the new experts. Anyone who is already one stays as they are."""
    require_manager(actor)
    if status not in FIRST_REASONS:
        raise refuse_field("status", "An invited expert starts at screening, the exam or the NDA.")
    new = {invitee.email.strip().lower(): invitee for invitee in invitees}
    for email in Expert.objects.filter(user__email__in=list(new)).values_list("user__email", flat=True):
        del new[email]
    people = [User(email=email, name=invitee.name, time_zone=invitee.time_zone) for email, invitee in new.items()]
    users = accounts.invite_many(actor=actor, people=people)
    invited = [(i, _unsaved_expert(actor, i, user, status)) for i, user in zip(new.values(), users, strict=True)]
    experts = Expert.objects.bulk_create(expert for _, expert in invited)
    listed = Expert.stacks.through
    listed.objects.bulk_create(listed(expert=e, stack=stack) for i, e in invited for stack in i.stacks)
    Move.objects.bulk_create(Move(expert=e, after=status, reason=FIRST_REASONS[status], made_by=actor) for e in experts)
    for expert in experts:
        audit.record("expert.invited", actor=actor, target=expert, status=status, clearance=expert.clearance)
        if expert.user.has_joined:
            body = f"{actor} invites you to work as an expert, with the account that you have:"
            mail.send(to=expert.user.email, subject="Your invitation", body=body, path=reverse("standing"))
    _add_tiers(actor, invited)
    return experts


def invite_expert(
    *,
    actor: User,
    email: str,
    name: str = "",
    status: str = Expert.Status.SCREENING,
    stacks: Sequence[Stack] = (),
    tier: int | None = None,
    **profile: Any,
) -> Expert:
    """Return the expert with this address. One who is already here stays as they are."""
    invite_experts(
        actor=actor, invitees=[Invitee(email, name, stacks=stacks, tier=tier, profile=profile)], status=status
    )
    return Expert.objects.select_related("user").get(user__email=email.strip().lower())
