"""What a client asks for in the portal: a round on a new version, or a second look at a row."""

from datetime import date, datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from compliance import audit
from compliance.access import project_members, visible_projects
from compliance.models import Role, User
from core import mail
from core.errors import RuleError
from core.validation import refuse_field, require_reason, save_valid
from qa.client_disputes import raise_dispute
from qa.models import ClientDispute
from releases.access import access_delivered
from releases.downloads import require_not_withdrawn
from releases.models import RoundRequest
from releases.reading import read_task
from tasks.models import Arm, Round, RoundArm, Study
from tasks.services import arms, rounds


def dispute_row(
    *, actor: User, release_id: int, task_id: int, about: str, judgment_id: int | None = None, reason: str
) -> ClientDispute:
    release = access_delivered(actor, release_id, Role.CLIENT)
    require_not_withdrawn(release)
    entry = get_object_or_404(release.tasks, task=task_id)
    if judgment_id and judgment_id not in [row["judgment_id"] for row in read_task(release, entry)["judgments"]]:
        raise refuse_field("about", "This release holds no such judgment of the task.")
    return raise_dispute(
        actor=actor,
        task_id=task_id,
        release_version=release.version,
        about=about,
        judgment_id=judgment_id,
        reason=reason,
    )


def _latest_round(study: Study) -> Round | None:
    return study.rounds.exclude(status=Round.Status.DRAFT).order_by("number").last()


def replaceable_pins(project_id: int) -> QuerySet[RoundArm]:
    """The candidates of each study's latest round. An anchor stays, since trends are measured against it."""
    started = Round.objects.filter(project=project_id).exclude(status=Round.Status.DRAFT)
    later = started.filter(study=OuterRef("study"), number__gt=OuterRef("number"))
    pins = RoundArm.objects.filter(round__in=started.filter(~Exists(later)), is_anchor=False)
    return pins.select_related("round__study", "arm").order_by("round__study__name", "pk")


@transaction.atomic
def ask_for_round(
    *, actor: User, study_id: int, arm_id: int, name: str, details: str = "", wanted_by: date | None = None
) -> RoundRequest:
    studies = Study.objects.filter(project__in=visible_projects(actor, Role.CLIENT))
    study = get_object_or_404(studies.select_for_update(no_key=True), pk=study_id)
    if not replaceable_pins(study.project_id).filter(round__study=study, arm=arm_id).exists():
        raise refuse_field("replaces", "Choose one of the arms that this study last tested.")
    if wanted_by and wanted_by <= timezone.localdate():
        raise refuse_field("wanted_by", "Choose a day after today.")
    request = RoundRequest(project_id=study.project_id, study=study, replaces_id=arm_id, asked_by=actor)
    values = {"name": name.strip(), "details": details.strip() and require_reason(details), "wanted_by": wanted_by}
    save_valid(request, values, **values)
    audit.record("round_request.made", actor=actor, target=request, study=study.pk)
    path = reverse("admin:releases_roundrequest_change", args=[request.pk])
    for manager in project_members(study.project_id, Role.MANAGER):
        body = f"The client asks for a round of {study} on a new version."
        mail.send(to=manager.email, subject="A client asks for a round", body=body, path=path)
    return request


def _lock_open(actor: User, request_id: int) -> RoundRequest:
    requests = RoundRequest.objects.filter(project__in=visible_projects(actor, Role.MANAGER))
    request = get_object_or_404(requests.select_for_update(no_key=True), pk=request_id)
    if request.status != RoundRequest.Status.OPEN:
        raise RuleError(f"This request has already been {request.status}.", code="conflict")
    return request


@transaction.atomic
def accept_request(*, actor: User, request_id: int, deadline: datetime, answer: str = "") -> Round:
    """Draft the study's next round, with the new version in place of the old. An arm of that name is used again."""
    request = _lock_open(actor, request_id)
    old, last = request.replaces, _latest_round(request.study)
    pins = list(last.pinned_arms.select_related("arm")) if last else []
    if not any(pin.arm == old and not pin.is_anchor for pin in pins):
        raise RuleError(f"This study no longer tests {old}. Decline the request, and plan the round from the study.")
    new = Arm.objects.filter(project=request.project_id, name__iexact=request.name).first() or arms.create_arm(
        actor=actor,
        project_id=request.project_id,
        name=request.name,
        harness=old.harness,
        replaces=arms.newest_version(old),
    )
    round = rounds.plan_next_round(actor=actor, study_id=request.study_id, deadline=deadline)
    rounds.change_arms(
        actor=actor,
        round_id=round.pk,
        candidates=[new if pin.arm == old else pin.arm for pin in pins if not pin.is_anchor],
        anchor=next((pin.arm for pin in pins if pin.is_anchor), None),
    )
    request.round = round
    _answer(request, RoundRequest.Status.ACCEPTED, actor, answer.strip() and require_reason(answer))
    return round


@transaction.atomic
def decline_request(*, actor: User, request_id: int, reason: str) -> None:
    _answer(_lock_open(actor, request_id), RoundRequest.Status.DECLINED, actor, require_reason(reason))


def _answer(request: RoundRequest, status: RoundRequest.Status, actor: User, answer: str) -> None:
    request.status, request.answer, request.answered_by, request.answered_at = status, answer, actor, timezone.now()
    request.save()
    audit.record(f"round_request.{status}", actor=actor, target=request, round=request.round_id)
    for client in project_members(request.project_id, Role.CLIENT).filter(pk=request.asked_by_id):
        body, path = (
            f"Your request for a round of {request.study} was {status}.",
            reverse("portal_requests", args=[request.project_id]),
        )
        mail.send(to=client.email, subject="Your request has an answer", body=body, path=path)
