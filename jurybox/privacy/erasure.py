"""Erases an expert. Their judgments and the amounts paid stay, under a pseudonym, and no release is touched.

Access ends at once. A job then takes their name out of what was written, and forgets the name last: until then,
builds and the portal need it in order to mask it.
"""

import re
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial

from celery import shared_task
from django.db import transaction
from django.db.models import Q, QuerySet, TextField
from django.urls import reverse
from django.utils import timezone

from compliance import audit, holds
from compliance.models import Erasure, Grant, IdempotencyKey, Invitation, Project, Role, Tombstone, User
from core.errors import RuleError
from core.mail import deliver_mail
from core.models import Job
from core.outbox import enqueue
from core.waiting import Waiting
from experts.access import access_other_expert, own_expert
from experts.models import Expert
from jurybox.access.offboarding import offboard
from jurybox.privacy.inventory import TABLE, TASK, Entry
from jurybox.privacy.rewriting import (
    Edits,
    blank,
    change_matching,
    change_rows,
    everywhere,
    in_batches,
    rewrite_in_transit,
    rows_to_change,
)
from releases.build.people import EXPERIENCE_BANDS
from scoring.models import RatingImport
from tasks.models import Assignment, Task
from traces.blinding.people import MASK, Person, without_names
from traces.models import Trace
from traces.services.rewriting import Change, rewrite_trace, would_change

TOMBSTONE = "[Erased]"
DOMAIN = "@erased.invalid"
Blanking = Callable[[], AbstractContextManager[holds.Blanked]]


@transaction.atomic
def ask_for_erasure(*, actor: User) -> None:
    expert = own_expert(actor)
    if Erasure.objects.get_or_create(user=actor)[1]:
        audit.record("erasure.requested", actor=actor, target=expert)


@transaction.atomic
def take_back_request(*, actor: User) -> None:
    expert = own_expert(actor)
    if Erasure.objects.filter(user=actor, decided_by=None).delete()[0]:
        audit.record("erasure.request_taken_back", actor=actor, target=expert)


def waiting_counts(user: User) -> list[Waiting]:
    path = f"{reverse('admin:compliance_erasure_changelist')}?state=waiting"
    return [Waiting("Experts who ask to be erased", Erasure.objects.filter(decided_by=None).count(), path)]


def _projects_of(expert: Expert) -> list[int]:
    granted = Grant.objects.filter(user=expert.user_id).values("project")
    seated = Assignment.objects.filter(expert=expert).values("task__project")
    return list(Project.objects.filter(Q(pk__in=granted) | Q(pk__in=seated)).values_list("pk", flat=True))


@transaction.atomic
def erase_expert(*, actor: User, expert_id: int) -> None:
    expert = access_other_expert(actor, expert_id)
    user = expert.user
    if (
        user.is_manager
        or user.is_superuser
        or Grant.objects.live().filter(user=user).exclude(role=Role.EXPERT).exists()
    ):
        raise RuleError(f"{user} is also a manager, an auditor or a client. End those roles first.")
    try:
        holds.require_no_hold(*_projects_of(expert))
    except holds.HeldError:
        raise holds.HeldError(
            "A project that they worked in is under a legal hold, so they cannot be erased yet."
        ) from None
    erasure, _ = Erasure.objects.get_or_create(user=user)
    if not Erasure.objects.filter(pk=erasure.pk, decided_by=None).update(decided_by=actor):
        raise RuleError("They have been erased already, or soon will be.", code="conflict")
    offboard(actor=actor, user_id=user.pk)
    audit.record("erasure.decided", actor=actor, target=expert)
    enqueue(carry_out, erasure_id=erasure.pk)


def resume_erasures() -> None:
    """Those that a legal hold stopped half-way."""
    for pk in Erasure.objects.filter(decided_by__isnull=False, done_at=None).values_list("pk", flat=True):
        enqueue(carry_out, erasure_id=pk)


