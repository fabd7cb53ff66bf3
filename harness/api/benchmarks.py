from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import STAFF_ROLES
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import Scope, User
from core.api import IdField, PageFilters, ReasonSerializer
from harness.api import benchmark_shapes as shapes
from harness.benchmarks.access import access_benchmark, access_run, is_staff_of, visible_attempts, visible_benchmarks
from harness.benchmarks.results import results_of
from harness.models import Attempt, Benchmark, BenchmarkExport, BenchmarkTask, Candidate, CuratedTask
from harness.services import attempts, benchmark_exports, benchmarks

HEAVY_TASK = [f"task__{name}" for name in CuratedTask.HEAVY_FIELDS]


def _benchmarks(user: User) -> QuerySet[Benchmark]:
    kept = Count("entries", filter=Q(entries__status=BenchmarkTask.Status.KEPT))
    return visible_benchmarks(user).annotate(task_count=kept)


class BenchmarkFilters(PageFilters):
    project = IdField(required=False)


class AttemptFilters(PageFilters):
    run = IdField(required=False)
    status = serializers.ChoiceField(Attempt.Status.choices, required=False)


class Benchmarks(ListEndpoint):
    """The benchmarks of your projects. A client gets those that were shared."""

    serializer_class = shapes.BenchmarkSerializer
    filters = BenchmarkFilters

    def rows(self) -> QuerySet[Benchmark]:
        return _benchmarks(self.actor)

    @extend_schema(responses={201: shapes.BenchmarkSerializer})
    def post(self, request: Request) -> Response:
        """Freeze the project's curated tasks. `status` is `checking` until each has been checked once more."""
        benchmark = benchmarks.freeze_benchmark(actor=self.actor, **self.body(shapes.BenchmarkSerializer))
        return self.created(_benchmarks(self.actor).get(pk=benchmark.pk))


class OneBenchmark(Endpoint):
    serializer_class = shapes.BenchmarkSerializer

    def get(self, request: Request, benchmark_id: int) -> Response:
        return self.show(get_object_or_404(_benchmarks(self.actor), pk=benchmark_id))

    @extend_schema(request=shapes.BenchmarkSharingSerializer)
    def patch(self, request: Request, benchmark_id: int) -> Response:
        """Share its results with the client, or stop."""
        access_benchmark(self.actor, benchmark_id)
        if values := self.body(shapes.BenchmarkSharingSerializer):
            benchmarks.share_benchmark(actor=self.actor, benchmark_id=benchmark_id, **values)
        return self.get(request, benchmark_id)


class BenchmarkTasks(ListEndpoint):
    """The tasks that were considered, with why any was left out."""

    serializer_class = shapes.BenchmarkTaskSerializer

    def rows(self, benchmark_id: int) -> QuerySet[BenchmarkTask]:
        entries = access_benchmark(self.actor, benchmark_id, *STAFF_ROLES).entries.select_related("task__candidate")
        return entries.defer(*HEAVY_TASK, *(f"task__candidate__{name}" for name in Candidate.HEAVY_FIELDS))


class BenchmarkRuns(Endpoint):
    serializer_class = shapes.BenchmarkRunSerializer

    @extend_schema(responses={201: shapes.BenchmarkRunSerializer})
    def post(self, request: Request, benchmark_id: int) -> Response:
        """Have an arm run the benchmark. Follow it in the benchmark's results."""
        access_benchmark(self.actor, benchmark_id)
        values = self.body(shapes.BenchmarkRunSerializer)
        return self.created(attempts.start_run(actor=self.actor, benchmark_id=benchmark_id, **values))


class DiscardRun(Endpoint):
    serializer_class = shapes.BenchmarkRunSerializer

    @extend_schema(request=ReasonSerializer)
    def post(self, request: Request, run_id: int) -> Response:
        """Stop a run and take it out of the results, where it stays listed with the reason."""
        access_run(self.actor, run_id)
        return self.show(attempts.discard_run(actor=self.actor, run_id=run_id, **self.body(ReasonSerializer)))


