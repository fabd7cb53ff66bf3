"""From an application or an invitation to active work, and out again."""

from typing import Any

from django.core import signing
from django.db import transaction
from django.http import Http404
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from compliance import audit
from compliance.access import current_nda_signatures, require_manager
from compliance.accounts import open_account
from compliance.models import User
from compliance.projects import builtin_project, sign_nda
from core import mail
from core.errors import RuleError
from core.events import publish
from core.validation import refuse_field, require_reason, save_valid
from experts.access import access_other_expert, lock_expert, own_expert
from experts.models import Expert, Move, Policy, Stack
from experts.services.profiles import update_own_profile
from experts.services.proposals import review_tiers

Status = Expert.Status

# A manager may waive screening, the exam and probation, with a reason. Nobody can waive the NDA.
NEXT: dict[str, tuple[Status, ...]] = {
    Status.SCREENING: (Status.EXAM, Status.NDA, *Expert.WORKING, *Expert.GONE),
    Status.EXAM: (Status.EXAM, Status.NDA, *Expert.WORKING, *Expert.GONE),  # to the exam again: fresh attempts
    Status.NDA: (*Expert.WORKING, *Expert.GONE),
    Status.PROBATION: (Status.ACTIVE, Status.SUSPENDED, *Expert.GONE),
    Status.ACTIVE: (Status.PROBATION, Status.SUSPENDED, Status.RETIRED),
    Status.SUSPENDED: (*Expert.WORKING, Status.RETIRED),
    Status.REJECTED: (Status.SCREENING, Status.RETIRED),
    Status.RETIRED: (Status.SCREENING, *Expert.WORKING),
    Status.IMPORTED: (),
}
NEWS: dict[str, str] = {
    Status.SCREENING: "Your application is being screened",
    Status.EXAM: "You can take the exam",
    Status.NDA: "One step is left: sign the NDA",
    Status.PROBATION: "You can work, on probation",
    Status.ACTIVE: "You are an active expert",
    Status.REJECTED: "You were not admitted",
    Status.SUSPENDED: "Your work is suspended",
    Status.RETIRED: "Your time as an expert has ended",
}
_address_signer = signing.Signer(salt="applicant-address")


def has_signed_admission_nda(expert: Expert) -> bool:
    return current_nda_signatures().filter(user=expert.user_id, nda__project__is_builtin=True).exists()


@transaction.atomic
def record_move(expert: Expert, status: str, *, reason: str, actor: User | None = None) -> None:
    """Change a locked expert's status, for callers that have checked the right to. The expert reads the reason."""
    before, expert.status = expert.status, status
    if status == Status.EXAM:
        expert.failed_exams = 0
    expert.save(update_fields=["status", "failed_exams"])
    move = Move.objects.create(expert=expert, before=before, after=status, reason=reason, made_by=actor)
    audit.record("expert.moved", actor=actor, target=expert, before=before, status=status, move=move.pk)
    publish("expert.changed", expert_id=expert.pk)
    if status == Status.NDA and has_signed_admission_nda(expert):
        record_move(expert, Status.PROBATION, reason="The NDA was already signed.")
        return
    review_tiers([expert.pk])
    if expert.user.has_joined:  # otherwise they could not follow the link yet
        body = "The reason, and what comes next, are on this page:"
        mail.send(to=expert.user.email, subject=NEWS[status], body=body, path=reverse("standing"))


@transaction.atomic
def move_expert(*, actor: User, expert_id: int, status: Expert.Status, reason: str) -> Expert:
    expert = access_other_expert(actor, expert_id)
    reason = require_reason(reason)
    if expert.status == Status.IMPORTED:
        raise RuleError(f"{expert} came with imported ratings, and has no account to admit. Invite the person instead.")
    if status not in NEXT[expert.status]:
        options = ", ".join(str(option.label) for option in NEXT[expert.status])
        raise RuleError(f"From {expert.get_status_display()}, an expert can move only to: {options}.")
    is_entering = status in Expert.WORKING and expert.status not in (*Expert.WORKING, Status.SUSPENDED)
    if is_entering and not has_signed_admission_nda(expert):
        raise RuleError(
            "They have not signed the admission NDA. Move them to NDA, and their signature starts their probation.",
            code="nda_unsigned",
        )
    record_move(expert, status, reason=reason, actor=actor)
    return expert


def open_policy() -> Policy:
    """The policy, while it lets strangers apply."""
    policy = Policy.current()
    if not policy.takes_applications:
        raise Http404
    return policy


@transaction.atomic
def apply(*, email: str, name: str, password: str, **profile: Any) -> Expert:
    open_policy()
    if User.objects.filter(email=email.strip().lower()).exists():
        raise refuse_field("email", "This address cannot be used to apply. If you have an account, sign in.")
    user = open_account(email=email, name=name, password=password, email_is_trusted=False)
    expert = Expert.objects.create(user=user)
    Move.objects.create(expert=expert, after=Status.SCREENING, reason="Applied through the public form.", made_by=user)
    audit.record("expert.applied", actor=user, target=expert)
    ask_for_address_proof(actor=user)
    return update_own_profile(actor=user, **profile)


def ask_for_address_proof(*, actor: User) -> None:
    """At most once an hour, since the address may be someone else's."""
    if not actor.email_is_trusted:
        body = "Someone applied to Jurybox with this address. If it was you, confirm it here. If not, do nothing."
        key = f"address:{actor.pk}:{timezone.now():%Y-%m-%d %H}"
        mail.send(to=actor.email, subject="Confirm your address", body=body, path=address_proof_path(actor), key=key)


def address_proof_path(user: User) -> str:
    return reverse("confirm_address", args=[_address_signer.signature(f"{user.pk}:{user.email}")])


@transaction.atomic
def confirm_address(*, actor: User, token: str) -> None:
    """It takes both the mailbox and the password, so the owner of a borrowed address cannot confirm by mistake."""
    if not constant_time_compare(token, _address_signer.signature(f"{actor.pk}:{actor.email}")):
        raise RuleError("This link belongs to another account. Sign in as the person who applied, and open it again.")
    if save_valid(actor, ["email_is_trusted"], email_is_trusted=True):
        audit.record("account.address_confirmed", actor=actor, target=actor)


@transaction.atomic
def start_probation_if_signed(expert_id: int) -> None:
    expert = lock_expert(expert_id)
    if expert.status == Status.NDA and has_signed_admission_nda(expert):
        record_move(expert, Status.PROBATION, reason="The NDA was signed.", actor=expert.user)


@transaction.atomic
def sign_admission_nda(*, actor: User, version: int, signed_name: str) -> None:
    expert = own_expert(actor)
    sign_nda(actor=actor, project_id=builtin_project().pk, version=version, signed_name=signed_name)
    start_probation_if_signed(expert.pk)


@transaction.atomic
def save_stack(*, actor: User, name: str, stack: Stack | None = None) -> Stack:
    require_manager(actor)
    stack = Stack.objects.get(pk=stack.pk) if stack else Stack()
    save_valid(stack, ["name"], name=name.strip())
    audit.record("stack.saved", actor=actor, target=stack)
    return stack
