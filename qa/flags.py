"""Flags ask a manager to look. They never change pay, tier or what counts."""

from django.db.models import Q, QuerySet

from qa.models import Flag
from tasks.models import Round


def open_flags(round: Round) -> QuerySet[Flag]:
    in_round = Q(round=round) | Q(judgment__task__round=round)
    return Flag.objects.filter(in_round, project=round.project_id, status=Flag.Status.OPEN)
