"""Flags, spot checks, appeals and exclusions. Each row's page shows the work in question, above the decision."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import User
from core.admin import decision
from core.errors import RuleError
from core.forms import reason_field
from qa import appeals, flags, queue, spot_checks
from qa.judgment_sheet import judgment_sheet
from qa.models import Appeal, Exclusion, Flag, SpotCheck
from qa.queue_sources import heavy_fields, page_of
from tasks.models import Round


class NoteForm(forms.Form):
    note = reason_field("Note", required=False, help_text="For other managers. The expert does not read it.")


class CommentForm(forms.Form):
    comment = reason_field(
        "Comment",
        required=False,
        help_text="The expert reads it. Rework and rejection need one. Names of arms and owners are masked.",
    )


class ReplyForm(forms.Form):
    reply = reason_field("Reply", help_text="The expert reads it.")


def in_page_only(row: Any) -> bool:
    """These decisions have their buttons under the work, and so need none beside the title."""
    return False


class QueueAdmin(ProjectAdmin):
    """For rows that wait in the review queue. Once one is decided, its page leads on to the next."""

    change_form_template = "admin/qa/checks_row.html"
    queue_key = ""
    task_path = ""
    form_in_page: type[forms.Form] = forms.Form
    choices_in_page: tuple[str, ...] = ()

    def is_waiting(self, row: Any) -> bool:
        raise NotImplementedError

    def expert_of(self, row: Any) -> int | None:
        return row.expert_id

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        rows = super().get_queryset(request)
        return rows.defer(*heavy_fields(self.task_path)) if self.task_path else rows

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        if not user.is_manager:
            return super().links(user, row)
        expert_id = row and self.expert_of(row)
        scorecard = [("Scorecard", reverse("scorecard", args=[expert_id]))] if expert_id else []
        return [*scorecard, ("Review queue", reverse("review_queue")), *super().links(user, row)]

    def summary_context(self, user: User, row: Any) -> dict[str, Any]:
        if not self.may_change(user, row):
            return {"row": row}
        if not self.is_waiting(row):
            return {"row": row, "next_path": queue.next_path(user, self.queue_key)}
        choices = [(self.decisions[name], self.decision_path(row, name)) for name in self.choices_in_page]
        return {"row": row, "decision_form": self.form_in_page(), "choices": choices}


@admin.register(Flag)
class FlagAdmin(QueueAdmin):
    about = "A flag is a reason to look. It changes nothing until a manager decides, and the expert does not see it."
    when_empty = "No judgment has been flagged. Each is screened when it is submitted."
    list_display = ["kind", "expert", "in_round", "evidence", "status", "raised_at"]
    list_filter = ["status", "kind", ("project", VisibleFilter)]
    list_select_related = ["expert__user", "round__study", "judgment__task__round__study"]
    search_fields = ["expert__user__name", "expert__user__email"]
    fields = ["project", "raised_at"]
    summary_template = "admin/qa/flag_summary.html"
    queue_key, task_path = "flags", "judgment__task"
    form_in_page, choices_in_page = NoteForm, ("dismiss", "confirm")

    def is_waiting(self, row: Flag) -> bool:
        return row.status == Flag.Status.OPEN

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        if row is None or not self.may_change(user, row):
            return super().links(user, row)
        exclude = f"{reverse('exclude_work', args=[row.expert_id])}?round={row.in_round.pk}"
        return [("Exclude their work", exclude), *super().links(user, row)]

    def summary_context(self, user: User, row: Flag) -> dict[str, Any]:
        return super().summary_context(user, row) | {"sheet": row.judgment and judgment_sheet(row.judgment)}

    @decision("Dismiss", form=NoteForm, when=in_page_only, bulk=True)
    def dismiss(self, actor: User, flag: Flag, note: str) -> str:
        """Nothing is wrong, and nothing is held against the expert."""
        flags.decide_flag(actor=actor, flag_id=flag.pk, status=Flag.Status.DISMISSED, note=note)
        return "The flag is dismissed."

    @decision("Confirm", form=NoteForm, when=in_page_only, bulk=True)
    def confirm(self, actor: User, flag: Flag, note: str) -> str:
        """It goes on the expert's scorecard, where rules read it. The work still counts, and is still paid."""
        flags.decide_flag(actor=actor, flag_id=flag.pk, status=Flag.Status.CONFIRMED, note=note)
        return "The flag is confirmed."

    @decision("Spot check", when=lambda flag: flag.judgment_id is not None, bulk=True)
    def spot_check(self, actor: User, flag: Flag) -> HttpResponse:
        """Open a spot check of the flagged judgment, to accept it, return it for rework or reject it."""
        if flag.judgment_id is None:
            raise RuleError("This flag is about a whole round. Draw spot checks of the expert's work instead.")
        return redirect(page_of(spot_checks.open_spot_check(actor=actor, judgment_id=flag.judgment_id)))


