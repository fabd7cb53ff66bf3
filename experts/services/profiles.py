"""What an expert says of themselves, and what a manager sets for them."""

import re
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from compliance import audit
from compliance.access import visible_clients
from compliance.accounts import update_own_account
from compliance.models import Client, Role, User
from core.events import publish
from core.validation import refuse_field, save_valid
from experts.access import access_other_expert, own_expert
from experts.models import Expert, Stack
from experts.services.proposals import review_tiers

PROFILE_FIELDS = ["years_of_experience", "employers", "background", "languages", "hours_a_week", "away_until"]


def _set_stacks(expert: Expert, stacks: Sequence[Stack] | None) -> list[str]:
    if stacks is None or set(stacks) == set(expert.stacks.all()):
        return []
    expert.stacks.set(stacks)
    return ["stacks"]


def clients_named_in(text: str) -> list[Client]:
    """Those whose whole name stands in the text, in any case. Chinese has no spaces, so only Latin words have edges."""
    words = " ".join(text.casefold().split())

    def is_named(client: Client) -> bool:
        name = " ".join(client.name.casefold().split())
        return bool(name and re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", words))

    return list(filter(is_named, Client.objects.all())) if words else []


@transaction.atomic
def update_own_profile(
    *, actor: User, stacks: Sequence[Stack] | None = None, time_zone: str | None = None, **changes: Any
) -> Expert:
    """A conflict that names a client bars its projects at once. Only a manager lifts one."""
    expert = own_expert(actor, lock=True)
    changed = save_valid(expert, [*PROFILE_FIELDS, "declared_conflicts"], **changes) + _set_stacks(expert, stacks)
    if time_zone and time_zone != actor.time_zone:
        update_own_account(actor=actor, time_zone=time_zone)
    if "declared_conflicts" in changed:
        expert.conflicts_checked = False
        expert.conflicts.add(*clients_named_in(expert.declared_conflicts))
        publish("expert.changed", expert_id=expert.pk)
    expert.profile_saved_at = timezone.now()
    expert.save(update_fields=["conflicts_checked", "profile_saved_at"])
    audit.record("expert.updated", actor=actor, target=expert, fields=changed)
    review_tiers([expert.pk])
    return expert


@transaction.atomic
def update_expert(*, actor: User, expert_id: int, stacks: Sequence[Stack] | None = None, **changes: Any) -> Expert:
    expert = access_other_expert(actor, expert_id)
    changed = save_valid(expert, [*PROFILE_FIELDS, "clearance", "capacity"], **changes) + _set_stacks(expert, stacks)
    audit.record("expert.updated", actor=actor, target=expert, fields=changed, clearance=expert.clearance)
    if "clearance" in changed:
        publish("expert.changed", expert_id=expert.pk)
    review_tiers([expert.pk])
    return expert


@transaction.atomic
def set_conflicts(*, actor: User, expert_id: int, clients: Sequence[Client]) -> None:
    """Set the conflicts among this manager's own clients. Those with other clients stay, unseen."""
    expert = access_other_expert(actor, expert_id)
    own = set(visible_clients(actor, Role.MANAGER))
    if not own >= set(clients):
        raise refuse_field("clients", "Choose among your own clients.")
    expert.conflicts.remove(*own - set(clients))
    expert.conflicts.add(*clients)
    save_valid(expert, ["conflicts_checked"], conflicts_checked=True)
    audit.record("expert.conflicts_set", actor=actor, target=expert, clients=sorted(client.pk for client in clients))
    publish("expert.changed", expert_id=expert.pk)
