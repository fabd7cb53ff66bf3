from django.urls import reverse

from harness.models import Attempt
from tasks.access import ARM_NAMES
from traces.context import TraceContext, provides_context
from traces.models import Trace


@provides_context
def attempt_of(trace: Trace) -> TraceContext | None:
    attempts = Attempt.objects.filter(trace=trace).select_related("run__arm", "run__benchmark")
    if not (attempt := attempts.defer(*Attempt.HEAVY_FIELDS).first()):
        return None
    names = [name for field in ARM_NAMES if (name := getattr(attempt.run.arm, field))]
    return TraceContext(
        attempt, names, [("Attempt", str(attempt.run), reverse("benchmark_attempt", args=[attempt.pk]))]
    )