@shared_task
def carry_out(erasure_id: int) -> None:
    if not (erasure := Erasure.objects.filter(pk=erasure_id, done_at=None).select_related("user__expert").first()):
        return
    blanking = partial(holds.blanking, Tombstone.Cause.ERASURE, under=erasure, actor=erasure.decided_by)
    expert, without_name = erasure.user.expert, _without_full_name(erasure.user)
    project_ids = _projects_of(expert)
    with suppress(holds.HeldError):
        for project_id in project_ids:
            in_project = partial(blanking, project_id=project_id)
            _mask_in_own_work(expert, project_id, in_project)
            for entry in (entry for entry in TABLE if entry.project):
                edits = dict.fromkeys(entry.text_fields, everywhere(without_name))
                _edit(entry.of_project(project_id), edits, in_project)
            if expert.status == Expert.Status.IMPORTED:  # an import's preview lists raters, however short their names
                previews = {"report": partial(blank, tombstone=TOMBSTONE, only_under=["raters", "sample", "errors"])}
                _edit(RatingImport.objects.filter(project=project_id), previews, in_project)
        with blanking(project_id=None) as blanked:
            holds.require_no_hold(*project_ids)
            if Erasure.objects.filter(pk=erasure.pk, done_at=None).update(done_at=timezone.now()):
                _forget(expert, without_name)
                blanked.add(Expert, expert.pk)
                audit.record("expert.erased", actor=erasure.decided_by, target=expert)


def _without_full_name(user: User) -> Change:
    """For text that is not their own work. One word in Latin letters is too likely to mean something else."""
    words = user.name.split()
    names = [r"\s+".join(map(re.escape, words))] * (len(words) > 1 or not user.name.isascii())
    pattern = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join([re.escape(user.email), *names])})(?![A-Za-z0-9])", re.I)
    return partial(pattern.sub, MASK)


def _edit(rows: QuerySet, edits: Edits, blanking: Blanking) -> None:
    for batch in in_batches(pk for pk, _ in rows_to_change(rows, edits)):
        with blanking() as blanked:
            blanked.add(rows.model, *change_rows(rows.model._default_manager.filter(pk__in=batch), edits))


def _mask_in_own_work(expert: Expert, project_id: int, blanking: Blanking) -> None:
    """Store what a client has been shown all along: on their tasks, a given or family name alone is masked too."""
    in_prose = partial(without_names, people=[Person(expert.user.name, expert.user.email)])
    in_code = partial(in_prose, is_prose=False)
    of_project = Task.objects.filter(project=project_id)
    own = of_project.filter(Q(author=expert) | Q(pk__in=Assignment.objects.filter(expert=expert).values("task")))
    tasks = of_project.filter(Q(pk__in=own) | Q(source__in=own))
    for entry in TABLE:
        if entry.goes_with and entry.goes_with[0] == TASK:
            code = entry.code.split()
            edits = {name: everywhere(in_code if name in code else in_prose) for name in entry.text_fields}
            _edit(entry.rows(**{f"{entry.goes_with[1]}__in": tasks.values("pk")}), edits, blanking)
    traces = Trace.objects.filter(Q(runs__task__in=tasks) | Q(upload__uploaded_by=expert.user_id), project=project_id)
    for batch in in_batches(list(traces.distinct().values_list("pk", flat=True)), 10):
        if naming := [pk for pk in batch if would_change(pk, in_code, prose=in_prose)]:
            with blanking() as blanked:
                blanked.add(Trace, *(pk for pk in naming if rewrite_trace(pk, in_code, prose=in_prose)))


def _forget(expert: Expert, without_name: Change) -> None:
    user = expert.user
    Job.objects.filter(name=deliver_mail.name, arguments__to=user.email).delete()
    IdempotencyKey.objects.filter(user=user).delete()
    Invitation.objects.filter(user=user).delete()
    rewrite_in_transit(User.objects.all(), without_name)
    for entry in TABLE:
        if entry.personal and entry.model is not User:
            _blank_personal(entry, user, without_name)
    # Releases state a band of experience, so the band stays.
    years = max(least for least in EXPERIENCE_BANDS if least <= expert.years_of_experience)
    Expert.objects.filter(pk=expert.pk).update(years_of_experience=years, hours_a_week=None, away_until=None)
    expert.conflicts.clear()
    user.name, user.email = f"Erased expert {expert.pk}", f"{secrets.token_hex(16)}{DOMAIN}"
    user.time_zone, user.last_login, user.is_active = "UTC", None, False
    user.set_unusable_password()
    user.save()


def _blank_personal(entry: Entry, user: User, without_name: Change) -> None:
    theirs, names = entry.rows(**{entry.person: user.pk}), entry.personal.split()
    if entry.goes_whole:
        theirs.delete()
        return
    change_rows(theirs, dict.fromkeys(names, partial(blank, tombstone=TOMBSTONE)))
    if not entry.project:  # notes on other experts may name them
        notes = [name for name in names if isinstance(entry.model._meta.get_field(name), TextField)]
        change_matching(entry.rows(), dict.fromkeys(notes, without_name))
