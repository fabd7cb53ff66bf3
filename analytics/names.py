"""Keeps experts' names out of the text that results show, since clients read it."""

from django.db.models import Q

from experts.models import Expert
from tasks.models import Assignment, Task
from traces.blinding.people import Person


def people_of(round_id: int) -> list[Person]:
    seated = Assignment.objects.filter(task__round=round_id).values("expert")
    authors = Task.objects.filter(round=round_id).values("author")
    experts = Expert.objects.filter(Q(pk__in=seated) | Q(pk__in=authors)).order_by("pk")
    return [Person(*found) for found in experts.values_list("user__name", "user__email")]
