"""Benchmarks for tests: with a real task for the sandbox, or with rows alone for figures and pages."""

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from harness.curation.git import cloned
from harness.models import Attempt, Benchmark, BenchmarkTask, Candidate, CuratedTask, Repository
from harness.services.agents import set_agent
from harness.services.attempts import start_run
from tests import factories
from tests.harness.repositories import FIX, PROMPT, PYTEST, SHOP, Repo


def mean_task(folder):
    """The fields of the task that curation makes of `FIX`."""
    repo = Repo(folder / "repo", SHOP)
    repo.commit({".gitignore": "stats.py\n"})  # a tracked file may match an ignore rule
    revision = repo.commit(FIX)
    with cloned(repo.path) as clone:
        clone.archive(revision, folder / "snapshot.tar.gz")
        reference, tests = (clone.patch(f"{revision}^", revision, [path]) for path in FIX)
    return {
        "revision": revision,
        "snapshot": default_storage.save("tests/mean.tar.gz", ContentFile((folder / "snapshot.tar.gz").read_bytes())),
        "reference_patch": reference,
        "test_patch": tests,
        "changed_files": ["src/shop/stats.py"],
        "test_files": ["tests/test_stats.py"],
        "fail_to_pass": ["tests/test_stats.py::test_mean"],
        "pass_to_pass": ["tests/test_stats.py::test_largest"],
        "test_command": PYTEST,
    }


def make_curated(project, *, title="Fix the mean", candidate=None, **fields):
    repository = Repository.objects.get_or_create(project=project, name="Our shop")[0]
    candidate = candidate or Candidate.objects.create(
        project=project,
        repository=repository,
        title=title,
        commit="0" * 40,
        status=Candidate.Status.ACCEPTED,
        created_by=factories.manager_of(project),
    )
    candidate.versions.update(is_current=False)
    lists = {"changed_files": [], "test_files": [], "fail_to_pass": ["test_new"], "pass_to_pass": []}
    return CuratedTask.objects.create(project=project, candidate=candidate, **{"prompt": PROMPT} | lists | fields)


def make_frozen(project, tasks, **fields):
    benchmark = Benchmark.objects.create(
        project=project,
        number=project.benchmarks.count() + 1,
        status=Benchmark.Status.FROZEN,
        created_by=factories.manager_of(project),
        **fields,
    )
    BenchmarkTask.objects.bulk_create(BenchmarkTask(benchmark=benchmark, task=task, status="kept") for task in tasks)
    return benchmark


def arm_running(project, command="true", *, variables=(), **values):
    arm = factories.make_arm(project, **values)
    set_agent(actor=factories.manager_of(project), arm_id=arm.pk, command=command, variables=variables)
    return arm


def start(benchmark, arm, **budget):
    return start_run(actor=benchmark.created_by, benchmark_id=benchmark.pk, arm_id=arm.pk, **budget)


def make_run(benchmark, arm, marks):
    """`marks` has a word for each task and a letter for each attempt: Solved, Unsolved, Void or Waiting."""
    run = start(benchmark, arm)
    statuses = {"S": "solved", "U": "unsolved", "V": "void", "W": "waiting"}
    attempts = list(run.attempts.order_by("entry", "number"))
    for attempt, letter in zip(attempts, marks.replace(" ", ""), strict=True):
        attempt.status = statuses[letter]
    Attempt.objects.bulk_update(attempts, ["status"])
    return run
