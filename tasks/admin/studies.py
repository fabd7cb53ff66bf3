from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import Project, User
from core.admin import decision
from core.forms import DateTimeInput
from experts.models import Expert, Tier
from tasks.models import PoolMember, Study
from tasks.services import rounds, studies


def default_deadline() -> datetime:
    return timezone.localtime().replace(minute=0, second=0, microsecond=0) + timedelta(days=14)


def poolable_experts() -> QuerySet[Expert]:
    tiers = Prefetch("tiers", Tier.objects.current().select_related("stack").order_by("-level"))
    experts = Expert.objects.exclude(status__in=[Expert.Status.REJECTED, Expert.Status.RETIRED])
    return experts.select_related("user").prefetch_related(tiers).order_by("user__name", "pk")


class ExpertsField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple({"class": "long-choices"})

    def label_from_instance(self, expert: Any) -> str:
        tiers = ", ".join(f"{tier.stack} {tier.level}" for tier in expert.tiers.all()) or "no tier yet"
        stage = "applying" if expert.status in Expert.APPLYING else expert.status
        status = "" if expert.status == Expert.Status.ACTIVE else f"; {stage}"
        return f"{expert} ({tiers}{status})"


class QuotaForm(forms.Form):
    quota = forms.IntegerField(min_value=0, max_value=10**6, required=False, help_text="The most seats in one round.")


class PoolForm(QuotaForm):
    experts = ExpertsField(Expert.objects.none())
    field_order = ["experts", "quota"]

    def prepare(self, actor: User, rows: list[Study]) -> None:
        self.fields["experts"].queryset = poolable_experts().exclude(pools__study=rows[0])  # type: ignore[attr-defined]


class DeadlineForm(forms.Form):
    deadline = forms.DateTimeField(widget=DateTimeInput, initial=default_deadline)


@admin.register(Study)
class StudyAdmin(ProjectAdmin):
    about = "A study is a standing question, asked round after round of one pool of experts."
    when_empty = "The guided set-up takes you from a client to a first open round."
    list_display = ["name", "project", "mode", "cadence_days", "created_at"]
    list_filter = [("project", VisibleFilter), "mode"]
    list_select_related = ["project"]
    search_fields = ["name", "question"]
    summary_template = "admin/tasks/study_summary.html"
    fieldsets = [
        (None, {"fields": ["project", "name", "question", "mode", "is_shadow_test", "cadence_days"]}),
        ("Seats", {"fields": ["reviewers", "review_percent", "anchor_percent", "max_share_percent"]}),
        ("Pace", {"fields": ["owner_lease_hours", "review_lease_hours", "start_before_grading"]}),
    ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["project"] if obj else []

    def links(self, user: User, row: Study | None) -> list[tuple[str, str]]:
        if row is None:
            return [("Guided set-up", reverse("set_up"))] if user.is_manager else []
        pool = f"{reverse('admin:tasks_poolmember_changelist')}?study__id__exact={row.pk}"
        add = [("Add a round", f"{reverse('admin:tasks_round_add')}?study={row.pk}")] if user.is_manager else []
        add += [("Rubric", reverse("study_rubric", args=[row.pk]))] if self.may_change(user, row) else []
        add += [("Plan a round's size", f"{reverse('plan_study')}?study={row.pk}")] if user.is_manager else []
        return [
            ("Results", reverse("study_results", args=[row.pk])),
            *add,
            (f"Pool ({row.pool.count()})", pool),
            *super().links(user, row),
        ]

    def summary_context(self, user: User, row: Study) -> dict[str, Any]:
        return {"rounds": row.rounds.prefetch_related("pinned_arms__arm").order_by("-number")}

    def create(self, actor: User, project: Project, **values: Any) -> Study:
        return studies.create_study(actor=actor, project_id=project.pk, **values)

    def update(self, actor: User, study: Study, **changes: Any) -> None:
        studies.update_study(actor=actor, study_id=study.pk, **changes)

    @decision("Add experts to the pool", form=PoolForm)
    def add_experts(self, actor: User, study: Study, experts: list[Expert], quota: int | None) -> str:
        """Each gets a grant on the project, and must sign its NDA before they see a task."""
        studies.add_to_pool(actor=actor, study_id=study.pk, expert_ids=[e.pk for e in experts], quota=quota)
        return f"The pool now has {study.pool.count()} experts."

    @decision("Plan the next round", form=DeadlineForm, when=lambda study: study.rounds.exists())
    def plan_next_round(self, actor: User, study: Study, deadline: datetime) -> HttpResponse:
        """A draft with the last round's targets, the same pool and rubric, and each arm's newest version."""
        return redirect("round_board", rounds.plan_next_round(actor=actor, study_id=study.pk, deadline=deadline).pk)


@admin.register(PoolMember)
class PoolAdmin(ProjectAdmin):
    about = "The experts who may work in each study. Add more from the study's page."
    when_empty = "No study has a pool yet. Open a study and add experts to it."
    project_path = "study__project"
    list_display = ["expert", "study", "quota"]
    fields = ["expert", "study", "quota"]
    list_filter = [("study", VisibleFilter)]
    list_select_related = ["expert__user", "study"]
    search_fields = ["expert__user__name", "expert__user__email"]

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return []

    @decision("Set the quota", form=QuotaForm, bulk=True)
    def set_quota(self, actor: User, member: PoolMember, quota: int | None) -> str:
        """Leave it empty for no quota. The study's cap on one expert's share still applies."""
        studies.add_to_pool(actor=actor, study_id=member.study_id, expert_ids=[member.expert_id], quota=quota)
        return "The quota is set."

    @decision("Remove from the pool", bulk=True)
    def remove(self, actor: User, member: PoolMember) -> HttpResponse:
        """Their seats in this study go back to the queue. Their judgments stay."""
        studies.remove_from_pool(actor=actor, study_id=member.study_id, expert_id=member.expert_id)
        return redirect("admin:tasks_study_change", member.study_id)
