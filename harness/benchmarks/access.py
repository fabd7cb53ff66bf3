from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from compliance.access import STAFF_ROLES, visible_projects
from compliance.models import Role, User
from harness.models import Attempt, Benchmark, BenchmarkRun


def visible_benchmarks(user: User) -> QuerySet[Benchmark]:
    """Staff see all of their projects', and a client those that were shared."""
    as_client = Q(project__in=visible_projects(user, Role.CLIENT), is_shared=True)
    return Benchmark.objects.filter(as_client | Q(project__in=visible_projects(user, *STAFF_ROLES)))


def is_staff_of(user: User, benchmark: Benchmark) -> bool:
    return visible_projects(user, *STAFF_ROLES).filter(pk=benchmark.project_id).exists()


def access_benchmark(user: User, benchmark_id: int, *roles: Role, lock: bool = False) -> Benchmark:
    """For a manager, unless other roles are named."""
    benchmarks = Benchmark.objects.filter(project__in=visible_projects(user, *roles or [Role.MANAGER]))
    return get_object_or_404(benchmarks.select_for_update(no_key=True) if lock else benchmarks, pk=benchmark_id)


def access_run(user: User, run_id: int) -> BenchmarkRun:
    runs = BenchmarkRun.objects.filter(benchmark__project__in=visible_projects(user, Role.MANAGER))
    return get_object_or_404(runs.select_related("benchmark", "arm"), pk=run_id)


def visible_attempts(user: User) -> QuerySet[Attempt]:
    """For staff only, since an attempt shows the hidden tests."""
    return Attempt.objects.filter(run__benchmark__project__in=visible_projects(user, *STAFF_ROLES))