class RetryVoidAttempts(Endpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, benchmark_id: int) -> Response:
        """Queue the void attempts again."""
        attempts.retry_void_attempts(actor=self.actor, benchmark_id=benchmark_id)
        return Response(status=204)


class BenchmarkResults(Endpoint):
    serializer_class = shapes.BenchmarkResultsSerializer

    def get(self, request: Request, benchmark_id: int) -> Response:
        """Solve rates with 95% intervals, and changes between versions. A client gets finished runs only."""
        benchmark = get_object_or_404(visible_benchmarks(self.actor), pk=benchmark_id)
        return self.show(results_of(benchmark, for_client=not is_staff_of(self.actor, benchmark)))


class Attempts(ListEndpoint):
    """A benchmark's attempts, without their diffs and output."""

    serializer_class = shapes.AttemptSerializer
    filters = AttemptFilters

    def rows(self, benchmark_id: int) -> QuerySet[Attempt]:
        benchmark = access_benchmark(self.actor, benchmark_id, *STAFF_ROLES)
        return Attempt.objects.filter(run__benchmark=benchmark).defer(*Attempt.HEAVY_FIELDS)


class OneAttempt(Endpoint):
    serializer_class = shapes.AttemptRecordSerializer

    def get(self, request: Request, attempt_id: int) -> Response:
        return self.show(get_object_or_404(visible_attempts(self.actor), pk=attempt_id))


class Export(Endpoint):
    serializer_class = shapes.BenchmarkExportSerializer

    def get(self, request: Request, benchmark_id: int, format_name: str) -> Response:
        benchmark = access_benchmark(self.actor, benchmark_id, *STAFF_ROLES)
        return self.show(get_object_or_404(BenchmarkExport, benchmark=benchmark, format=format_name))

    @extend_schema(request=None)
    def put(self, request: Request, benchmark_id: int, format_name: str) -> Response:
        """Build the export, `swe-bench` or `harbor`, unless it exists. Download it once `status` is `ready`."""
        return self.show(
            benchmark_exports.request_export(actor=self.actor, benchmark_id=benchmark_id, format=format_name)
        )


class DownloadExport(Endpoint):
    scope = Scope.MANAGE  # it holds the answers

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, benchmark_id: int, format_name: str) -> Any:
        file, name = benchmark_exports.open_export(actor=self.actor, benchmark_id=benchmark_id, format=format_name)
        return FileResponse(file, as_attachment=True, filename=name)


ONE = "benchmarks/<int:benchmark_id>"
urlpatterns = [
    path("benchmarks/", Benchmarks.as_view(), name="api_benchmarks"),
    path(f"{ONE}/", OneBenchmark.as_view(), name="api_benchmark"),
    path(f"{ONE}/tasks/", BenchmarkTasks.as_view(), name="api_benchmark_tasks"),
    path(f"{ONE}/runs/", BenchmarkRuns.as_view(), name="api_benchmark_runs"),
    path(f"{ONE}/retry/", RetryVoidAttempts.as_view(), name="api_retry_benchmark"),
    path(f"{ONE}/results/", BenchmarkResults.as_view(), name="api_benchmark_results"),
    path(f"{ONE}/attempts/", Attempts.as_view(), name="api_benchmark_attempts"),
    path(f"{ONE}/exports/<slug:format_name>/", Export.as_view(), name="api_benchmark_export"),
    path(f"{ONE}/exports/<slug:format_name>/download/", DownloadExport.as_view(), name="api_download_benchmark"),
    path("benchmark-runs/<int:run_id>/discard/", DiscardRun.as_view(), name="api_discard_benchmark_run"),
    path("benchmark-attempts/<int:attempt_id>/", OneAttempt.as_view(), name="api_benchmark_attempt"),
]
