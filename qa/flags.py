"""Flags ask a manager to look. They never change pay, tier or what counts."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field
from qa.access import lock_managed, refuse_own_work
from qa.models import Flag
from qa.notes import clean_note
from qa.rules import queue_review
from qa.screening import screen
from scoring.models import Judgment
from tasks.models import Round


def open_flags(round: Round) -> QuerySet[Flag]:
    in_round = Q(round=round) | Q(judgment__task__round=round)
    return Flag.objects.filter(in_round, project=round.project_id, status=Flag.Status.OPEN)


def _raise(project_id: int, evidence: str, **identity: object) -> Flag:
    flag, is_new = Flag.objects.get_or_create(project_id=project_id, **identity, defaults={"evidence": evidence})
    if is_new:
        audit.record("flag.raised", actor=None, target=flag, kind=flag.kind, expert=flag.expert_id)
    elif flag.status == Flag.Status.OPEN and flag.evidence != evidence:
        flag.evidence = evidence
        flag.save(update_fields=["evidence"])
    return flag


@transaction.atomic
def raise_flag(*, round: Round, expert_id: int, kind: Flag.Kind, evidence: str) -> Flag:
    """Flag an expert's work across a round. A repeat brings an open flag up to date, and leaves a decided one alone."""
    return _raise(round.project_id, evidence, round=round, expert_id=expert_id, kind=kind)


@transaction.atomic
def flag_judgment(judgment: Judgment) -> None:
    """Raise whichever flags a first revision deserves. Safe to repeat."""
    for kind, evidence in screen(judgment).items():
        _raise(judgment.task.project_id, evidence, judgment=judgment, expert_id=judgment.expert_id, kind=kind)


def close_flags(flags: QuerySet[Flag], status: Flag.Status, *, actor: User | None, note: str) -> None:
    """Decide those of the flags that are open. The caller has checked access, and holds a transaction."""
    still_open = flags.filter(status=Flag.Status.OPEN)
    for flag in still_open.select_for_update(of=["self"], no_key=True).order_by("pk"):
        flag.status, flag.note, flag.decided_by, flag.decided_at = status, note, actor, timezone.now()
        flag.save(update_fields=["status", "note", "decided_by", "decided_at"])
        audit.record(f"flag.{status}", actor=actor, target=flag)


@transaction.atomic
def decide_flag(*, actor: User, flag_id: int, status: Flag.Status, note: str = "") -> None:
    """A confirmed flag goes on the expert's record, where rules can read it. Their work still counts."""
    flag = lock_managed(actor, Flag.objects.select_related("expert"), flag_id)
    refuse_own_work(actor, flag.expert)
    if status not in (Flag.Status.CONFIRMED, Flag.Status.DISMISSED):
        raise refuse_field("status", "A flag is either confirmed or dismissed.")
    if flag.status != Flag.Status.OPEN:
        raise RuleError(f"This flag has already been {flag.status}.", code="conflict")
    close_flags(Flag.objects.filter(pk=flag.pk), status, actor=actor, note=clean_note("note", note))
    queue_review(flag.project_id, [flag.expert_id])
