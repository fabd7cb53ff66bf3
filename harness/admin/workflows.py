from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from compliance.access import acting_user, visible_projects
from compliance.admin.scoped import ProjectAdmin, VisibleFilter, audit_link
from compliance.models import Project, Role, User
from core.admin import decision
from harness.models import Workflow, WorkflowRun
from harness.queue import sandbox_problem
from harness.services.workflows import managing
from harness.views.workflows.pages import stage_table
from harness.workflows.definition import MOST_BYTES, MOST_FILES
from tasks.models import Arm


class NewWorkflowForm(forms.ModelForm):
    archive = forms.FileField(
        label="ZIP of the folder",
        required=False,
        widget=forms.FileInput({"accept": ".zip"}),
        help_text=f"It holds workflow.toml, and at most {MOST_FILES:,} files and {MOST_BYTES // 10**6} MB. "
        "<code>jurybox workflow example DIR</code> makes a folder to start from.",
    )
    example = forms.BooleanField(
        label="Use the compiler example",
        required=False,
        help_text="A small language, built in five stages: lexer, parser, IR, optimiser and code generation.",
    )

    def clean(self) -> dict[str, Any] | None:
        if not self.errors and bool(self.cleaned_data["archive"]) == self.cleaned_data["example"]:
            raise forms.ValidationError("Choose either a ZIP or the example.")
        return super().clean()


class RunsForm(forms.Form):
    arms = forms.ModelMultipleChoiceField(
        Arm.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        help_text="An arm is listed once it has a command under Harness › Agents.",
    )
    modes = forms.MultipleChoiceField(
        choices=[
            ("recovery", "Recovery: a failed stage's output is swapped for the reference"),
            ("cascade", "Cascade: a failed stage's output is passed on"),
        ],
        initial=WorkflowRun.Mode.values,
        widget=forms.CheckboxSelectMultiple,
        help_text="Recovery gain and failure propagation take both.",
    )
    attempts = forms.IntegerField(
        label="Runs of each arm in each mode", min_value=1, max_value=managing.MOST_ATTEMPTS, initial=3
    )

    def prepare(self, actor: User, rows: list[Workflow]) -> None:
        arms = rows[0].project.arms.filter(agent__isnull=False).order_by("name")
        self.fields["arms"].queryset = arms  # type: ignore[attr-defined]


@admin.register(Workflow)
class WorkflowAdmin(ProjectAdmin):
    about = (
        "A workflow is a chain of stages in one workspace. It shows how far an agent gets, and what a failure costs."
    )
    when_empty = "Add a workflow from a ZIP of its folder, or start with the compiler example."
    summary_template = "harness/workflows/summary.html"
    list_display = ["name", "version", "project", "status", "results", "is_shared", "created_at"]
    list_filter = [("project", VisibleFilter), "status"]
    list_select_related = ["project"]
    view_on_site = False
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Workflow]:
        return super().get_queryset(request).annotate(run_count=Count("runs"))

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs | ({} if obj else {"form": NewWorkflowForm}))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["project", "is_shared", "created_by", "created_at"] if obj else ["project", "archive", "example"]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        managed = visible_projects(acting_user(request), Role.MANAGER)
        return super().formfield_for_foreignkey(db_field, request, queryset=managed, **kwargs)

    def results(self, workflow: Any) -> str:
        count = workflow.run_count
        return format_html('<a href="{}">{} run{}</a>', workflow.get_absolute_url(), count, "s" * (count != 1))

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return [("Results", row.get_absolute_url()), audit_link(row)] if row else []

    def summary_context(self, user: User, row: Workflow) -> dict[str, Any]:
        problem = sandbox_problem() if row.status == Workflow.Status.CHECKING else None
        return {"workflow": row, "stages": stage_table(row), "sandbox_problem": problem}

    def create(self, actor: User, project: Project, archive: Any, example: bool) -> Workflow:
        return managing.add_workflow(actor=actor, project_id=project.pk, archive=archive)

    @decision("Run arms", form=RunsForm, when=lambda row: row.status != Workflow.Status.UNUSABLE)
    def run_arms(self, actor: User, row: Workflow, arms: QuerySet[Arm], **values: Any) -> HttpResponse:
        """Each run takes an arm through every stage, on a worker. Whatever its model costs is spent on each run."""
        managing.start_runs(actor=actor, workflow_id=row.pk, arm_ids=[arm.pk for arm in arms], **values)
        return redirect(row)

    @decision("Check again", when=lambda row: row.status == Workflow.Status.UNUSABLE)
    def check_again(self, actor: User, row: Workflow) -> str:
        """This helps if the worker lacked a program. To correct the workflow itself, add it again."""
        managing.check_again(actor=actor, workflow_id=row.pk)
        return "It will be checked again."

    @decision("Share with the client", when=lambda row: not row.is_shared)
    def share(self, actor: User, row: Workflow) -> str:
        """The client sees the results, prompts, outputs and traces of this workflow, and of its later runs too. They
        get no grader and no log, but a trace may quote a reference that was swapped in."""
        managing.share_workflow(actor=actor, workflow_id=row.pk, is_shared=True)
        return "The client now finds it in the portal."

    @decision("Stop sharing", when=lambda row: row.is_shared)
    def unshare(self, actor: User, row: Workflow) -> str:
        """The client no longer sees this workflow or its runs."""
        managing.share_workflow(actor=actor, workflow_id=row.pk, is_shared=False)
        return "It is hidden from the client."


@admin.register(WorkflowRun)
class WorkflowRunAdmin(ProjectAdmin):
    about = "A run takes one arm through the stages of a workflow."
    when_empty = 'Open a workflow, and choose "Run arms".'
    project_path = "workflow__project"
    fields = ["workflow", "arm", "mode", "status", "void_reason", "command", "created_at", "ended_at"]
    list_display = ["run", "status", "mode", "arm", "workflow", "created_at"]
    list_display_links = None
    view_on_site = False
    list_filter = [("workflow", VisibleFilter), ("arm", VisibleFilter), "mode", "status"]
    list_select_related = ["workflow", "arm"]

    def run(self, row: WorkflowRun) -> str:
        return format_html('<a href="{}">Run&nbsp;{}</a>', reverse("workflow_run", args=[row.pk]), row.pk)

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return [("Stages", row.get_absolute_url()), audit_link(row)] if row else []

    @decision("Cancel", when=lambda row: row.status in WorkflowRun.UNENDED, bulk=True)
    def cancel(self, actor: User, row: WorkflowRun) -> str:
        """No further stage starts, and the run counts in no figure. A stage that is under way runs to its end."""
        managing.cancel_run(actor=actor, run_id=row.pk)
        return "The run is cancelled."
