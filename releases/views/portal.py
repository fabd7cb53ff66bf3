"""The client's home, and what they have asked for."""

from collections import defaultdict

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F, Q, Window
from django.db.models.functions import RowNumber
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from analytics.access import client_results, visible_alerts
from compliance.access import acting_user, visible_projects
from compliance.models import Role
from core.forms import refusals_shown_on
from qa.models import ClientDispute
from releases.access import delivered_releases, portal_projects
from releases.forms import RoundRequestForm
from releases.models import ReleasedTask, RoundRequest
from releases.services.requests import ask_for_round
from tasks.models import Round, Task

ROUNDS_OF_A_STUDY = 6
ROWS_ON_A_PAGE = 25


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    projects = list(portal_projects(user))
    if not projects:
        raise Http404
    started = Round.objects.filter(project__in=projects).exclude(status=Round.Status.DRAFT)
    recent = started.annotate(age=Window(RowNumber(), partition_by=F("study"), order_by="-number"))
    recent = recent.filter(age__lte=ROUNDS_OF_A_STUDY).select_related("study").prefetch_related("pinned_arms__arm")
    rounds = list(recent.order_by("study", "-number"))
    tasks = Task.objects.live_work().filter(round__in=rounds).values_list("round")
    settled = Count("station", filter=Q(station=Task.Station.SETTLED))
    counts = {pk: found for pk, *found in tasks.annotate(live=Count("*"), settled=settled)}
    latest = {
        release.round_id: release for release in delivered_releases(user).filter(round__in=rounds).order_by("version")
    }
    # What a client sees, also when a manager looks.
    results = {result.round_id: result for result in client_results(rounds)}
    alerts = defaultdict(list)
    for alert in visible_alerts(user).filter(round__in=rounds, shared_at__isnull=False):
        alerts[alert.project_id].append(alert)

    studies: dict[int, dict] = defaultdict(lambda: defaultdict(list))
    for round in rounds:
        live, done = counts.get(round.pk, (0, 0))
        planned = max(live, round.target_tasks) if round.status == Round.Status.OPEN else live
        line = {
            "round": round,
            "settled": done,
            "planned": planned,
            "release": latest.get(round.pk),
            "result": results.get(round.pk),
        }
        studies[round.project_id][round.study].append(line)
    shown = [
        {"project": project, "studies": list(studies[project.pk].items()), "alerts": alerts[project.pk]}
        for project in projects
    ]
    return render(request, "portal/home.html", {"projects": shown})


def requests(request: HttpRequest, project_id: int) -> HttpResponse:
    user, is_post = acting_user(request), request.method == "POST"
    project = get_object_or_404(portal_projects(user), pk=project_id)
    is_client = visible_projects(user, Role.CLIENT).filter(pk=project.pk).exists()
    if is_post and not is_client:
        raise Http404
    form = RoundRequestForm(request.POST if is_post else None, project_id=project.pk)
    if form.is_valid():
        with refusals_shown_on(form):
            ask_for_round(actor=user, **form.values())
            messages.success(request, "Your request is with the project's managers. Their answer will appear here.")
            return redirect("portal_requests", project.pk)
    asked = RoundRequest.objects.filter(project=project).select_related("study", "replaces", "asked_by", "round")
    page = Paginator(asked.order_by("-pk"), ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    context = {"project": project, "form": form, "is_client": is_client, "page": page}
    return render(request, "portal/requests.html", context)


@require_safe
def disputes(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    project = get_object_or_404(portal_projects(user), pk=project_id)
    raised = ClientDispute.objects.filter(project=project).select_related("raised_by", "task")
    page = Paginator(raised.order_by("-pk"), ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    releases = delivered_releases(user).filter(round__in=[dispute.task.round_id for dispute in page])
    by_version = {(release.round_id, release.version): release for release in releases}
    # The released titles, since a task's own may name an expert.
    entries = ReleasedTask.objects.filter(release__in=by_version.values(), task__in=[d.task_id for d in page])
    titles = dict(entries.values_list("task", "title"))
    rows = [(d, by_version.get((d.task.round_id, d.release_version)), titles.get(d.task_id)) for d in page]
    return render(request, "portal/disputes.html", {"project": project, "page": page, "rows": rows})
