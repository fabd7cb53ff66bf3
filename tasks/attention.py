"""Tasks in live rounds that a manager should look at."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet
from django.urls import reverse

from compliance.access import visible_projects
from compliance.models import Role, User
from core.waiting import Waiting
from tasks.models import Assignment, Round, Run, SkipReason, Task


@dataclass(frozen=True)
class Need:
    label: str
    condition: Q

    def among(self, tasks: QuerySet[Task]) -> QuerySet[Task]:
        live = tasks.filter(round__status__in=[Round.Status.DRAFT, Round.Status.OPEN], purpose=Task.Purpose.WORK)
        return live.filter(self.condition).exclude(station__in=Task.ENDED)


_mismatched = Run.objects.filter(model_mismatch=True, is_retried=False)
_broken = Assignment.objects.filter(skip_reason=SkipReason.BROKEN)
NEEDS = {
    "grade": Need("Tasks waiting for a grade", Q(grade=Task.Grade.PENDING, round__study__is_shadow_test=False)),
    "model": Need("Traces that name another model", Q(pk__in=_mismatched.values("task"))),
    "broken": Need("Tasks skipped as broken", Q(pk__in=_broken.values("task")) & ~Q(station=Task.Station.SETTLED)),
}


def waiting_counts(user: User) -> list[Waiting]:
    tasks = Task.objects.filter(project__in=visible_projects(user, Role.MANAGER))
    page = reverse("admin:tasks_task_changelist")
    return [Waiting(need.label, need.among(tasks).count(), f"{page}?needs={name}") for name, need in NEEDS.items()]
