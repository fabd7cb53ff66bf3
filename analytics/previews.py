"""A large open round's figures take too long to work out for each view, so a job keeps a recent copy in the cache."""

from datetime import timedelta

from celery import shared_task
from django.core.cache import cache
from django.utils import timezone

from analytics.design import METHOD_VERSION
from analytics.models import Result
from analytics.results import CACHE_SECONDS, preview
from core.outbox import enqueue
from tasks.models import Round, Task

LARGE_FROM_TASKS = 5000  # settled ones
FRESH_FOR = timedelta(minutes=5)


def needs_job(round: Round) -> bool:
    if round.status != Round.Status.OPEN or round.study.is_shadow_test:
        return False
    settled = round.tasks.filter(purpose=Task.Purpose.WORK, station=Task.Station.SETTLED)
    return settled.values("station")[:LARGE_FROM_TASKS].count() == LARGE_FROM_TASKS


def _key(round_id: int) -> str:
    return f"analytics:recent:{METHOD_VERSION}:{round_id}"


def recent_preview(round: Round) -> Result | None:
    """None until the first job ends. An old copy is shown while the next is made. The caller has checked access."""
    result: Result | None = cache.get(_key(round.pk))
    is_fresh = result and timezone.now() - result.created_at < FRESH_FOR
    if not is_fresh and cache.add(f"{_key(round.pk)}:asked", True, FRESH_FOR.total_seconds()):
        enqueue(work_out_preview, round_id=round.pk)
    if result:
        result.round = round
    return result


@shared_task
def work_out_preview(round_id: int) -> None:
    started = timezone.now()
    result = preview(Round.objects.select_related("study").get(pk=round_id))
    result.created_at = started
    cache.set(_key(round_id), result, CACHE_SECONDS)
