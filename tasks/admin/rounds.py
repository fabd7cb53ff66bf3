from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from compliance.access import acting_user, visible_projects
from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import Role, User
from core.admin import decision
from core.forms import ReasonForm
from experts.models import LEVEL_CHOICES, Stack
from tasks.admin.studies import default_deadline
from tasks.models import Arm, Category, Round, Study
from tasks.services import closing, rounds

Status = Round.Status


class ArmsForm(forms.Form):
    candidates = forms.ModelMultipleChoiceField(
        Arm.objects.none(),
        label="Arms",
        widget=forms.CheckboxSelectMultiple,
        help_text="One for a single study, two for Good/Same/Bad, three for a ranking.",
    )
    anchor = forms.ModelChoiceField(
        Arm.objects.none(), required=False, help_text="The reference version, run blind on the same fresh tasks."
    )

    def offer(self, arms: Any) -> None:
        for name in ("candidates", "anchor"):
            self.fields[name].queryset = arms.order_by("project", "pk")  # type: ignore[attr-defined]

    def prepare(self, actor: User, rows: list[Round]) -> None:
        self.offer(rows[0].project.arms.all())
        pins = list(rows[0].pinned_arms.all())
        self.initial = {"candidates": [p.arm_id for p in pins if not p.is_anchor]}
        self.initial["anchor"] = next((p.arm_id for p in pins if p.is_anchor), None)


class NewRoundForm(ArmsForm, forms.ModelForm):
    pass


class TargetForm(forms.Form):
    stack = forms.ModelChoiceField(Stack.objects.all(), required=False, empty_label="Any")
    category = forms.ChoiceField(choices=[("", "Any"), *Category.choices], required=False)
    difficulty = forms.TypedChoiceField(
        choices=[("", "Any"), *LEVEL_CHOICES], coerce=int, empty_value=None, required=False
    )
    count = forms.IntegerField(label="Tasks wanted", min_value=0, max_value=10**6, help_text="0 removes the target.")


class CloseForm(forms.Form):
    unfinished = forms.ChoiceField(choices=closing.Unfinished.choices, widget=forms.RadioSelect)

    def prepare(self, actor: User, rows: list[Round]) -> None:
        if count := rounds.unfinished_tasks(rows[0]).count():
            self.fields["unfinished"].label = f"Unfinished tasks: {count:,}"
            self.fields[
                "unfinished"
            ].help_text = (
                "A task keeps its runs and judgments if the next round tests the same arms. Otherwise it starts again."
            )
        else:
            del self.fields["unfinished"]


def is_live(round: Round) -> bool:
    return round.status in (Status.DRAFT, Status.OPEN)


@admin.register(Round)
class RoundAdmin(ProjectAdmin):
    about = "A round is one dated batch of a study, on fresh tasks."
    when_empty = "Add a round from a study's page, or use the guided set-up."
    list_display = ["board", "project", "status", "deadline", "target_tasks", "opened_at"]
    list_display_links = None
    list_filter = ["status", ("project", VisibleFilter), ("study", VisibleFilter)]
    list_select_related = ["project", "study"]
    search_fields = ["study__name"]

    @admin.display(description="Round", ordering="study__name")
    def board(self, round: Round) -> str:
        mark = ' <span class="badge">Imported</span>' if round.imported_from else ""
        return format_html('<a href="{}"><b>{}</b></a>' + mark, self.page_of(round), round)

    def page_of(self, row: Any) -> str:
        return reverse("round_board", args=[row.pk])

    def response_post_save_change(self, request: HttpRequest, obj: Round) -> Any:
        return redirect(self.page_of(obj))

    def links(self, user: User, row: Round | None) -> list[tuple[str, str]]:
        if row is None:
            return [("Import judgments", reverse("import_ratings"))] if user.is_manager else []
        return [("Board", self.page_of(row)), *super().links(user, row)]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        shown = ["status", "opened_at", "closed_at", "reopen_reason"] if obj else ["candidates", "anchor"]
        return ["study", "deadline", "target_tasks", *shown]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["study", "status", "opened_at", "closed_at", "reopen_reason"] if obj else []

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"deadline": default_deadline(), **super().get_changeform_initial_data(request)}

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if obj:
            return super().get_form(request, obj, change, **kwargs)
        form = super().get_form(request, obj, change, form=NewRoundForm, **kwargs)
        arms = Arm.objects.filter(project__in=visible_projects(acting_user(request), Role.MANAGER))
        if (study := request.GET.get("study", ""))[:18].isdecimal():
            arms = arms.filter(project__studies=int(study[:18]))

        class ScopedForm(form):  # type: ignore[valid-type,misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                self.offer(arms)

        return ScopedForm

    def create(self, actor: User, study: Study, candidates: Any, **values: Any) -> Round:
        return rounds.create_round(actor=actor, study_id=study.pk, candidates=list(candidates), **values)

    def update(self, actor: User, round: Round, **changes: Any) -> None:
        rounds.update_round(actor=actor, round_id=round.pk, **changes)

    @decision("Open the round", when=lambda round: round.status == Status.DRAFT)
    def open(self, actor: User, round: Round) -> str:
        """This pins its arms and rubric, and lets the pool propose and claim tasks."""
        rounds.open_round(actor=actor, round_id=round.pk)
        return "The round is open."

    @decision("Change the arms", form=ArmsForm, when=lambda round: round.status == Status.DRAFT)
    def change_arms(self, actor: User, round: Round, candidates: Any, anchor: Arm | None) -> str:
        rounds.change_arms(actor=actor, round_id=round.pk, candidates=list(candidates), anchor=anchor)
        return "The arms are changed."

    @decision("Set a target", form=TargetForm, when=is_live)
    def set_target(self, actor: User, round: Round, **values: Any) -> str:
        """Experts see what is still wanted, and the gate checks the mix."""
        rounds.set_target(actor=actor, round_id=round.pk, **values)
        return "The target is set."

    @decision("Close the round", form=CloseForm, when=lambda round: round.status == Status.OPEN)
    def close(self, actor: User, round: Round, unfinished: str = "") -> str:
        """No more judgments will count. The gate and the release come next."""
        closing.close_round(actor=actor, round_id=round.pk, unfinished=unfinished)
        return "The round is closed."

    @decision("Reopen the round", form=ReasonForm, when=lambda round: not is_live(round))
    def reopen(self, actor: User, round: Round, reason: str) -> str:
        """For more judgments, or a correction. A release that was made stays as it is."""
        rounds.reopen_round(actor=actor, round_id=round.pk, reason=reason)
        return "The round is open again."
