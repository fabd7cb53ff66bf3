from django.urls import reverse

from tasks.access import names_to_mask
from tasks.models import Run
from traces.context import TraceContext, provides_context
from traces.models import Trace


@provides_context
def run_of(trace: Trace) -> TraceContext | None:
    """The first run to use the trace. Later ones are copies, such as gold."""
    runs = Run.objects.filter(trace=trace).select_related("task", "arm").defer("diff", "test_output")
    if not (run := runs.order_by("pk").first()):
        return None
    links = [
        ("Task", run.task.title, reverse("admin:tasks_task_change", args=[run.task_id])),
        ("Arm", run.arm.name, reverse("admin:tasks_arm_change", args=[run.arm_id])),
    ]
    return TraceContext(run, names_to_mask(run.task), links)
