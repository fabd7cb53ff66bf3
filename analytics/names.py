"""Keeps experts' names out of the text that results show, since clients read it."""

from collections.abc import Callable
from functools import partial

from django.db.models import Q

from experts.models import Expert
from tasks.models import Assignment, Task
from traces.blinding import blind_text

Mask = Callable[[str], str]


def name_mask(round_id: int) -> Mask:
    seated = Assignment.objects.filter(task__round=round_id).values("expert")
    authors = Task.objects.filter(round=round_id).values("author")
    people = Expert.objects.filter(Q(pk__in=seated) | Q(pk__in=authors)).values_list("user__name", "user__email")
    return partial(blind_text, names=[name for person in people for name in person])
