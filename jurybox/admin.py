"""The workforce's admin pages, joined to the studies, work and quality checks that lie above `experts`."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Q
from django.urls import reverse

from compliance.access import STAFF_ROLES, visible_projects
from compliance.models import Role, User
from core.admin import decision
from experts.admin.pay import EarningAdmin
from experts.admin.people import ExpertAdmin
from experts.models import Earning, Expert
from jurybox import job_admin  # noqa: F401 (it registers its page)
from jurybox.access.offboarding import people_to_offboard
from jurybox.privacy import erasure
from jurybox.privacy.admin import ErasureForm
from tasks.admin.studies import QuotaForm
from tasks.models import Assignment, Study
from tasks.services import studies

admin.site.unregister([Expert, Earning])


class StudyField(forms.ModelChoiceField):
    def label_from_instance(self, study: Any) -> str:
        return f"{study.project}: {study}"


class JoinForm(QuotaForm):
    study = StudyField(Study.objects.none())
    field_order = ["study", "quota"]

    def prepare(self, actor: User, rows: list[Expert]) -> None:
        own = Study.objects.filter(project__in=visible_projects(actor, Role.MANAGER)).select_related("project")
        self.fields["study"].queryset = own.order_by("project__name", "name")  # type: ignore[attr-defined]


@admin.register(Expert)
class ExpertAtWorkAdmin(ExpertAdmin):
    summary_template = "jurybox/expert_summary.html"

    def summary_context(self, user: User, row: Expert) -> dict[str, Any]:
        projects, states = visible_projects(user, *STAFF_ROLES), Assignment.Status
        counts = {state.value: Count("pk", filter=Q(status=state)) for state in (states.HELD, states.COUNTED)}
        return super().summary_context(user, row) | {
            "pools": row.pools.filter(study__project__in=projects).select_related("study").order_by("study__name"),
            "work": Assignment.objects.filter(expert=row, task__project__in=projects).aggregate(**counts),
        }

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        links = super().links(user, row)
        if row:
            links.append(("Download their data", reverse("download_expert_data", args=[row.pk])))
        if row and people_to_offboard(user).filter(pk=row.user_id).exists():
            links.append(("Offboard", reverse("offboard", args=[row.user_id])))
        return links

    @decision("Add to a study", form=JoinForm, when=lambda expert: expert.status in Expert.WORKING, bulk=True)
    def add_to_study(self, actor: User, expert: Expert, study: Study, quota: int | None) -> str:
        """They join its pool, and must sign the project's NDA before they see a task."""
        studies.add_to_pool(actor=actor, study_id=study.pk, expert_ids=[expert.pk], quota=quota)
        return f"{expert} is in the pool of {study}."

    @decision("Erase", form=ErasureForm, when=lambda expert: not expert.user.email.endswith(erasure.DOMAIN))
    def erase(self, actor: User, expert: Expert, is_sure: bool) -> str:
        """Their account is closed. Their name, address, profile and the notes about them are removed for good. Their
        judgments and earnings stay under a pseudonym, and no release changes. The name above is also masked in the
        projects that they worked in, so check that it is a name, and not words that tasks may hold.
        """
        erasure.erase_expert(actor=actor, expert_id=expert.pk)
        return "Their access has ended. The rest takes a moment, and is listed under Erasures."


@admin.register(Earning)
class EarningForWorkAdmin(EarningAdmin):
    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        links = super().links(user, row)
        kind, _, work_id = row.key.partition(":") if row else ("", "", "")
        if lookup := {"run": "runs", "assignment": "pk", "appeal": "pk"}.get(kind):
            for assignment in Assignment.objects.filter(**{lookup: work_id}):
                links.insert(0, ("The work", reverse("admin:tasks_assignment_change", args=[assignment.pk])))
        return links
