import random
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction

from compliance import audit
from compliance.access import access_project
from compliance.models import Role, User
from core.encryption import decrypt, encrypt
from core.errors import RuleError
from core.validation import refuse_field, save_valid
from tasks.access import access_arm, access_assignment
from tasks.models import Arm, Assignment, SeatRole

IDENTITY = ["model", "version", "harness", "settings"]
WRITABLE = ["name", "codename", *IDENTITY, "replaces", "allows_training", "instructions", "endpoint", "model_alias"]
COLOURS = "Amber Azure Cobalt Coral Crimson Indigo Ivory Jade Olive Russet Saffron Silver Slate Teal Umber Violet"
BIRDS = "Avocet Bittern Curlew Dunlin Egret Finch Godwit Heron Ibis Kestrel Linnet Merlin Osprey Petrel Plover Wren"


def _draw_codename(project_id: int) -> str:
    taken = set(Arm.objects.filter(project=project_id).values_list("codename", flat=True))
    free = sorted({f"{colour} {bird}" for colour in COLOURS.split() for bird in BIRDS.split()} - taken)
    return random.choice(free) if free else f"Arm {len(taken) + 1}"


def _save(arm: Arm, changes: dict[str, Any]) -> list[str]:
    if not changes.get("codename", arm.codename):
        changes["codename"] = _draw_codename(arm.project_id)
    older = changes.get("replaces")
    if older and (older.project_id != arm.project_id or (arm.pk and older.pk >= arm.pk)):
        raise refuse_field("replaces", "An arm can replace only an earlier arm of the same project.")
    return save_valid(arm, [*WRITABLE, "encrypted_key"], **changes)


@transaction.atomic
def create_arm(*, actor: User, project_id: int, key: str = "", **values: Any) -> Arm:
    arm = Arm(project=access_project(actor, project_id, Role.MANAGER))
    _save(arm, values | {"encrypted_key": key and encrypt(key)})
    audit.record("arm.created", actor=actor, target=arm, key=bool(key))
    return arm


@transaction.atomic
def update_arm(*, actor: User, arm_id: int, key: str = "", **changes: Any) -> Arm:
    """An empty `key` keeps the stored one, unless the endpoint changes: a key never follows to a new destination."""
    arm = access_arm(actor, arm_id)
    redefined = [
        name for name in IDENTITY if getattr(arm, name) and changes.get(name, getattr(arm, name)) != getattr(arm, name)
    ]
    if redefined and arm.runs.exclude(outcome="").exists():
        raise refuse_field(redefined[0], "This arm has been run. Add a new arm that replaces it instead.")
    if key or changes.get("endpoint", arm.endpoint) != arm.endpoint:
        changes["encrypted_key"] = key and encrypt(key)
    audit.record("arm.updated", actor=actor, target=arm, fields=_save(arm, changes))
    return arm


def newest_version(arm: Arm) -> Arm:
    while newer := Arm.objects.filter(replaces=arm).first():
        arm = newer
    return arm


@dataclass(frozen=True)
class ArmAccess:
    codename: str
    instructions: str
    endpoint: str
    model_alias: str
    key: str


@transaction.atomic
def reveal_arms(*, actor: User, assignment_id: UUID) -> list[ArmAccess]:
    """What a seated owner needs to reach the arms, in run order. Each look is audited."""
    assignment = access_assignment(actor, assignment_id)
    if assignment.role != SeatRole.OWNER or assignment.status != Assignment.Status.HELD:
        raise RuleError("Only the owner who holds a task's seat can see how to reach its arms.")
    arms = [run.arm for run in assignment.runs.filter(is_retried=False).select_related("arm").order_by("position")]
    for arm in arms:
        audit.record("arm.revealed", actor=actor, target=arm, assignment=assignment.pk, key=bool(arm.encrypted_key))
    return [
        ArmAccess(
            arm.codename,
            arm.instructions,
            arm.endpoint,
            arm.model_alias,
            arm.encrypted_key and decrypt(arm.encrypted_key),
        )
        for arm in arms
    ]
