from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import Project, User
from core.admin import decision
from core.forms import reason_field
from harness.benchmarks.pages import staff_context
from harness.models import Attempt, Benchmark, BenchmarkExport, BenchmarkRun, BenchmarkTask, Candidate, CuratedTask
from harness.services import attempts, benchmark_exports, benchmarks
from tasks.models import Arm


class RunForm(forms.ModelForm):
    arms = forms.ModelMultipleChoiceField(
        Arm.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        help_text="Those that have a command under Agents, and no run of this benchmark.",
    )
    field_order = ["arms"]

    class Meta:
        model = BenchmarkRun
        fields = ["attempts_per_task", "minutes"]

    def prepare(self, actor: User, rows: list[Benchmark]) -> None:
        done = rows[0].runs.filter(discard_reason="").values("arm")
        arms = rows[0].project.arms.filter(agent__isnull=False).exclude(pk__in=done)
        self.fields["arms"].queryset = arms.order_by("pk")  # type: ignore[attr-defined]
        if not arms.exists():
            self.fields[
                "arms"
            ].help_text = "No arm is left to run. Give another a command under Agents, or discard a run."


class DiscardForm(forms.Form):
    run = forms.ModelChoiceField(BenchmarkRun.objects.none())
    reason = reason_field(help_text="The client can read this.")

    def prepare(self, actor: User, rows: list[Benchmark]) -> None:
        self.fields["run"].queryset = rows[0].runs.filter(discard_reason="").select_related("arm")  # type: ignore[attr-defined]


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=BenchmarkExport.Format.choices, widget=forms.RadioSelect)


def _has_void_attempts(benchmark: Benchmark) -> bool:
    return benchmark.runs.filter(discard_reason="", attempts__status=Attempt.Status.VOID).exists()


@admin.register(Benchmark)
class BenchmarkAdmin(ProjectAdmin):
    about = "A benchmark freezes the curated tasks as they are now, after checking each once more. Arms then run it."
    when_empty = "Once curation has accepted some tasks, add a benchmark to freeze them."
    list_display = ["__str__", "project", "status", "tasks", "arms", "is_shared", "frozen_at"]
    list_filter = [("project", VisibleFilter), "status"]
    list_select_related = ["project"]
    summary_template = "harness/benchmarks/summary.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Benchmark]:
        kept = Count("entries", filter=Q(entries__status=BenchmarkTask.Status.KEPT), distinct=True)
        counted = Count("runs", filter=Q(runs__discard_reason=""), distinct=True)
        return super().get_queryset(request).annotate(task_count=kept, arm_count=counted)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["project", "repository", "note", *(["is_shared", "created_by", "frozen_at"] if obj else [])]

    def tasks(self, benchmark: Any) -> int:
        return benchmark.task_count

    def arms(self, benchmark: Any) -> int:
        return benchmark.arm_count

    def summary_context(self, user: User, row: Benchmark) -> dict[str, Any]:
        return staff_context(row) | {"may_download": self.may_change(user, row)}

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        is_in_portal = row and row.is_shared and row.status == Benchmark.Status.FROZEN
        portal = (
            [("In the portal", reverse("portal_benchmark", args=[row.project_id, row.number]))] if is_in_portal else []
        )
        return portal + super().links(user, row)

    def create(self, actor: User, project: Project, repository: Any, note: str) -> Benchmark:
        repository_id = repository and repository.pk
        return benchmarks.freeze_benchmark(actor=actor, project_id=project.pk, repository_id=repository_id, note=note)

    @decision("Run arms", form=RunForm, when=lambda benchmark: benchmark.status != Benchmark.Status.EMPTY)
    def run(self, actor: User, benchmark: Benchmark, arms: list[Arm], **budget: int) -> str:
        """Each attempt starts from a fresh tree with no history, and is graded by tests that the agent never sees."""
        with transaction.atomic():
            for arm in arms:
                attempts.start_run(actor=actor, benchmark_id=benchmark.pk, arm_id=arm.pk, **budget)
        return "The attempts are queued."

    @decision("Retry void attempts", when=_has_void_attempts)
    def retry(self, actor: User, benchmark: Benchmark) -> str:
        """They run again with the same command. To change the command, discard the run and start another."""
        return f"Attempts queued again: {attempts.retry_void_attempts(actor=actor, benchmark_id=benchmark.pk):,}."

    @decision(
        "Discard a run", form=DiscardForm, when=lambda benchmark: benchmark.runs.filter(discard_reason="").exists()
    )
    def discard(self, actor: User, benchmark: Benchmark, run: BenchmarkRun, reason: str) -> str:
        """It stops counting, its waiting attempts never start, and the arm can run again. It stays listed."""
        attempts.discard_run(actor=actor, run_id=run.pk, reason=reason)
        return "The run is discarded."

    @decision("Export", form=ExportForm, when=lambda benchmark: benchmark.status == Benchmark.Status.FROZEN)
    def export(self, actor: User, benchmark: Benchmark, format: str) -> str:
        """The ZIP holds each task's code, its real change and its hidden tests."""
        benchmark_exports.request_export(actor=actor, benchmark_id=benchmark.pk, format=format)
        return "The export appears below once it is built."

    @decision("Share with the client", when=lambda benchmark: not benchmark.is_shared)
    def share(self, actor: User, benchmark: Benchmark) -> str:
        """The portal shows the solve rates of finished runs, later ones too. It never shows a task or an attempt."""
        benchmarks.share_benchmark(actor=actor, benchmark_id=benchmark.pk, is_shared=True)
        return "The client can see its results."

    @decision("Stop sharing", when=lambda benchmark: benchmark.is_shared)
    def unshare(self, actor: User, benchmark: Benchmark) -> str:
        """It leaves the client's portal."""
        benchmarks.share_benchmark(actor=actor, benchmark_id=benchmark.pk, is_shared=False)
        return "The client no longer sees it."


@admin.register(Attempt)
class AttemptAdmin(ProjectAdmin):
    about = "Each try by an arm at a benchmark's task, with its diff, test results and trace."
    when_empty = "Open a benchmark and choose Run arms."
    project_path = "run__benchmark__project"
    list_display = ["task", "attempt", "result"]
    list_filter = ["status", ("run__benchmark", VisibleFilter), ("run__arm", VisibleFilter)]
    list_select_related = ["run__arm", "run__benchmark", "entry__task__candidate"]
    search_fields = ["entry__task__candidate__title"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Attempt]:
        heavy = [f"entry__task__{name}" for name in CuratedTask.HEAVY_FIELDS]
        heavy += [f"entry__task__candidate__{name}" for name in Candidate.HEAVY_FIELDS]
        return super().get_queryset(request).defer(*Attempt.HEAVY_FIELDS, *heavy)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("benchmark_attempt", self.get_object(request, object_id).pk)

    def task(self, attempt: Attempt) -> str:
        return str(attempt.entry)

    def attempt(self, attempt: Attempt) -> str:
        return f"{attempt.run}, no. {attempt.number}{' (discarded)' if attempt.run.discard_reason else ''}"

    @admin.display(ordering="status")
    def result(self, attempt: Attempt) -> str:
        return format_html('<span class="badge {}">{}</span>', attempt.tone, attempt.get_status_display())
