"""A client objects to a released row, and a manager answers."""

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.access import project_members
from compliance.models import Role, User
from core import mail
from core.errors import RuleError
from core.validation import refuse_field, require_reason
from qa import queue
from qa.access import lock_managed, managed
from qa.models import ClientDispute
from qa.notes import clean_note
from qa.queue_sources import page_of
from tasks.access import access_task


@transaction.atomic
def raise_dispute(
    *, actor: User, task_id: int, release_version: int, about: str, judgment_id: int | None = None, reason: str
) -> ClientDispute:
    """The caller has found the row in a release. The same dispute sent twice is stored once."""
    task = access_task(actor, task_id, Role.CLIENT, lock=True)
    if about not in ClientDispute.About.values or (about == ClientDispute.About.JUDGMENT) != bool(judgment_id):
        raise refuse_field("about", "Choose the verdict, the task or one of its judgments.")
    dispute, is_new = ClientDispute.objects.get_or_create(
        project_id=task.project_id,
        task=task,
        release_version=release_version,
        about=about,
        judgment=get_object_or_404(task.judgments, pk=judgment_id) if judgment_id else None,
        reason=require_reason(reason),
        raised_by=actor,
        outcome="",
    )
    if is_new:
        audit.record("dispute.raised", actor=actor, target=dispute, task=task.pk, about=about)
        for manager in project_members(task.project_id, Role.MANAGER):
            body = f"The client disputes a row of {task.round}."
            mail.send(to=manager.email, subject="A client raised a dispute", body=body, path=page_of(dispute))
    return dispute


@transaction.atomic
def answer_dispute(*, actor: User, dispute_id: int, outcome: str, answer: str) -> ClientDispute:
    """Someone whose own work is disputed may concede, but may not decline."""
    dispute = lock_managed(actor, ClientDispute.objects.select_related("task__round__study"), dispute_id)
    if outcome not in ClientDispute.Outcome.values:
        raise refuse_field("outcome", "A dispute is either upheld or declined.")
    if dispute.outcome:
        raise RuleError(f"This dispute has already been {dispute.outcome}.", code="conflict")
    task = dispute.task
    had_a_part = task.judgments.filter(expert__user=actor).exists() or task.verdicts.filter(manager=actor).exists()
    if had_a_part and outcome == ClientDispute.Outcome.DECLINED:
        raise RuleError(
            "You judged or settled this task. You can uphold the dispute; only another manager can decline it."
        )
    dispute.outcome, dispute.answer = outcome, clean_note("answer", answer, missing="Tell the client why.")
    dispute.answered_by, dispute.answered_at = actor, timezone.now()
    dispute.save(update_fields=["outcome", "answer", "answered_by", "answered_at"])
    audit.record(f"dispute.{outcome}", actor=actor, target=dispute)
    for client in project_members(dispute.project_id, Role.CLIENT).filter(pk=dispute.raised_by_id):
        body = f"Your dispute about {task.round} was {outcome}. The portal has the answer."
        mail.send(to=client.email, subject="Your dispute has an answer", body=body, path="/portal/")
    return dispute


def _waiting(user: User) -> QuerySet[ClientDispute]:
    waiting = ClientDispute.objects.filter(outcome="").select_related("task__round__study", "raised_by")
    return managed(user, waiting).order_by("pk")


def _describe(dispute: ClientDispute) -> queue.Item:
    task = dispute.task
    return queue.Item(
        task.title, page_of(dispute), dispute.reason[:200], str(dispute.raised_by), str(task.round), dispute.raised_at
    )


queue.add_source(
    queue.Source("disputes", "Clients' disputes", "A client objects to a released row.", _waiting, _describe, order=5)
)
