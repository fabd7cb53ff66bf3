"""From a passed gate to a build, and the ways in which a release can end.

Each service locks the round first, as reopening it and withdrawing one of its tasks do.
"""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from analytics.results import withdraw_results
from compliance import audit
from compliance.access import access_project, project_members
from compliance.holds import require_kept
from compliance.models import Project, Role, Sensitivity, User
from core import mail
from core.errors import RuleError
from core.events import publish
from core.outbox import enqueue
from core.validation import refuse_field, require_reason
from qa.gate import releasable_result
from releases.access import access_managed
from releases.models import Release, ReleasePolicy
from tasks.access import access_round
from tasks.models import Round

Status = Release.Status


def needs_second_signer(project_id: int) -> bool:
    asked_for = Q(pk__in=ReleasePolicy.objects.filter(needs_second_signer=True).values("project"))
    return Project.objects.filter(asked_for | Q(sensitivity__gt=Sensitivity.INTERNAL), pk=project_id).exists()


@transaction.atomic
def set_policy(*, actor: User, project_id: int, needs_second_signer: bool) -> ReleasePolicy:
    project = access_project(actor, project_id, Role.MANAGER)
    if not needs_second_signer and project.sensitivity > Sensitivity.INTERNAL:
        raise refuse_field("needs_second_signer", "A confidential or restricted project always asks for two.")
    values = {"needs_second_signer": needs_second_signer}
    policy, _ = ReleasePolicy.objects.update_or_create(project=project, defaults=values)
    audit.record("release_policy.set", actor=actor, target=policy, needs_second_signer=needs_second_signer)
    return policy


def last_delivered(round: Round) -> Release | None:
    return round.releases.filter(status__in=Release.DELIVERED).order_by("version").last()


def require_ready(round: Round) -> None:
    """Everything but the gate, which is slower to check."""
    require_kept(round)
    if round.releases.filter(status__in=Release.PENDING).exists():
        raise RuleError("A release of this round is already under way.", code="conflict")
    last = last_delivered(round)
    if round.status == Round.Status.RELEASED and last and last.is_published:
        raise RuleError("This round has been released. To correct it, reopen it, make the changes and close it again.")
    if round.status in (Round.Status.DRAFT, Round.Status.OPEN):
        raise RuleError("Close the round first, so that nothing changes while it is released.")


def request_release(*, actor: User, round_id: int, note: str = "") -> Release:
    """Sign the round off. The build starts at once, unless the project asks for a second signature."""
    round = access_round(actor, round_id)
    require_ready(round)
    # Outside the transaction, since it reads the whole round. The build checks the gate again before it publishes.
    gate_result = releasable_result(round)
    with transaction.atomic():
        round = access_round(actor, round_id, lock=True)
        require_ready(round)
        last, needs_second = last_delivered(round), needs_second_signer(round.project_id)
        if last and not note.strip():
            raise refuse_field("note", f"This corrects version {last.version}. Tell the client why.")
        second_signers = project_members(round.project_id, Role.MANAGER).exclude(pk=actor.pk)
        if needs_second and not second_signers.exists():
            raise RuleError("This project asks for a second signature, but has no other manager with access. Add one.")
        release = Release.objects.create(
            project_id=round.project_id,
            round=round,
            version=last.version + 1 if last else 1,
            gate_result=gate_result,
            supersedes=last,
            note=note.strip() and require_reason(note),
            requested_by=actor,
            needs_second_signer=needs_second,
            status=Status.WAITING if needs_second else Status.BUILDING,
            task_count=round.tasks.live_work().count(),
        )
        audit.record("release.signed", actor=actor, target=release, gate_result=gate_result.pk)
        if needs_second:
            for signer in second_signers:
                body = f"{actor} has signed a release of {round}. It needs a second signature."
                path = reverse("round_release", args=[round.pk])
                mail.send(to=signer.email, subject="A release waits for your signature", body=body, path=path)
        else:
            _start_build(release)
    return release


def require_same_gate(release: Release) -> None:
    """The round is still what its signers saw."""
    if releasable_result(release.round).digest != release.gate_result.digest:
        raise RuleError("The round has changed since this release was signed. Sign it off again.")


def countersign_release(*, actor: User, release_id: int) -> Release:
    release = access_managed(actor, release_id)
    if release.requested_by == actor:
        raise RuleError("You gave the first signature. Another manager of the project must give the second.")
    if release.status == Status.WAITING:
        require_same_gate(release)
    with transaction.atomic():
        release = lock_release(release_id)
        if release.status != Status.WAITING:
            raise RuleError("This release is not waiting for a signature.", code="conflict")
        _save(release, status=Status.BUILDING, countersigned_by=actor, countersigned_at=timezone.now())
        audit.record("release.countersigned", actor=actor, target=release)
        _start_build(release)
    return release


@transaction.atomic
def cancel_release(*, actor: User, release_id: int, reason: str) -> None:
    """Stop a release that the client has not seen. Its version number is used again."""
    release = lock_release(access_managed(actor, release_id).pk)
    if not release.is_pending:
        raise RuleError("Only a release that is waiting or building can be cancelled.")
    end_release(release, Status.CANCELLED, actor=actor, reason=require_reason(reason))


@transaction.atomic
def withdraw_release(*, actor: User, release_id: int, reason: str) -> None:
    release = lock_release(access_managed(actor, release_id).pk)
    if not release.is_published:
        raise RuleError("Only a published release can be withdrawn.")
    withdraw(release, actor=actor, reason=require_reason(reason))


def withdraw(release: Release, *, actor: User | None, reason: str) -> None:
    """For a locked release that is published."""
    end_release(release, Status.WITHDRAWN, actor=actor, reason=reason)
    if not release.round.releases.filter(status=Status.PUBLISHED, version__gt=release.version).exists():
        withdraw_results(release.round)
    publish("release.withdrawn", release_id=release.pk, round_id=release.round_id, project_id=release.project_id)
    tell_client(release, "A release was withdrawn", f"{release} was withdrawn. The portal says why.")


def lock_release(release_id: int) -> Release:
    round = Round.objects.select_for_update(of=["self"], no_key=True).get(releases=release_id)
    return round.releases.select_for_update(no_key=True).get(pk=release_id)


def end_release(release: Release, status: Release.Status, *, actor: User | None, reason: str) -> None:
    _save(release, status=status, ended_by=actor, ended_at=timezone.now(), end_reason=reason)
    if status not in Release.DELIVERED:
        release.tasks.all().delete()
    audit.record(f"release.{status}", actor=actor, target=release)


def tell_client(release: Release, subject: str, body: str) -> None:
    for user in project_members(release.project_id, Role.CLIENT):
        mail.send(to=user.email, subject=subject, body=body, path=reverse("portal_release", args=[release.pk]))


def _start_build(release: Release) -> None:
    from releases.jobs import build_release  # that module imports this one

    enqueue(build_release, release_id=release.pk)


def _save(release: Release, **changes: Any) -> None:
    for name, value in changes.items():
        setattr(release, name, value)
    release.save(update_fields=list(changes))
