"""What a manager settles before a round: its size, and the study's thresholds."""

from dataclasses import asdict, replace

from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from analytics.design import thresholds_of
from analytics.forms import PlanForm, ThresholdsForm
from analytics.results import set_thresholds
from compliance.access import acting_user, require_manager
from core.admin import admin_page
from core.forms import refusals_shown_on
from tasks.access import access_study
from tasks.models import Study

USUAL_TASKS_EACH = 10


def _crumbs(study: Study | None) -> list[tuple[str, str]]:
    return [(study.name, reverse("admin:tasks_study_change", args=[study.pk]))] if study else []


@require_safe
def plan_study(request: HttpRequest) -> HttpResponse:
    """With `?study=ID`, it starts from that study's settings and last round."""
    from analytics.planning import Noise, advise, measured_noise

    user, number = acting_user(request), request.GET.get("study", "")
    require_manager(user)
    if number and not (number.isdecimal() and len(number) < 18):
        raise Http404
    study = access_study(user, int(number)) if number else None
    noise, form, advice = measured_noise(study) if study else Noise(), PlanForm(request.GET), None
    model = study or Study(mode=Study.Mode.SINGLE)
    usual = {"mode": model.mode, "tasks_each": USUAL_TASKS_EACH, "anchor_percent": model.anchor_percent or 100}
    is_valid = form.is_valid()
    values = form.filled(usual | asdict(noise))
    if is_valid:
        with refusals_shown_on(form):
            given = replace(noise, **{name: values[name] for name in asdict(noise)})
            wanted = {name: values[name] for name in (*usual, "change")}
            advice = advise(**wanted, noise=given, study=study)
    context = {"form": form, "advice": advice, "study": study, "source": noise.source, "mode": values["mode"]}
    if request.headers.get("HX-Request"):
        return render(request, "analytics/advice.html", context)
    return admin_page(request, "analytics/plan.html", "Plan a round's size", crumbs=_crumbs(study), **context)


def study_thresholds(request: HttpRequest, study_id: int) -> HttpResponse:
    user = acting_user(request)
    study = access_study(user, study_id)
    form = ThresholdsForm(request.POST or None, instance=thresholds_of(study))
    if form.is_valid():
        with refusals_shown_on(form):
            set_thresholds(actor=user, study_id=study.pk, **form.cleaned_data)
            messages.success(request, "The thresholds are saved. They apply to results worked out from now on.")
            return redirect("study_results", study.pk)
    series = study.series.select_related("anchor", "baseline", "rubric_version__rubric").annotate(used=Count("looks"))
    context = {"form": form, "study": study, "series": series.order_by("-pk")}
    return admin_page(request, "analytics/thresholds.html", "Thresholds", crumbs=_crumbs(study), **context)
