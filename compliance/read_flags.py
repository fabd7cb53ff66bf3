"""Notices one person reading unusually much of a project. A flag stops nothing: a manager looks, and decides."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Exists, Min, OuterRef, TextField
from django.db.models.functions import Cast, Concat
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from compliance import audit
from compliance.access import project_members, visible_projects
from compliance.audit_search import DOWNLOADS, READS
from compliance.models import AuditEvent, ReadFlag, Role, User
from core import mail
from core.errors import RuleError
from core.validation import require_reason
from core.waiting import Waiting

WINDOW = timedelta(days=1)


def raise_flags() -> None:
    """Reading the same thing again counts once, and reads that a closed flag answered for count no more."""
    answered = ReadFlag.objects.filter(
        project=OuterRef("project"), user=OuterRef("actor"), closed_at__gte=OuterRef("at")
    )
    reads = AuditEvent.objects.filter(READS | DOWNLOADS, ~Exists(answered), at__gte=timezone.now() - WINDOW)
    thing = Concat("action", "target_id", Cast("details", TextField()), output_field=TextField())
    readers = reads.exclude(actor=None).exclude(project=None).values("project", "actor")
    counted = readers.annotate(reads=Count(thing, distinct=True), since=Min("at"))
    for found in counted.filter(reads__gt=settings.READS_BEFORE_FLAG):
        with transaction.atomic():
            flag, is_new = ReadFlag.objects.get_or_create(
                project_id=found["project"],
                user_id=found["actor"],
                closed_at=None,
                defaults={"reads": found["reads"], "since": found["since"]},
            )
            ReadFlag.objects.filter(pk=flag.pk, reads__lt=found["reads"]).update(reads=found["reads"])
            if is_new:
                _announce(flag)


def _announce(flag: ReadFlag) -> None:
    audit.record("read_flag.raised", actor=None, target=flag, user=flag.user_id, reads=flag.reads)
    path = reverse("admin:compliance_readflag_change", args=[flag.pk])
    body = f"One person opened {flag.reads:,} traces, pages and files of your project within a day."
    for manager in project_members(flag.project_id, Role.MANAGER):
        mail.send(to=manager.email, subject="Unusually many reads", body=body, path=path)


@transaction.atomic
def close_flag(*, actor: User, flag_id: int, reason: str) -> None:
    flags = ReadFlag.objects.filter(project__in=visible_projects(actor, Role.MANAGER))
    flag = get_object_or_404(flags.select_for_update(of=["self"]), pk=flag_id)
    if flag.closed_at:
        raise RuleError("This flag is already closed.", code="conflict")
    is_own = flag.user_id == actor.pk
    if is_own and project_members(flag.project_id, Role.MANAGER).exclude(pk=actor.pk).exists():
        raise RuleError("This flag is about you, so another manager of the project must close it.")
    flag.note, flag.closed_by, flag.closed_at = require_reason(reason), actor, timezone.now()
    flag.save()
    audit.record("read_flag.closed", actor=actor, target=flag, user=flag.user_id, own=is_own)


def waiting_counts(user: User) -> list[Waiting]:
    count = ReadFlag.objects.filter(project__in=visible_projects(user, Role.MANAGER), closed_at=None).count()
    path = f"{reverse('admin:compliance_readflag_changelist')}?state=open"
    return [Waiting("People who read unusually much", count, path)]
