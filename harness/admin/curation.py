from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import Project, User
from core.admin import decision
from core.forms import ReasonForm
from harness.curation.stages import Stage
from harness.models.curation import Candidate, Repository
from harness.queue import sandbox_problem
from harness.services import candidates, repositories
from tasks.admin.tasks import TaskAdmin
from tasks.models import Arm, Task

Status = Candidate.Status
TONES = {Status.ACCEPTED: "good", Status.REJECTED: "bad", Status.FAILED: "warn", Status.RETIRED: ""}
MOST_TESTS_SHOWN, MOST_PATCH_BYTES = 500, 50_000
ON_PARENT = "Start from the commit's parent"
ON_PARENT_HELP = "Not from the current code. It avoids conflicts, but the task does not follow the code as it moves."


def _funnel_link(repository: Repository | None = None) -> tuple[str, str]:
    return "Funnel", reverse("curation_funnel") + (f"?repository={repository.pk}" if repository else "")


@admin.register(Repository)
class RepositoryAdmin(ProjectAdmin):
    about = "Curation backs merged changes out of a repository's current code, and runs its tests in the sandbox."
    when_empty = "Add a repository, then give curation a prompt and the commit that answered it."
    fields = ["project", "name", "bundle", "path", "branch", *Repository.COMMAND_FIELDS]
    list_display = ["name", "project", "source", "test_command", "accepted", "sent"]
    list_filter = [("project", VisibleFilter)]
    list_select_related = ["project"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Repository]:
        accepted = Count("candidates", filter=Q(candidates__status=Status.ACCEPTED))
        return super().get_queryset(request).annotate(accepted=accepted, sent=Count("candidates"))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["project", "source"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        """A bundle is never linked to. The form only takes a new one."""
        if obj is None:
            return self.fields
        return ["project", "name", "source", *self.fields[2 if self.has_change_permission(request, obj) else 4 :]]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> forms.Field | None:
        if db_field.name == "bundle":
            kwargs["widget"] = forms.FileInput
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def source(self, repository: Repository) -> str:
        return repository.path or "An uploaded bundle"

    @admin.display(ordering="accepted")
    def accepted(self, repository: Any) -> int:
        return repository.accepted

    @admin.display(description="Candidates", ordering="sent")
    def sent(self, repository: Any) -> int:
        return repository.sent

    def links(self, user: User, row: Repository | None) -> list[tuple[str, str]]:
        adding = f"{reverse('admin:harness_candidate_add')}?repository={row.pk}" if row else ""
        add = [("Add a candidate", adding)] if row and self.may_change(user, row) else []
        return [*add, _funnel_link(row), *super().links(user, row)]

    def create(self, actor: User, project: Project, **values: Any) -> Repository:
        return repositories.create_repository(actor=actor, project_id=project.pk, **values)

    def update(self, actor: User, repository: Repository, **changes: Any) -> None:
        repositories.update_repository(actor=actor, repository_id=repository.pk, **changes)

    @decision("Check its tasks now")
    def refresh(self, actor: User, repository: Repository) -> str:
        """As each day: if the code has moved, its tasks are checked on the new code, and the stale ones retired."""
        candidates.refresh(actor=actor, repository_id=repository.pk)
        return "Its tasks will be checked again if the code has moved."


class CandidateForm(forms.ModelForm):
    on_parent = forms.BooleanField(label=ON_PARENT, required=False, help_text=ON_PARENT_HELP)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "repository" in self.fields:
            self.fields["repository"].required = self.fields["commit"].required = True
            self.fields["commit"].help_text = "The hash of the merged change: a commit, or a merge commit."
            self.fields["prompt"].help_text = "What was asked for, unedited."
            self.fields["reference_arm"].label = "Written by"
            self.fields[
                "reference_arm"
            ].help_text = "The arm that wrote the change, if one did. Results are split by it."

    def _post_clean(self) -> None:
        """The service builds the row, and checks it."""


class CommandsForm(forms.ModelForm):
    class Meta:
        model = Candidate
        fields = Candidate.COMMAND_FIELDS

    def _post_clean(self) -> None:
        """The service checks the row."""


class SendForm(CommandsForm):
    def prepare(self, actor: User, rows: list[Task]) -> None:
        field = self.fields["test_command"]
        field.required = False
        self.initial["test_command"] = rows[0].test_command if len(rows) == 1 else ""
        field.help_text = f"If empty, each task's own, or else pytest. {field.help_text}"


class AgainForm(CommandsForm):
    on_parent = forms.BooleanField(label=ON_PARENT, required=False, help_text=ON_PARENT_HELP)

    def prepare(self, actor: User, rows: list[Candidate]) -> None:
        first = rows[0]
        self.initial = first.command_values() | {"on_parent": first.base == Candidate.Base.PARENT}
        asked = () if len(rows) > 1 else ["on_parent"] if first.repository_id else Candidate.COMMAND_FIELDS
        self.fields = {name: self.fields[name] for name in asked}


def _patch_lines(patch: bytes | memoryview) -> list[tuple[str, str]]:
    """Each line with its style."""
    styles = {"diff ": "file", "+++ ": None, "--- ": None, "index": None, "@@": "place", "+": "added", "-": "removed"}
    lines = bytes(patch[:MOST_PATCH_BYTES]).decode(errors="replace").splitlines()
    styled = [(next((s for start, s in styles.items() if line.startswith(start)), ""), line) for line in lines]
    cut = [("place", "The rest is left out.")] if len(patch) > MOST_PATCH_BYTES else []
    return [(s, line.rpartition(" b/")[2] if s == "file" else line) for s, line in styled if s is not None] + cut


@admin.register(Candidate)
class CandidateAdmin(ProjectAdmin):
    about = "A candidate is a real prompt and the change that was merged for it. Accepted ones go into benchmarks."
    when_empty = "Add a candidate from a repository, or open a task that has a snapshot and choose Send to curation."
    form = CandidateForm
    list_display = ["title", "source", "verdict", "stage_name", "why", "checked_at"]
    list_filter = ["status", ("repository", VisibleFilter), ("project", VisibleFilter), "stage", "cause"]
    list_select_related = ["repository"]
    search_fields = ["title", "^commit"]
    search_help_text = "Search by title or commit."
    summary_template = "admin/harness/candidate_summary.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Candidate]:
        return super().get_queryset(request).defer(*Candidate.HEAVY_FIELDS)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [] if obj else ["repository", "prompt", "commit", "on_parent", "reference_arm"]

    def source(self, candidate: Candidate) -> str:
        return str(candidate.repository or "A task's snapshot")

    @admin.display(description="Status", ordering="status")
    def verdict(self, candidate: Candidate) -> str:
        tone = TONES.get(Status(candidate.status), "info")
        return format_html('<span class="badge {}">{}</span>', tone, candidate.get_status_display())

    @admin.display(description="Stage")
    def stage_name(self, candidate: Candidate) -> str:
        return candidate.get_stage_display()

    def why(self, candidate: Candidate) -> str:
        return candidate.get_cause_display()

    def links(self, user: User, row: Candidate | None) -> list[tuple[str, str]]:
        return [_funnel_link(row.repository if row else None), *super().links(user, row)]

    def summary_context(self, user: User, row: Candidate) -> dict[str, Any]:
        task = row.versions.order_by("-pk").first() if row.status in (Status.ACCEPTED, Status.RETIRED) else None
        stages = list(Stage)
        reached = len(stages) if row.status == Status.ACCEPTED else stages.index(Stage(row.stage or Stage.LINK))
        tone = TONES.get(Status(row.status), "info")
        groups = [("Fail-to-pass", task.fail_to_pass), ("Pass-to-pass", task.pass_to_pass)] if task else []
        patches = [("The real change", task.reference_patch), ("The hidden tests", task.test_patch)] if task else []
        notes = [(title, [(test, row.relevant_by.get(test, "")) for test in tests]) for title, tests in groups]
        return {
            "candidate": row,
            "curated": task,
            "tone": tone,
            "stages": [
                (
                    stage,
                    "passed" if place < reached else "here" if stage == row.stage else "",
                    row.decided_by.get(stage),
                )
                for place, stage in enumerate(stages)
            ],
            "tests": [
                (title, len(tests), tests[:MOST_TESTS_SHOWN])
                for title, tests in [*notes, ("Set aside", sorted(row.excluded.items()))]
                if tests
            ],
            "patches": [(title, _patch_lines(patch)) for title, patch in patches],
            "problem": row.status == Status.WAITING and sandbox_problem(),
        }

    def create(self, actor: User, repository: Repository, reference_arm: Arm | None, **values: Any) -> Candidate:
        arm_id = reference_arm.pk if reference_arm else None
        return candidates.add_candidate(actor=actor, repository_id=repository.pk, reference_arm_id=arm_id, **values)

    @decision("Check again", form=AgainForm, when=lambda row: row.status != Status.WAITING, bulk=True)
    def check_again(self, actor: User, candidate: Candidate, **values: Any) -> str:
        """It goes through every stage again. Benchmarks that hold it stay as they are."""
        candidates.check_again(actor=actor, candidate_id=candidate.pk, **values)
        return "It will be checked again."

    @decision("Retire", form=ReasonForm, when=lambda row: row.status == Status.ACCEPTED, bulk=True)
    def retire(self, actor: User, candidate: Candidate, reason: str) -> str:
        """New benchmarks leave it out. Those that hold it stay as they are."""
        candidates.retire(actor=actor, candidate_id=candidate.pk, reason=reason)
        return "The task is retired."


def _awaits_curation(task: Task) -> bool:
    return candidates.can_be_sent(task) and bool(task.accepted_change) and not hasattr(task, "candidate")


admin.site.unregister(Task)


@admin.register(Task)
class CuratableTaskAdmin(TaskAdmin):
    def links(self, user: User, row: Task | None) -> list[tuple[str, str]]:
        sent = Candidate.objects.filter(task=row).values_list("pk", flat=True) if row else []
        curation = [("Its curation", reverse("admin:harness_candidate_change", args=[pk])) for pk in sent]
        return [*curation, *super().links(user, row)]

    @decision("Send to curation", form=SendForm, when=_awaits_curation, bulk=True)
    def send_to_curation(self, actor: User, task: Task, **commands: Any) -> HttpResponse:
        """Its tests are run in the sandbox, with and without the accepted change, to see whether they can grade it."""
        candidate = candidates.send_task(actor=actor, task_id=task.pk, **commands)
        return redirect("admin:harness_candidate_change", candidate.pk)
