from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Max, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.access import acting_user
from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import User
from core.admin import admin_page
from core.forms import refusals_shown_on
from scoring.admin.rubric_editor import new_rubric
from scoring.models import RoundRubric, Rubric, StudyRubric
from scoring.rubric_editing import choose_rubric, create_rubric
from scoring.rubrics import RULES, choice_of, latest_version
from tasks.access import access_study


@admin.register(Rubric)
class RubricAdmin(ProjectAdmin):
    about = "A rubric says what experts score, and what each level means. Choose a study's on that study's page."
    when_empty = "A project gets the standard rubric when its first round opens. Add a rubric to write your own."
    list_display = ["name", "project", "version", "is_default"]
    list_filter = [("project", VisibleFilter)]
    list_select_related = ["project"]
    search_fields = ["name"]
    fields = ["project", "is_default"]
    summary_template = "admin/scoring/rubric_summary.html"
    create = staticmethod(create_rubric)  # through the editor

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).annotate(latest=Max("versions__number"))

    @admin.display(description="Latest version", ordering="latest")
    def version(self, rubric: Any) -> int:
        return rubric.latest

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return new_rubric(request)

    def links(self, user: User, row: Rubric | None) -> list[tuple[str, str]]:
        if row is None or not self.may_change(user, row):
            return super().links(user, row)
        copy = f"{reverse('admin:scoring_rubric_add')}?copy={row.pk}"
        return [("Edit", reverse("edit_rubric", args=[row.pk])), ("Copy", copy), *super().links(user, row)]

    def summary_context(self, user: User, row: Rubric) -> dict[str, Any]:
        pins = Prefetch("pins", RoundRubric.objects.select_related("round__study").order_by("round"))
        versions = row.versions.select_related("created_by").prefetch_related("dimensions", pins)
        return {"versions": versions.order_by("-number")}


class ChoiceForm(forms.ModelForm):
    class Meta:
        model = StudyRubric
        fields = ["rubric", *RULES]


def study_rubric(request: HttpRequest, study_id: int) -> HttpResponse:
    user = acting_user(request)
    study = access_study(user, study_id)
    choice = choice_of(study)
    initial = {name: getattr(choice, name) for name in ChoiceForm.Meta.fields}
    form = ChoiceForm(request.POST or None, initial=initial)
    form.fields["rubric"] = forms.ModelChoiceField(study.project.rubrics.order_by("name"), empty_label=None)
    if form.is_valid():
        with refusals_shown_on(form):
            rules = {rule: form.cleaned_data[rule] for rule in RULES}
            choose_rubric(actor=user, study_id=study.pk, rubric_id=form.cleaned_data["rubric"].pk, **rules)
            messages.success(request, "Saved. Rounds that open from now on will ask this.")
            return redirect("study_rubric", study.pk)
    add = f"{reverse('admin:scoring_rubric_add')}?copy={choice.rubric_id}"
    return admin_page(
        request,
        "admin/scoring/study_rubric.html",
        "Rubric",
        crumbs=[(study.name, reverse("admin:tasks_study_change", args=[study.pk]))],
        buttons=[("Edit this rubric", reverse("edit_rubric", args=[choice.rubric_id])), ("Add a rubric", add)],
        form=form,
        version=latest_version(choice.rubric),
        pins=RoundRubric.objects.filter(round__study=study)
        .select_related("round", "version__rubric")
        .order_by("-round__number"),
    )
