from django import forms
from django.contrib import messages
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.access import acting_user, visible_projects
from compliance.models import Role, User
from core.admin import admin_page
from core.forms import reason_field, refusals_shown_on
from experts.access import access_expert
from experts.models import Expert
from qa import exclusion
from qa.access import managed
from qa.queue_sources import page_of
from qa.scorecard import scorecard
from scoring.models import Judgment
from tasks.models import Assignment, Round, Task


def expert_scorecard(request: HttpRequest, expert_id: int) -> HttpResponse:
    """The workforce is shared, but a manager sees the record only in their own projects."""
    user = acting_user(request)
    expert = access_expert(user, expert_id)
    judged = Judgment.objects.filter(expert=expert, task__project=OuterRef("pk"))
    projects = list(visible_projects(user, Role.MANAGER).filter(Exists(judged), is_builtin=False).order_by("-pk"))
    project = next((p for p in projects if str(p.pk) == request.GET.get("project")), projects[0] if projects else None)
    buttons = [
        ("Their judgments", f"{reverse('admin:scoring_judgment_changelist')}?expert__id__exact={expert.pk}"),
        ("Draw spot checks", f"{reverse('draw_spot_checks')}?expert={expert.pk}"),
        ("Exclude their work", reverse("exclude_work", args=[expert.pk])),
    ]
    context = {
        "expert": expert,
        "tiers": expert.tiers.current().select_related("stack").order_by("-level", "stack__name"),
        "projects": projects,
        "card": project and scorecard(project, expert),
        "buttons": buttons if project else [],
        "crumbs": [(str(expert), page_of(expert))],
    }
    return admin_page(request, "admin/qa/scorecard.html", f"Scorecard of {expert}", **context)


class ExclusionForm(forms.Form):
    where = forms.ChoiceField(label="Work in", widget=forms.RadioSelect)
    reason = reason_field(help_text="For managers and auditors. The expert does not read it.")

    def __init__(self, user: User, expert: Expert, request: HttpRequest) -> None:
        super().__init__(request.POST or None, initial={"where": f"round_id:{request.GET.get('round')}"})
        counted = Assignment.objects.filter(
            expert=expert, status=Assignment.Status.COUNTED, task__purpose=Task.Purpose.WORK
        )
        counts = dict(managed(user, counted, "task__project").values_list("task__round").annotate(Count("pk")))
        rounds = Round.objects.filter(pk__in=counts).select_related("study", "project").order_by("-pk")
        self.choices = [
            *((f"round_id:{r.pk}", f"{r} ({r.status}; {counts[r.pk]} counted)") for r in rounds),
            *{f"project_id:{r.project_id}": f"Every round of {r.project}" for r in rounds}.items(),
        ]
        self.fields["where"].choices = self.choices  # type: ignore[attr-defined]


def exclude_work(request: HttpRequest, expert_id: int) -> HttpResponse:
    user = acting_user(request)
    expert, back = access_expert(user, expert_id), reverse("scorecard", args=[expert_id])
    form = ExclusionForm(user, expert, request)
    if not form.choices:
        messages.info(request, f"{expert} has no counted work in your projects.")
        return redirect(back)
    if form.is_valid():
        with refusals_shown_on(form):
            (scope, pk), reason = form.cleaned_data["where"].split(":"), form.cleaned_data["reason"]
            exclusions = exclusion.exclude_work(actor=user, expert_id=expert.pk, reason=reason, **{scope: int(pk)})
            for row in exclusions:
                if row.carried_out_at:
                    messages.success(request, f"{row.round}: {row.judgments} excluded, and the seats are open again.")
                else:
                    messages.warning(request, f"{row.round} is released, so it is marked for a corrected release.")
            return redirect(f"{back}?project={exclusions[0].project_id}")
    context = {
        "form": form,
        "explanation": (
            f"The judgments that {expert} has submitted stop counting, their seats reopen for others and the verdicts "
            "are worked out again. A closed round reopens. A released round is not altered: it is marked for a "
            "corrected release. Pay stands. This cannot be undone, and it does not stop them from taking new work: "
            "for that, take them out of the study's pool."
        ),
        "back": back,
        "crumbs": [(f"Scorecard of {expert}", back)],
    }
    return admin_page(request, "admin/qa/form_page.html", "Exclude their work", **context)
