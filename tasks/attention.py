"""Tasks in live rounds that a manager should look at."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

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
    "grade": Need("Waiting for a grade", Q(grade=Task.Grade.PENDING)),
    "model": Need("Trace names another model", Q(pk__in=_mismatched.values("task"))),
    "broken": Need("Skipped as broken", Q(pk__in=_broken.values("task")) & ~Q(station=Task.Station.SETTLED)),
}
