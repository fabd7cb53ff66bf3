"""The settings of admission and tiers, which all managers share."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from django.db import transaction

from compliance import audit
from compliance.access import require_manager
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.validation import save_valid
from experts.models import Policy, TierRule

POLICY_FIELDS = [field.name for field in Policy._meta.fields if not field.primary_key]
RULE_FIELDS = ["min_years", "min_exam", "min_accepted", "min_quality"]


@transaction.atomic
def update_policy(*, actor: User, rules: Mapping[int, Mapping[str, int]] | None = None, **changes: Any) -> Policy:
    """`rules` holds changes by tier. Tiers that are held stay as they are; the proposals are worked out again."""
    require_manager(actor)
    policy = Policy.current()
    if changed := save_valid(policy, POLICY_FIELDS, **changes):
        values = {name: changes[name] for name in changed if name != "introduction"}
        audit.record("admission_policy.updated", actor=actor, target=policy, fields=changed, **values)
    ladder = list(TierRule.objects.select_for_update())
    for rule in ladder:
        if changed := save_valid(rule, RULE_FIELDS, **(rules or {}).get(rule.level, {})):
            audit.record("tier_rule.updated", actor=actor, target=rule, **{n: getattr(rule, n) for n in changed})
    for lower, higher in pairwise(ladder):
        for name in RULE_FIELDS:
            if getattr(higher, name) < getattr(lower, name):
                asked = TierRule._meta.get_field(name).verbose_name  # type: ignore[union-attr]
                raise RuleError(f"{higher} asks less than tier {lower.level} for {asked}. Make it at least as much.")
    publish("tier_policy.changed")
    return policy
