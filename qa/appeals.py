"""An expert's answer to a spot check that went against them."""

from django.db.models import QuerySet

from qa.models import Appeal
from tasks.models import Round


def open_appeals(round: Round) -> QuerySet[Appeal]:
    return Appeal.objects.filter(outcome="", spot_check__judgment__task__round=round)
