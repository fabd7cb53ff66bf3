from django.db.models import Count, Q
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from compliance.access import READER_ROLES, access_project, acting_user
from harness.benchmarks.access import visible_attempts
from harness.benchmarks.pages import results_context
from harness.models import Attempt, Benchmark, BenchmarkTask
from harness.services.benchmark_exports import open_export
from traces.viewer import TraceView, serve


def _attempt_view(request: HttpRequest, attempt_id: int) -> tuple[Attempt, TraceView]:
    user = acting_user(request)
    attempts = visible_attempts(user).select_related("trace", "run__arm", "run__benchmark").defer("diff", "test_output")
    attempt = get_object_or_404(attempts, pk=attempt_id)
    url = reverse("benchmark_attempt_part", args=[attempt_id])
    return attempt, TraceView(attempt.trace, reader=user, url=url, blind=False, run=attempt)


@require_safe
def attempt(request: HttpRequest, attempt_id: int) -> HttpResponse:
    attempt, view = _attempt_view(request, attempt_id)
    entry = BenchmarkTask.objects.select_related("task__candidate").get(pk=attempt.entry_id)
    siblings = entry.attempts.filter(run=attempt.run_id).only("number", "status", "entry").order_by("number")
    context = {"attempt": attempt, "view": view, "task": entry.task, "siblings": siblings}
    context["fixed"] = len(entry.task.fail_to_pass) - len(attempt.failing)
    context["kept"] = len(entry.task.pass_to_pass) - len(attempt.broken)
    return render(request, "harness/benchmarks/attempt.html", context | {"is_graded": attempt.status in Attempt.GRADED})


@require_safe
def attempt_part(request: HttpRequest, attempt_id: int) -> HttpResponse:
    return serve(request, _attempt_view(request, attempt_id)[1])


@require_safe
def download(request: HttpRequest, benchmark_id: int, format: str) -> FileResponse:
    file, name = open_export(actor=acting_user(request), benchmark_id=benchmark_id, format=format)
    return FileResponse(file, as_attachment=True, filename=name)


@require_safe
def portal(request: HttpRequest, project_id: int, number: int | None = None) -> HttpResponse:
    """What the client sees, also when a manager looks. Without a number, the newest."""
    project = access_project(acting_user(request), project_id, *READER_ROLES)
    shared = project.benchmarks.filter(is_shared=True, status=Benchmark.Status.FROZEN).order_by("-number")
    sized = shared.annotate(task_count=Count("entries", filter=Q(entries__status=BenchmarkTask.Status.KEPT)))
    benchmark = get_object_or_404(sized, number=number) if number is not None else sized.first()
    context = results_context(benchmark, for_client=True) if benchmark else {}
    return render(request, "harness/benchmarks/portal.html", context | {"project": project, "shared": shared})


urlpatterns = [
    path("admin/attempts/<int:attempt_id>/", attempt, name="benchmark_attempt"),
    path("admin/attempts/<int:attempt_id>/part/", attempt_part, name="benchmark_attempt_part"),
    path("admin/benchmarks/<int:benchmark_id>/exports/<slug:format>/", download, name="download_benchmark"),
    path("portal/projects/<int:project_id>/benchmarks/", portal, name="portal_benchmarks"),
    path("portal/projects/<int:project_id>/benchmarks/<int:number>/", portal, name="portal_benchmark"),
]
