from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from compliance.access import STAFF_ROLES, acting_user, visible_projects
from compliance.models import Role
from core.admin import admin_page
from core.errors import RuleError
from core.forms import refusals_shown_on
from qa.gate import releasable_result
from releases.access import access_managed
from releases.forms import SignOffForm
from releases.services import signoff
from releases.waiting import uncorrected_disputes
from tasks.access import access_round
from tasks.models import Round, Task


def round_release(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    round = access_round(user, round_id, *([Role.MANAGER] if request.method == "POST" else STAFF_ROLES))
    last = signoff.last_delivered(round)
    form = SignOffForm(request.POST if request.method == "POST" else None, is_correction=last is not None)
    if form.is_valid():
        with refusals_shown_on(form):
            signoff.request_release(actor=user, round_id=round.pk, **form.cleaned_data)
            return redirect("round_release", round.pk)
    releases = list(round.releases.select_related("archive", "requested_by", "countersigned_by").order_by("-pk"))
    pending = next((release for release in releases if release.is_pending), None)
    if request.headers.get("HX-Request"):
        # The page asks for the bar until the build ends, and is then drawn again.
        if pending is None:
            return HttpResponse(headers={"HX-Refresh": "true"})
        return render(request, "releases/progress.html", {"round": round, "pending": pending})
    return admin_page(
        request,
        "releases/round_release.html",
        str(round),
        crumbs=[("Rounds", reverse("admin:tasks_round_changelist"))],
        round=round,
        form=form,
        last=last,
        pending=pending,
        releases=[release for release in releases if release != pending],
        manages=visible_projects(user, Role.MANAGER).filter(pk=round.project_id).exists(),
        needs_second=signoff.needs_second_signer(round.project_id),
        upheld=uncorrected_disputes().filter(task__round=round).count(),
        **({"gate": pending.gate_result} if pending else _readiness(round)),
    )


def _readiness(round: Round) -> dict[str, object]:
    try:
        signoff.require_ready(round)
        gate = releasable_result(round)
    except RuleError as refusal:
        return {"obstacle": refusal.message}
    tasks = round.tasks.live_work()
    return {
        "gate": gate,
        "task_count": tasks.count(),
        "training_tasks": tasks.filter(rights=Task.Rights.TRAINING).count(),
        "pins": round.pinned_arms.select_related("arm"),
    }


@require_POST
def countersign(request: HttpRequest, release_id: int) -> HttpResponse:
    user = acting_user(request)
    release = access_managed(user, release_id)
    try:
        signoff.countersign_release(actor=user, release_id=release.pk)
    except RuleError as refusal:
        messages.error(request, refusal.message)
    return redirect("round_release", release.round_id)
