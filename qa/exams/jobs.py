from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse

from core.events import subscribe
from core.prepared import prepared
from experts.models import Expert
from qa import queue
from qa.exams.attempts import attempt_under_way, settle_attempt, short_of_items
from qa.exams.practice import answer_panel
from qa.models import ExamEntry
from scoring.panels import provide_panel

provide_panel(answer_panel)


def _describe(expert: Expert) -> queue.Item:
    return queue.Item("Add exam items", reverse("admin:qa_examitem_changelist"), who=str(expert))


queue.add_source(
    queue.Source(
        "exam_items",
        "Applicants out of exam items",
        "An attempt takes items that the applicant has not seen, and too few are in use.",
        lambda user: short_of_items().exclude(user=user).select_related("user").order_by("pk"),
        _describe,
        order=70,
    )
)


@prepared
def _examined(judgment_id: int) -> QuerySet[ExamEntry, int]:
    return ExamEntry.objects.filter(assignment__judgments=judgment_id).values_list("attempt__expert", flat=True)


@subscribe("judgment.submitted")
def grade_after_submit(judgment_id: int) -> None:
    for expert_id in _examined(judgment_id):
        settle_attempt(expert_id)


@subscribe("assignment.skipped")
def grade_after_skip(assignment_id: str) -> None:
    for expert_id in ExamEntry.objects.filter(assignment=UUID(assignment_id)).values_list("attempt__expert", flat=True):
        settle_attempt(expert_id)


@subscribe("expert.changed")
def call_off_needless_attempt(expert_id: int) -> None:
    if attempt_under_way(expert_id):
        settle_attempt(expert_id)
