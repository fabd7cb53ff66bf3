"""A project's rules for disputes and limits for the gate."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from compliance import audit
from compliance.access import access_project
from compliance.models import Role, User
from core.prepared import prepared
from core.validation import save_valid
from qa.models import GatePolicy

DISPUTE_FIELDS = ("score_tolerance", "agreeing_percent", "doubt_reviewers", "wait_hours")
LIMIT_FIELDS = tuple(field.name for field in GatePolicy._meta.fields if field.name.startswith(("min_", "max_")))

STANDARD: dict[str, Any] = {name: getattr(GatePolicy(), name) for name in LIMIT_FIELDS}
# Three experts and a few tasks support no statistical claim, so a pilot asks only for finished, clean work.
PILOT: dict[str, Any] = STANDARD | {
    "min_tasks": 1,
    "min_coverage_percent": 0,
    "min_reviewed_percent": None,
    "min_alpha": None,
    "min_preference_alpha": None,
    "min_gold_percent": None,
    "max_generosity": None,
    "max_outlier_percent": None,
    "max_expert_percent": None,
    "min_mix_percent": None,
}
PRESETS = {"standard": STANDARD, "pilot": PILOT}


@prepared
def _stored_policy(project_id: int) -> QuerySet[GatePolicy]:
    return GatePolicy.objects.filter(project=project_id)


def policy_of(project_id: int) -> GatePolicy:
    return _stored_policy.first(project_id) or GatePolicy(project_id=project_id)


def limits_of(policy: GatePolicy) -> dict[str, Any]:
    return {name: getattr(policy, name) for name in LIMIT_FIELDS}


def preset_name(policy: GatePolicy) -> str:
    return next((name for name, limits in PRESETS.items() if limits == limits_of(policy)), "custom")


@transaction.atomic
def set_policy(*, actor: User, project_id: int, **changes: Any) -> GatePolicy:
    """Pass `**PILOT` or `**STANDARD` for a preset. Verdicts that were reached stand."""
    policy = policy_of(access_project(actor, project_id, Role.MANAGER).pk)
    changed = save_valid(policy, DISPUTE_FIELDS + LIMIT_FIELDS, **changes)
    audit.record("gate_policy.set", actor=actor, target=policy, values={name: changes[name] for name in changed})
    return policy
