from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from compliance.access import acting_user
from compliance.admin.scoped import ManagerAdmin
from compliance.models import User
from core.admin import decision
from qa.exams import items
from qa.models import ExamAttempt, ExamItem
from qa.queue_sources import heavy_fields
from scoring.models import RunAnswer
from tasks.models import Assignment


class PurposeFilter(admin.SimpleListFilter):
    title = parameter_name = "purpose"

    def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin) -> list[tuple[str, str]]:
        return [(purpose.value, str(purpose.label)) for purpose in items.PURPOSES]

    def queryset(self, request: HttpRequest, rows: QuerySet[ExamItem]) -> QuerySet[ExamItem]:
        return rows.filter(task__purpose=self.value()) if self.value() else rows


@admin.register(ExamItem)
class ExamItemAdmin(ManagerAdmin):
    about = (
        "Reference traces for the admission exam and for practice. The starter items are simulated, their answers "
        "are model-labelled, and anyone with a copy of Jurybox can read them: check them, and add your own."
    )
    list_display = ["title", "purpose", "stack", "answer", "judged", "is_active"]
    list_filter = [PurposeFilter, "is_active", "is_starter"]
    search_fields = ["task__title"]
    ordering = ["task__purpose", "-pk"]
    fields = ["purpose", "stack", "answer", "judged", "is_active", "is_starter"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[ExamItem]:
        judged = Count("task__assignments", filter=Q(task__assignments__status=Assignment.Status.COUNTED))
        rows = super().get_queryset(request).select_related("task__stack", "task__reference__written_by")
        return rows.defer(*heavy_fields("task")).annotate(times_judged=judged)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        if self.has_view_permission(request):
            items.exam_round()
        return super().changelist_view(request, extra_context)

    @admin.display(ordering="task__title")
    def title(self, item: ExamItem) -> str:
        return item.task.title

    @admin.display(description="for", ordering="task__purpose")
    def purpose(self, item: ExamItem) -> str:
        return item.task.get_purpose_display()

    def stack(self, item: ExamItem) -> str:
        return item.task.stack.name

    def answer(self, item: ExamItem) -> str:
        if not hasattr(item.task, "reference"):
            return "Not given yet"
        return f"By {item.task.reference.written_by}" if item.task.reference.written_by else "Model-labelled"

    @admin.display(description="times judged", ordering="times_judged")
    def judged(self, item: Any) -> int:
        return item.times_judged

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        if row:
            return [("Trace and answer", reverse("exam_item_answer", args=[row.pk])), *super().links(user, row)]
        return [
            ("Add an item", reverse("add_exam_item")),
            ("Pass mark and retakes", reverse("admin:experts_policy_changelist")),
        ]

    @decision("Retire", when=lambda item: item.is_active, bulk=True)
    def retire(self, actor: User, item: ExamItem) -> str:
        """It is no longer drawn or offered. An attempt that already holds it goes on."""
        items.use_item(actor=actor, item_id=item.pk, is_active=False)
        return "The item is retired."

    @decision("Put in use", when=lambda item: not item.is_active, bulk=True)
    def use(self, actor: User, item: ExamItem) -> str:
        """It can be drawn for an exam, or is offered for practice."""
        items.use_item(actor=actor, item_id=item.pk, is_active=True)
        return "The item is in use."


@admin.register(ExamAttempt)
class ExamAttemptAdmin(ManagerAdmin):
    about = "Each attempt, score by score. To waive the exam or grant fresh attempts, move the expert."
    when_empty = "Nobody has started the exam. An applicant can, once you have moved them from screening to the exam."
    list_display = ["expert", "outcome", "started_at", "ended_at"]
    list_filter = ["result__passed"]
    search_fields = ["expert__user__name", "expert__user__email"]
    fields = ["outcome", "pass_mark", "started_at", "ended_at"]
    summary_template = "admin/qa/attempt_summary.html"
    change_form_template = "admin/qa/checks_row.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[ExamAttempt]:
        attempts = super().get_queryset(request).select_related("expert__user", "result")
        return attempts.exclude(expert__user=acting_user(request))

    def outcome(self, attempt: ExamAttempt) -> str:
        if attempt.result:
            return f"{'Passed' if attempt.result.passed else 'Not passed'}: {attempt.result}"
        return "Called off" if attempt.ended_at else "Under way"

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        expert = [("Open the expert", reverse("admin:experts_expert_change", args=[row.expert_id]))] if row else []
        return expert + super().links(user, row)

    def summary_context(self, user: User, row: ExamAttempt) -> dict[str, Any]:
        items.require_examiner(user)
        entries = list(row.entries.select_related("assignment__task__exam_item"))
        answers = RunAnswer.objects.filter(judgment__assignment__in=[entry.assignment_id for entry in entries])
        reasons = dict(answers.values_list("judgment__assignment", "reason"))
        names = dict(items.exam_round().rubric_pin.version.dimensions.values_list("key", "name"))
        return {
            "entries": [
                (e.assignment, reasons.get(e.assignment_id), [(names[m["dimension"]], m) for m in e.marks])
                for e in entries
            ]
        }
