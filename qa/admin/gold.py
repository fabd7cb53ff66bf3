from collections import defaultdict
from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from compliance.access import STAFF_ROLES, visible_projects
from compliance.admin.scoped import VisibleFilter
from compliance.models import User
from core.admin import decision
from core.forms import ReasonForm
from qa.admin.reviews import QueueAdmin
from qa.gold import authoring
from qa.gold.serving import lanes_without_gold
from qa.gold.sheet import gold_sheet
from qa.models import Gold


@admin.register(Gold)
class GoldAdmin(QueueAdmin):
    about = (
        "Tasks with a known answer, mixed unseen into reviews of the same stack and difficulty. "
        "An expert meets each at most once, and is paid for it as for any review."
    )
    when_empty = "There is no gold yet. Promote a settled task, or write one."
    list_display = ["title", "project", "kind", "status", "answered", "origin"]
    list_filter = ["status", ("project", VisibleFilter), "source__stack", "source__difficulty"]
    list_select_related = ["source__stack", "project"]
    search_fields = ["source__title"]
    fields = ["project", "origin", "created_at"]
    change_list_template = "admin/qa/gold_list.html"
    summary_template = "admin/qa/gold_summary.html"
    queue_key, task_path = "gold", "source"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Gold]:
        right = Count("results", filter=Q(results__is_right=True))
        return super().get_queryset(request).annotate(right=right, total=Count("results"))

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        lanes = lanes_without_gold(visible_projects(request.user, *STAFF_ROLES)).select_related("round__study", "stack")
        gaps = defaultdict(list)
        for lane in lanes.order_by("round", "stack__name", "difficulty"):
            gaps[lane.round].append(f"{lane.stack}, difficulty {lane.difficulty}")
        return super().changelist_view(request, {"gaps": [(r, dict.fromkeys(kinds)) for r, kinds in gaps.items()]})

    @admin.display(ordering="source__title")
    def title(self, gold: Gold) -> str:
        return gold.source.title

    def kind(self, gold: Gold) -> str:
        return f"{gold.source.stack}, difficulty {gold.source.difficulty}"

    @admin.display(description="answered right", ordering="total")
    def answered(self, gold: Any) -> str:
        return f"{gold.right} of {gold.total}" if gold.total else "Not met yet"

    @admin.display(ordering="is_promoted")
    def origin(self, gold: Gold) -> str:
        return "Promoted" if gold.is_promoted else "Written"

    def is_waiting(self, row: Gold) -> bool:
        return row.status == Gold.Status.SUSPECT

    def expert_of(self, row: Gold) -> None:
        return None

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        if not self.may_change(user, row):
            return super().links(user, row)
        if row:
            return [("Correct the answer", reverse("gold_answer", args=[row.source_id])), *super().links(user, row)]
        return [
            ("Promote settled tasks", reverse("gold_candidates")),
            ("Write gold", reverse("write_gold")),
            ("Rates", reverse("admin:qa_checkrates_changelist")),
        ]

    def summary_context(self, user: User, row: Gold) -> dict[str, Any]:
        return super().summary_context(user, row) | gold_sheet(row)

    @decision("Keep in use", form=ReasonForm, when=lambda gold: gold.status != Gold.Status.IN_USE, bulk=True)
    def keep(self, actor: User, gold: Gold, reason: str) -> str:
        """You stand by its answer. It is served again, and every result on it counts."""
        authoring.keep_gold(actor=actor, gold_id=gold.pk, reason=reason)
        return "The gold is in use."

    @decision("Retire", form=ReasonForm, when=lambda gold: gold.status != Gold.Status.RETIRED, bulk=True)
    def retire(self, actor: User, gold: Gold, reason: str) -> str:
        """It is no longer served, and results on it count neither for nor against anyone."""
        authoring.retire_gold(actor=actor, gold_id=gold.pk, reason=reason)
        return "The gold is retired."
