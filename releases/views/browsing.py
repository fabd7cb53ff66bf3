"""A release's tasks, traces and reasons, read before it is downloaded."""

from types import SimpleNamespace
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from compliance import audit
from compliance.access import acting_user, visible_projects
from compliance.models import Role
from core.forms import refusals_shown_on
from qa.models import ClientDispute
from releases.access import access_delivered, may_download
from releases.archive.masking import Masker
from releases.build.people import masker_of
from releases.downloads import require_not_withdrawn
from releases.forms import DisputeForm, TaskFilterForm
from releases.models import Release
from releases.reading import read_quality, read_task
from releases.services.requests import dispute_row
from releases.views.task_layout import lay_out
from releases.wording import label
from tasks.models import Run
from traces.viewer import serve
from traces.viewer.view import MaskedView

TASKS_ON_A_PAGE = 50


def _readable(request: HttpRequest, release_id: int, *roles: Role) -> Release:
    release = access_delivered(acting_user(request), release_id, *roles)
    require_not_withdrawn(release)
    return release


@require_safe
def tasks(request: HttpRequest, release_id: int) -> HttpResponse:
    release = _readable(request, release_id)
    form = TaskFilterForm(request.GET, mix=read_quality(release)["task_mix"])
    form.is_valid()  # a filter that is not valid is marked, and left out
    given = {name: value for name, value in form.cleaned_data.items() if value}
    found = release.tasks.filter(**{name: given[name] for name in ("stack", "category", "difficulty") if name in given})
    if text := given.get("q"):
        number = text.removeprefix("#")
        found = found.filter(
            Q(title__icontains=text) | (Q(task=int(number)) if number.isdecimal() and len(number) < 18 else Q())
        )
    if "changed" in given:
        found = found.exclude(change="")
    page = Paginator(found.defer("parts").order_by("task"), TASKS_ON_A_PAGE).get_page(request.GET.get("page"))
    rows = [(entry, label("category", entry.category), label("settled_by", entry.settled_by)) for entry in page]
    context = {"release": release, "may_download": may_download(acting_user(request), release.project_id)}
    return render(request, "portal/tasks.html", context | {"form": form, "page": page, "rows": rows})


def _view(request: HttpRequest, release: Release, row: dict[str, Any], run: Run, masker: Masker) -> MaskedView:
    return MaskedView(
        run.trace,
        reader=acting_user(request),
        url=reverse("portal_trace", args=[release.pk, run.task_id, run.pk]),
        blind=False,
        run=SimpleNamespace(diff=row["diff"], test_output=row["test_output"], note=""),
        key=f"r{run.pk}",
        title=row["arm"],
        masker=masker,
    )


def task(request: HttpRequest, release_id: int, task_id: int) -> HttpResponse:
    user, is_post = acting_user(request), request.method == "POST"
    release = _readable(request, release_id, *[Role.CLIENT] * is_post)
    entry = get_object_or_404(release.tasks, task=task_id)
    rows = read_task(release, entry)
    form = DisputeForm(
        request.POST if is_post else None, judgments=[row for row in rows["judgments"] if row["is_final"]]
    )
    if form.is_valid():
        with refusals_shown_on(form):
            dispute_row(actor=user, release_id=release.pk, task_id=task_id, **form.values())
            messages.success(request, "Your dispute is with the project's managers. Their answer will appear here.")
            return redirect("portal_task", release.pk, task_id)
    audit.record("release.task_viewed", actor=user, target=release, task=task_id)
    runs = Run.objects.select_related("trace").only("task", "trace").in_bulk([row["run_id"] for row in rows["runs"]])
    masker, task_ids = masker_of(entry.task), release.tasks.order_by("task").values_list("task", flat=True)
    context = {
        "release": release,
        "entry": entry,
        "form": form,
        "views": [_view(request, release, row, runs[row["run_id"]], masker) for row in rows["runs"]],
        "disputes": ClientDispute.objects.filter(task=task_id).select_related("raised_by").order_by("pk"),
        "may_dispute": visible_projects(user, Role.CLIENT).filter(pk=release.project_id).exists(),
        "previous": task_ids.filter(task__lt=task_id).last(),
        "next": task_ids.filter(task__gt=task_id).first(),
    }
    return render(request, "portal/task.html", context | lay_out(rows, read_quality(release)["rubric"]))


@require_safe
def trace(request: HttpRequest, release_id: int, task_id: int, run_id: int) -> HttpResponse:
    release = _readable(request, release_id)
    entry = get_object_or_404(release.tasks, task=task_id)
    row = next((row for row in read_task(release, entry, "runs")["runs"] if row["run_id"] == run_id), None)
    if row is None:
        raise Http404
    run = Run.objects.select_related("trace").only("task", "trace").get(pk=run_id)
    return serve(request, _view(request, release, row, run, masker_of(entry.task)))
