"""Clients' disputes. A row's page shows the work in question, below the answer."""

from typing import Any

from django import forms
from django.contrib import admin
from django.urls import reverse

from compliance.admin.scoped import VisibleFilter
from compliance.models import User
from core.admin import decision
from core.forms import reason_field
from qa.admin.reviews import QueueAdmin, in_page_only
from qa.client_disputes import answer_dispute
from qa.judgment_sheet import judgment_sheet
from qa.models import ClientDispute
from qa.queue_sources import page_of


class AnswerForm(forms.Form):
    answer = reason_field("Answer", help_text="The client reads it. Do not name an expert.")


@admin.register(ClientDispute)
class ClientDisputeAdmin(QueueAdmin):
    about = "A client objects to a row of a release. The release stays as it is: the remedy is a correction."
    when_empty = "No client has disputed a row. They do so in the portal."
    list_display = ["task", "about", "result", "raised_by", "raised_at"]
    list_filter = ["outcome", ("project", VisibleFilter)]
    list_select_related = ["task", "raised_by"]
    search_fields = ["task__title", "reason"]
    fields = ["project", "raised_at"]
    summary_template = "admin/qa/dispute_summary.html"
    queue_key, task_path = "disputes", "task"
    form_in_page, choices_in_page = AnswerForm, ("uphold", "decline")

    @admin.display(description="outcome", ordering="outcome")
    def result(self, dispute: ClientDispute) -> str:
        return dispute.get_outcome_display() or "Waiting"

    def is_waiting(self, row: ClientDispute) -> bool:
        return not row.outcome

    def expert_of(self, row: ClientDispute) -> int | None:
        return row.judgment.expert_id if row.judgment else None

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        if row is None:
            return super().links(user, row)
        release = ("The round's releases", reverse("round_release", args=[row.task.round_id]))
        return [("The task", page_of(row.task)), release, *super().links(user, row)]

    def summary_context(self, user: User, row: ClientDispute) -> dict[str, Any]:
        judgments = [row.judgment] if row.judgment else row.task.judgments.counted().order_by("pk")
        arms = row.task.runs.filter(is_counted=True).order_by("position").values_list("position", "arm__name")
        return super().summary_context(user, row) | {"arms": arms, "sheets": list(map(judgment_sheet, judgments))}

    @decision("Uphold", form=AnswerForm, when=in_page_only)
    def uphold(self, actor: User, dispute: ClientDispute, answer: str) -> str:
        """The client is right. The round then waits in the review queue until a correction is released."""
        answer_dispute(actor=actor, dispute_id=dispute.pk, outcome=ClientDispute.Outcome.UPHELD, answer=answer)
        return "The dispute is upheld. Reopen the round to correct it."

    @decision("Decline", form=AnswerForm, when=in_page_only)
    def decline(self, actor: User, dispute: ClientDispute, answer: str) -> str:
        """The row stands."""
        answer_dispute(actor=actor, dispute_id=dispute.pk, outcome=ClientDispute.Outcome.DECLINED, answer=answer)
        return "The dispute is declined."
