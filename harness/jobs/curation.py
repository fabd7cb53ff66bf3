from celery import shared_task
from django.db import transaction

from core.events import subscribe
from core.outbox import enqueue, every
from harness.models.curation import Candidate
from harness.services import checking


@every(days=1)
@shared_task
def refresh_curated_tasks() -> None:
    accepted = Candidate.objects.filter(status=Candidate.Status.ACCEPTED)
    with transaction.atomic():
        for candidate in accepted.filter(task__station__in=checking.UNUSABLE).select_for_update(of=["self"]):
            checking.mark_retired(candidate, "The task that it came from was withdrawn or rejected.")
    for repository_id in accepted.exclude(repository=None).values_list("repository", flat=True).distinct():
        enqueue(checking.refresh_repository, repository_id=repository_id)


@subscribe("repository.changed")
def refresh_changed_repository(repository_id: int) -> None:
    enqueue(checking.refresh_repository, repository_id=repository_id)
