"""An expert's answer to a spot check that went against them."""

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field
from experts.access import own_expert
from qa import consequences
from qa.access import lock_managed, refuse_own_work
from qa.feedback import obstacle_to_appeal, own_checks
from qa.models import Appeal, Exclusion, Flag, SpotCheck
from qa.notes import clean_note, note_for_expert
from qa.rules import queue_review
from qa.spot_checks import tell_expert
from scoring.models import Rework
from tasks.models import Assignment, Round


def open_appeals(round: Round) -> QuerySet[Appeal]:
    return Appeal.objects.filter(outcome="", spot_check__judgment__task__round=round)


@transaction.atomic
def appeal_check(*, actor: User, check_id: int, reason: str) -> Appeal:
    """Someone who is paused can appeal too."""
    checks = own_checks(own_expert(actor)).select_for_update(of=["self"], no_key=True)
    check = get_object_or_404(checks, pk=check_id)
    if obstacle := obstacle_to_appeal(check):
        raise RuleError(obstacle)
    reason = clean_note("reason", reason, missing="Say why the decision is wrong.")
    appeal = Appeal.objects.create(spot_check=check, reason=reason)
    audit.record("appeal.made", actor=actor, target=appeal, project_id=check.project_id, spot_check=check.pk)
    return appeal


@transaction.atomic
def decide_appeal(*, actor: User, appeal_id: int, outcome: Appeal.Outcome, reply: str) -> Appeal:
    """Whoever made the spot check may concede, but may not deny an appeal against their own decision."""
    appeals = Appeal.objects.select_related("spot_check__judgment__expert")
    appeal = lock_managed(actor, appeals, appeal_id, "spot_check__project")
    check = appeal.spot_check
    refuse_own_work(actor, check.judgment.expert)
    if outcome not in Appeal.Outcome.values:
        raise refuse_field("outcome", "An appeal is either upheld or denied.")
    if appeal.outcome:
        raise RuleError(f"This appeal has already been {appeal.outcome}.", code="conflict")
    if outcome == Appeal.Outcome.DENIED and check.decided_by_id == actor.pk:
        raise RuleError(
            "This appeal is against your own decision. You can uphold it; only another manager can deny it."
        )
    appeal.outcome = outcome
    appeal.reply = note_for_expert(check.judgment, "reply", reply, missing="Tell the expert why.")
    appeal.decided_by, appeal.decided_at = actor, timezone.now()
    appeal.save(update_fields=["outcome", "reply", "decided_by", "decided_at"])
    audit.record(f"appeal.{outcome}", actor=actor, target=appeal, project_id=check.project_id)
    if outcome == Appeal.Outcome.UPHELD:
        _undo(check, actor)
        queue_review(check.project_id, [check.judgment.expert_id])
    tell_expert(check, f"Your appeal was {outcome}")
    return appeal


def _undo(check: SpotCheck, actor: User) -> None:
    """Pay and record are restored. A judgment that has left its seat stays out, since another may have filled it."""
    assignment = Assignment.objects.select_for_update(no_key=True).get(pk=check.judgment.assignment_id)
    if check.outcome == SpotCheck.Outcome.REWORK:
        Rework.objects.filter(judgment=check.judgment, judgment__superseded_by=None).delete()
        return
    Exclusion.objects.filter(assignment=assignment, carried_out_at=None).delete()
    confirmed = Flag.objects.filter(judgment__assignment=assignment, status=Flag.Status.CONFIRMED)
    cleared = {"note": "The rejection was overturned on appeal.", "decided_by": actor, "decided_at": timezone.now()}
    confirmed.filter(decided_at__gte=check.decided_at).update(status=Flag.Status.DISMISSED, **cleared)
    consequences.restore_pay(assignment, actor=actor)