@admin.register(SpotCheck)
class SpotCheckAdmin(QueueAdmin):
    about = "A manager reads one judgment, and accepts it, returns it for rework or rejects it."
    when_empty = "No judgment has been checked yet. Draw some at random, or open a check from a flag."
    list_display = ["task", "expert", "why", "result", "decided_by", "created_at"]
    list_filter = ["outcome", "is_drawn", ("judgment__task__round", VisibleFilter)]
    list_select_related = ["judgment__expert__user", "judgment__task", "decided_by"]
    search_fields = ["judgment__expert__user__name", "judgment__expert__user__email", "judgment__task__title"]
    fields = ["project", "why", "created_at"]
    summary_template = "admin/qa/spot_check_summary.html"
    queue_key, task_path = "checks", "judgment__task"
    form_in_page, choices_in_page = CommentForm, ("accept", "send_back", "reject")

    @admin.display(ordering="judgment__task__title")
    def task(self, check: SpotCheck) -> str:
        return check.judgment.task.title

    @admin.display(ordering="judgment__expert__user__name")
    def expert(self, check: SpotCheck) -> str:
        return str(check.judgment.expert)

    @admin.display(description="outcome", ordering="outcome")
    def result(self, check: SpotCheck) -> str:
        return check.get_outcome_display() or "Not decided"

    def is_waiting(self, row: SpotCheck) -> bool:
        return spot_checks.waiting_checks().filter(pk=row.pk).exists()

    def expert_of(self, row: SpotCheck) -> int:
        return row.judgment.expert_id

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        draw = [("Draw spot checks", reverse("draw_spot_checks"))] if row is None and user.is_manager else []
        return draw + super().links(user, row)

    def summary_context(self, user: User, row: SpotCheck) -> dict[str, Any]:
        earlier = SpotCheck.objects.filter(judgment__superseded_by=row.judgment_id).first()
        return super().summary_context(user, row) | {"sheet": judgment_sheet(row.judgment), "earlier": earlier}

    @decision("Accept", form=CommentForm, when=in_page_only, bulk=True)
    def accept(self, actor: User, check: SpotCheck, comment: str) -> str:
        """The judgment stands, and its open flags are dismissed."""
        spot_checks.decide_spot_check(
            actor=actor, check_id=check.pk, outcome=SpotCheck.Outcome.ACCEPTED, comment=comment
        )
        return "The judgment is accepted."

    @decision("Return for rework", form=CommentForm, when=in_page_only, bulk=True)
    def send_back(self, actor: User, check: SpotCheck, comment: str) -> str:
        """The expert revises it, and the revision comes back here. Until then this one counts."""
        spot_checks.decide_spot_check(actor=actor, check_id=check.pk, outcome=SpotCheck.Outcome.REWORK, comment=comment)
        return "The judgment is back with its expert."

    @decision("Reject", form=CommentForm, when=in_page_only, bulk=True)
    def reject(self, actor: User, check: SpotCheck, comment: str) -> str:
        """It stops counting, its pay is reversed and its seat reopens, as does a closed round."""
        spot_checks.decide_spot_check(
            actor=actor, check_id=check.pk, outcome=SpotCheck.Outcome.REJECTED, comment=comment
        )
        if check.judgment.task.round.status == Round.Status.RELEASED:
            return "The judgment is rejected. Its round is released, so it is marked for a corrected release."
        return "The judgment is rejected."


@admin.register(Appeal)
class AppealAdmin(QueueAdmin):
    about = "An expert contests a spot check. Only a manager other than the one who made it can deny the appeal."
    when_empty = "No expert has appealed a spot check."
    project_path = "spot_check__project"
    list_display = ["expert", "against", "result", "decided_by", "created_at"]
    list_filter = ["outcome", ("spot_check__project", VisibleFilter)]
    list_select_related = ["spot_check__judgment__expert__user", "spot_check__judgment__task", "decided_by"]
    search_fields = ["spot_check__judgment__expert__user__name", "spot_check__judgment__task__title"]
    fields = ["created_at"]
    summary_template = "admin/qa/appeal_summary.html"
    queue_key, task_path = "appeals", "spot_check__judgment__task"
    form_in_page, choices_in_page = ReplyForm, ("uphold", "deny")

    def expert(self, appeal: Appeal) -> str:
        return str(appeal.spot_check.judgment.expert)

    def against(self, appeal: Appeal) -> str:
        return f"{appeal.spot_check.get_outcome_display()}: {appeal.spot_check.judgment.task}"

    @admin.display(description="outcome", ordering="outcome")
    def result(self, appeal: Appeal) -> str:
        return appeal.get_outcome_display() or "Waiting"

    def is_waiting(self, row: Appeal) -> bool:
        return not row.outcome

    def expert_of(self, row: Appeal) -> int:
        return row.spot_check.judgment.expert_id

    def summary_context(self, user: User, row: Appeal) -> dict[str, Any]:
        return super().summary_context(user, row) | {"sheet": judgment_sheet(row.spot_check.judgment)}

    @decision("Uphold", form=ReplyForm, when=in_page_only)
    def uphold(self, actor: User, appeal: Appeal, reply: str) -> str:
        """Rework is called off. A rejection is paid again and leaves the record, but its seat stays reopened."""
        appeals.decide_appeal(actor=actor, appeal_id=appeal.pk, outcome=Appeal.Outcome.UPHELD, reply=reply)
        return "The appeal is upheld."

    @decision("Deny", form=ReplyForm, when=in_page_only)
    def deny(self, actor: User, appeal: Appeal, reply: str) -> str:
        """The decision stands."""
        appeals.decide_appeal(actor=actor, appeal_id=appeal.pk, outcome=Appeal.Outcome.DENIED, reply=reply)
        return "The appeal is denied."


@admin.register(Exclusion)
class ExclusionAdmin(ProjectAdmin):
    about = "Work that no longer counts. To exclude an expert's work, open their scorecard."
    when_empty = "No work has been excluded."
    list_display = ["expert", "round", "judgments", "decided_by", "decided_at", "carried_out_at"]
    list_filter = [("round", VisibleFilter)]
    list_select_related = ["expert__user", "round__study", "decided_by"]
    search_fields = ["expert__user__name", "expert__user__email"]
    fields = ["reason", "expert", "round", "judgments", "decided_by", "decided_at", "carried_out_at"]
    summary_template = "admin/qa/exclusion_summary.html"

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        board = [("Round board", reverse("round_board", args=[row.round_id]))] if row else []
        return board + super().links(user, row)
