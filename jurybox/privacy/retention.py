"""A project's rule for how long its content is kept. Scores, figures and the record of decisions outlive it."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import CharField, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from compliance import audit, holds
from compliance.access import access_project
from compliance.models import AuditEvent, RetentionRule, Role, Tombstone, User
from core.errors import RuleError
from core.validation import refuse_field
from harness.models import Attempt, Benchmark, Candidate, Repository, Workflow, WorkflowRun
from harness.services.checking import mark_retired
from jurybox.privacy.files import remove_files
from jurybox.privacy.inventory import TABLE
from jurybox.privacy.rewriting import blank, change_rows, in_batches, values_of
from qa.models import Gold
from releases.models import Release
from scoring.models import RatingImport
from tasks.models import Round, Run, Task
from traces.models import Trace, Upload
from traces.services.rewriting import empty_trace

TOMBSTONE = "[Removed under the retention rule]"
GRACE = timedelta(days=1)
MOST_DAYS = 7300
BATCH_UNITS = 25  # on SQLite, every other writer waits for a batch
RETENTION = Tombstone.Cause.RETENTION


@transaction.atomic
def set_rule(*, actor: User, project_id: int, days: int | None) -> RetentionRule:
    """Without `days`, content is kept for good."""
    project = access_project(actor, project_id, Role.MANAGER)
    if project.is_builtin:
        raise RuleError("The built-in project holds no client data, so it has no retention rule.")
    if days is not None and not 1 <= days <= MOST_DAYS:
        raise refuse_field("days", f"Give from 1 to {MOST_DAYS:,} days, or leave it empty.")
    now = timezone.now()
    rule, _ = RetentionRule.objects.select_for_update().get_or_create(project=project, defaults={"starts_at": now})
    if days and (rule.days is None or days < rule.days):
        rule.starts_at = now + GRACE
    before, rule.days = rule.days, days
    rule.save()
    audit.record("retention.set", actor=actor, target=rule, days=days, before=before)
    return rule


def past_their_time(project_id: int, cutoff: datetime) -> list[QuerySet]:
    """What ended before the cutoff, a list for each `Entry.goes_with`. Rounds are first, so none reopens half empty."""
    own = Q(project=project_id)
    old = own & Q(created_at__lt=cutoff)
    ended = Round.objects.filter(own, status__in=[Round.Status.CLOSED, Round.Status.RELEASED])
    ended = ended.exclude(releases__status__in=Release.PENDING)
    rounds = ended.filter(closed_at__lt=cutoff).exclude(released_at__gte=cutoff)

    def is_over(task: str) -> Q:
        """A copy of gold goes with its source, once its own round has ended."""
        stale_copy = {"purpose": Task.Purpose.GOLD, "round__in": ended, "source__round__in": rounds}
        return Q(**{f"{task}round__in": rounds}) | Q(**{f"{task}{key}": value for key, value in stale_copy.items()})

    runs_of_trace = Run.objects.filter(trace=OuterRef("pk"))
    kept_runs = runs_of_trace.filter(~Exists(Run.objects.filter(is_over("task__"), pk=OuterRef("pk"))))
    busy = Attempt.objects.filter(status__in=Attempt.UNDER_WAY).values("entry__task__candidate")
    candidates = Candidate.objects.filter(old).exclude(status__in=Candidate.UNDER_WAY).exclude(pk__in=busy)
    changed = AuditEvent.objects.filter(own, action="repository.changed", at__gte=cutoff).values("target_id")
    repositories = Repository.objects.filter(old).alias(key=Cast("pk", CharField())).exclude(key__in=changed)
    runs = WorkflowRun.objects.filter(workflow__project=project_id)
    recent_runs = runs.filter(Q(ended_at=None) | Q(ended_at__gte=cutoff))
    return [
        rounds,
        Task.objects.filter(own, is_over("")),
        Trace.objects.filter(old, ~Exists(kept_runs), emptied_at=None),
        Upload.objects.filter(old).exclude(status=Upload.Status.WAITING),
        RatingImport.objects.filter(old),
        repositories.exclude(bundle=""),
        candidates,
        Benchmark.objects.filter(own, pk__in=Benchmark.objects.filter(entries__task__candidate__in=candidates)),
        Attempt.objects.filter(run__benchmark__project=project_id, finished_at__lt=cutoff).exclude(
            status__in=Attempt.UNDER_WAY
        ),
        runs.filter(ended_at__lt=cutoff),
        Workflow.objects.filter(old).exclude(pk__in=recent_runs.values("workflow")),
    ]


def apply_rules() -> None:
    for rule in RetentionRule.objects.filter(days__isnull=False, starts_at__lte=timezone.now()):
        with suppress(holds.HeldError):
            _apply(rule)


def _apply(rule: RetentionRule) -> None:
    is_unchanged = RetentionRule.objects.filter(pk=rule.pk, days=rule.days).exists
    for units in past_their_time(rule.project_id, timezone.now() - timedelta(days=rule.days or 0)):
        for batch in in_batches(pk for (pk,) in values_of(units)):
            for some in in_batches(_not_yet_emptied(units, batch), BATCH_UNITS):
                if not is_unchanged():
                    return
                with holds.blanking(RETENTION, under=rule, project_id=rule.project_id, actor=None) as blanked:
                    locked = units.filter(pk__in=some).order_by("pk").select_for_update(of=["self"], no_key=True)
                    ids = list(locked.values_list("pk", flat=True))
                    _empty(units.model, ids)
                    blanked.add(units.model, *ids)


def _not_yet_emptied(units: QuerySet, ids: list[Any]) -> list[Any]:
    if units.model is Repository:  # it can be given a new bundle
        return ids
    done = set(holds.tombstones(units.model, *ids).filter(cause=RETENTION).values_list("target_id", flat=True))
    return [pk for pk in ids if str(pk) not in done]


def _empty(model: Any, ids: list[Any]) -> None:
    if model is Trace:
        for pk in ids:
            empty_trace(pk, TOMBSTONE)
    elif model is Task:
        in_use = Gold.objects.filter(source__in=ids).exclude(status=Gold.Status.RETIRED)
        in_use.update(status=Gold.Status.RETIRED, note=TOMBSTONE)
    elif model is Candidate:
        for candidate in Candidate.objects.filter(pk__in=ids, status=Candidate.Status.ACCEPTED):
            mark_retired(candidate, TOMBSTONE)
    for entry in TABLE:
        if entry.goes_with and entry.goes_with[0] == model._meta.label:
            rows, names = entry.rows(**{f"{entry.goes_with[1]}__in": ids}), entry.content.split()
            edits = {
                name: partial(blank, tombstone=TOMBSTONE, only_under=entry.only_under.get(name, "").split())
                for name in names
                if name not in entry.file_fields
            }
            change_rows(rows, edits)
            for name in set(names) & set(entry.file_fields):
                remove_files(rows, name, cause=RETENTION, actor=None)
