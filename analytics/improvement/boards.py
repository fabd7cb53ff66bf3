"""Keeps pages quick: a board is stored until its logs change, and a large one is worked out by a job."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from celery import shared_task
from django.db.models import Count, Max
from django.utils import timezone

from analytics.design import Data
from analytics.improvement.question import METHOD_VERSION, Question
from analytics.improvement.wording import in_words
from analytics.models import Draw, StoredBoard
from compliance.models import Project
from core.outbox import enqueue, every

MOST_LOGS_IN_REQUEST = 2000
KEPT_FOR = timedelta(days=30)


@dataclass(frozen=True)
class Answer:
    figures: Data | None  # None until a large board's first job has run
    computed_at: datetime | None
    is_updating: bool  # a job is under way, and any figures are from before the logs last changed


def current_board(project: Project, question: Question) -> Answer:
    """The caller has checked that the reader may see the project."""
    logs, fingerprint = _state(project.pk, question)
    stored, _ = StoredBoard.objects.get_or_create(project=project, question=str(question))
    if stored.fingerprint != fingerprint:
        if logs <= MOST_LOGS_IN_REQUEST:
            _store(stored, fingerprint)
        else:
            # One job for each stored version, however many people ask and however fast logs arrive.
            key = f"board:{stored.pk}:{stored.updated_at.timestamp()}"
            enqueue(update_board, key=key, board_id=stored.pk)
    is_updating = stored.fingerprint != fingerprint
    if stored.data is None or stored.data["method_version"] != METHOD_VERSION:
        return Answer(None, None, is_updating)
    return Answer(in_words(stored.data, dict(project.arms.values_list("pk", "name"))), stored.updated_at, is_updating)


@shared_task
def update_board(board_id: int) -> None:
    if stored := StoredBoard.objects.filter(pk=board_id).first():
        _store(stored, _state(stored.project_id, Question.parse(stored.question))[1])


@every(days=1)
@shared_task
def forget_old_boards() -> None:
    StoredBoard.objects.filter(updated_at__lt=timezone.now() - KEPT_FOR).delete()


def _state(project_id: int, question: Question) -> tuple[int, str]:
    """Taken before the logs are read, so that one which arrives meanwhile leaves the board out of date."""
    logs = question.logs(project_id).aggregate(count=Count("*"), last=Max("pk"), mined=Max("mined_at"))
    draws = Draw.objects.filter(project=project_id).count() if question.is_randomised else 0
    return logs["count"], " ".join(map(str, [METHOD_VERSION, draws, *logs.values()]))


def _store(stored: StoredBoard, fingerprint: str) -> None:
    from analytics.improvement.figures import board_figures

    stored.data = board_figures(stored.project_id, Question.parse(stored.question))
    stored.fingerprint, stored.updated_at = fingerprint, timezone.now()
    StoredBoard.objects.filter(pk=stored.pk).update(
        data=stored.data, fingerprint=fingerprint, updated_at=stored.updated_at
    )
