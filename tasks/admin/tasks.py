from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import User
from core.admin import decision
from core.forms import ReasonForm
from experts.models import LEVEL_CHOICES, Expert, Stack
from tasks.attention import NEEDS
from tasks.checklist import describe
from tasks.eligibility import standings
from tasks.models import Seat, Task
from tasks.services import assignments, grading, snapshots


class GradeForm(forms.Form):
    difficulty = forms.TypedChoiceField(
        choices=[("", "As suggested"), *LEVEL_CHOICES], coerce=int, empty_value=None, required=False
    )
    stack = forms.ModelChoiceField(Stack.objects.all(), required=False, empty_label="As it is")


class AssignForm(forms.Form):
    expert = forms.ModelChoiceField(Expert.objects.none(), help_text="The same rules apply as for a claim.")

    def prepare(self, actor: User, rows: list[Task]) -> None:
        task, field = rows[0], self.fields["expert"]
        assert isinstance(field, forms.ModelChoiceField)
        pool = {standing.expert.pk: standing for standing in standings(task.round)}

        def label(expert: Expert) -> str:
            standing = pool[expert.pk]
            obstacle = standing.obstacle(task.stack, task.difficulty)
            return f"{expert} ({obstacle or f'tier {standing.tiers[task.stack_id]}, holds {standing.held}'})"

        field.label_from_instance = label  # type: ignore[method-assign,assignment]
        field.queryset = Expert.objects.filter(pk__in=pool).select_related("user").order_by("user__name")


class PriorityForm(forms.Form):
    priority = forms.IntegerField(min_value=-100, max_value=100, initial=1, help_text="Higher goes first. 0 is usual.")


class SnapshotForm(forms.Form):
    snapshot = forms.FileField(help_text="A ZIP from git archive -o snapshot.zip HEAD.")


def is_live(task: Task) -> bool:
    return task.station not in Task.ENDED and task.round.status in ("draft", "open") and task.purpose == "work"


def awaits_grade(task: Task) -> bool:
    return is_live(task) and task.grade != Task.Grade.CONFIRMED


class NeedsFilter(admin.SimpleListFilter):
    title = "attention"
    parameter_name = "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, need.label) for name, need in NEEDS.items()]

    def queryset(self, request: HttpRequest, tasks: QuerySet) -> QuerySet:
        need = NEEDS.get(self.value() or "")
        return need.among(tasks) if need else tasks


@admin.register(Task)
class TaskAdmin(ProjectAdmin):
    about = "Experts propose tasks. To add or import your own, open a round's board."
    when_empty = "No tasks yet. Open a round, and its pool can propose them; or import some from the round's board."
    list_display = ["title", "round", "station", "stack", "difficulty", "grade", "author"]
    list_filter = [
        NeedsFilter,
        "station",
        ("round", VisibleFilter),
        "stack",
        "difficulty",
        "category",
        "purpose",
        "origin",
        "is_adversarial",
    ]
    list_select_related = ["round__study", "stack", "author__user"]
    search_fields = ["title", "=key"]
    search_help_text = "Search by title, or by the id that an import gave."
    fieldsets = [(None, {"fields": []})]  # the summary says it all
    summary_template = "admin/tasks/task_summary.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Task]:
        return super().get_queryset(request).defer(*Task.HEAVY_FIELDS)

    def links(self, user: User, row: Task | None) -> list[tuple[str, str]]:
        if row is None:
            return []
        download = [("Download the snapshot", reverse("task_snapshot", args=[row.pk]))] if row.snapshot else []
        return [*download, ("Round board", reverse("round_board", args=[row.round_id])), *super().links(user, row)]

    def summary_context(self, user: User, row: Task) -> dict[str, Any]:
        return {
            "task": row,
            "checklist": describe(row.checklist),
            "runs": row.runs.select_related("arm", "trace").defer("diff", "test_output").order_by("pk"),
            "open_seats": row.seats.filter(state=Seat.State.OPEN),
            "assignments": row.assignments.select_related("expert__user", "seat").order_by("claimed_at"),
        }

    @decision("Confirm the grade", form=GradeForm, when=awaits_grade, bulk=True)
    def confirm_grade(self, actor: User, task: Task, **values: Any) -> str:
        """Only experts whose tier in its stack is at least the difficulty can take a seat on it."""
        task = grading.confirm_grade(actor=actor, task_id=task.pk, **values)
        return f"Confirmed at difficulty {task.difficulty}."

    @decision("Send back", form=ReasonForm, when=lambda task: awaits_grade(task) and bool(task.author_id), bulk=True)
    def send_back(self, actor: User, task: Task, reason: str) -> str:
        """The author reads your reason, changes the task and puts it up for grading again."""
        grading.send_back(actor=actor, task_id=task.pk, reason=reason)
        return "The task is back with its author."

    @decision("Reject", form=ReasonForm, when=awaits_grade, bulk=True)
    def reject(self, actor: User, task: Task, reason: str) -> str:
        """The task leaves the round, and its author reads your reason. Work already done on it is still paid."""
        grading.reject_task(actor=actor, task_id=task.pk, reason=reason)
        return "The task is rejected."

    @decision("Assign", form=AssignForm, when=lambda task: task.seats.filter(state="open").exists(), bulk=True)
    def assign(self, actor: User, task: Task, expert: Expert) -> str:
        """The expert gets the task's next open seat."""
        assignment = assignments.assign_by_hand(actor=actor, task_id=task.pk, expert_id=expert.pk)
        return f"{expert} is seated as {assignment.role}."

    @decision("Change the grade", form=GradeForm, when=lambda task: is_live(task) and not awaits_grade(task))
    def regrade(self, actor: User, task: Task, **values: Any) -> str:
        """Seats that are still open then ask for the new tier and stack."""
        return self.confirm_grade(actor, task, **values)

    @decision("Set priority", form=PriorityForm, when=is_live, bulk=True)
    def set_priority(self, actor: User, task: Task, priority: int) -> str:
        grading.set_priority(actor=actor, task_id=task.pk, priority=priority)
        return "The priority is set."

    @decision("Attach a snapshot", form=SnapshotForm, when=lambda task: is_live(task) and not task.snapshot)
    def attach_snapshot(self, actor: User, task: Task, snapshot: Any) -> str:
        """Secrets are removed from it, and seated experts can download it."""
        snapshots.attach_snapshot(actor=actor, task_id=task.pk, snapshot=snapshots.redacted_snapshot(snapshot))
        return "The snapshot is stored."

    @decision("Drop", form=ReasonForm, when=lambda task: is_live(task) and not awaits_grade(task), bulk=True)
    def drop(self, actor: User, task: Task, reason: str) -> str:
        """The task leaves the round. Its runs stay on record, and the client's report counts it as dropped."""
        grading.drop_task(actor=actor, task_id=task.pk, reason=reason)
        return "The task is dropped."
