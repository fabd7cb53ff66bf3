"""A round's quality page: the gate's checks, what a manager can do about each, and the figures behind them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from compliance.access import STAFF_ROLES, acting_user, visible_projects
from compliance.models import Role, User
from core.admin import admin_page
from core.errors import RuleError
from core.forms import reason_field, refusals_shown_on
from qa import gate
from qa.access import managed
from qa.dashboard import dashboard
from qa.gate.checks import counted
from qa.gate.running import last_run_broke
from qa.gate.seats import waiting_seats
from qa.models import GateResult, Outcome
from qa.policy import policy_of, preset_name
from qa.verdicts import awaiting_manager
from tasks.access import access_round
from tasks.models import Round

RULINGS_SHOWN = 10
RESULTS_SHOWN = 12
COMPARED_AT_ONCE = 5000  # judgments. A larger round's page shows first, and then asks whether its result is current.
TONES = {Outcome.FAIL: "bad", Outcome.MORE_NEEDED: "warn", Outcome.PASS: "good", Outcome.NOT_REQUIRED: ""}


def round_quality(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    round = access_round(user, round_id, *STAFF_ROLES)
    is_running = gate.is_running(round)
    must_compare = "compare" in request.GET
    if "HX-Request" in request.headers and not must_compare:  # the page asks whether the run has ended
        return HttpResponse(status=204) if is_running else HttpResponseClientRefresh()
    manages = visible_projects(user, Role.MANAGER).filter(pk=round.project_id).exists()
    history = list(round.gate_results.order_by("-pk").values_list("pk", "created_at")[:RESULTS_SHOWN])
    shown = next((pk for pk, _ in history if str(pk) == request.GET.get("result")), history[0][0] if history else None)
    is_earlier = bool(history) and shown != history[0][0]
    context = {
        "round": round,
        "manages": manages,
        "history": history,
        "is_earlier": is_earlier,
        "may_run": manages and not is_earlier and round.status in (Round.Status.OPEN, Round.Status.CLOSED),
        "is_running": is_running,
        "broke": last_run_broke(round),
        "policy_name": preset_name(policy_of(round.project_id)),
        "policy_path": f"{reverse('gate_policy', args=[round.project_id])}?round={round.pk}",
        "rulings": awaiting_manager(user).filter(round=round)[:RULINGS_SHOWN],
        "waiting_seats": waiting_seats(round).count(),
        "crumbs": [("Rounds", reverse("admin:tasks_round_changelist"))],
    }
    if shown:
        result = round.gate_results.select_related("run_by").get(pk=shown)
        if is_earlier or round.status == Round.Status.RELEASED:
            context["is_stale"] = is_earlier
        elif must_compare or result.figures["judgments"] <= COMPARED_AT_ONCE:
            context["is_stale"] = not gate.is_current(result)
        else:
            context |= {"is_stale": True, "compares_later": True}
        context |= _result_context(result) | dashboard(result)
    return admin_page(request, "admin/qa/round_quality.html", str(round), **context)


def _result_context(result: GateResult) -> dict[str, Any]:
    report, blocking = gate.report_of(result), result.blocking_checks()
    checks = [
        stored | shown | {"tone": TONES[stored["outcome"]], "blocks": stored in blocking}
        for stored, shown in zip(result.checks, report["checks"], strict=True)
    ]
    return {
        "result": result,
        "report": report,
        "checks": sorted(checks, key=lambda check: list(TONES).index(check["outcome"])),
        "blocking": len(blocking),
    }


@require_POST
def run_gate(request: HttpRequest, round_id: int) -> HttpResponse:
    try:
        gate.request_gate(actor=acting_user(request), round_id=round_id)
    except RuleError as refusal:
        messages.error(request, refusal.message)
    return redirect("round_quality", round_id)


def _managed_result(user: User, result_id: int) -> GateResult:
    return get_object_or_404(managed(user, GateResult.objects.select_related("round"), "round__project"), pk=result_id)


@require_POST
def open_seats(request: HttpRequest, result_id: int) -> HttpResponse:
    user = acting_user(request)
    result = _managed_result(user, result_id)
    try:
        opened = gate.open_more_seats(actor=user, result_id=result.pk, check_key=request.POST.get("check", ""))
    except RuleError as refusal:
        messages.error(request, refusal.message)
    else:
        reopened = " The round is open again." * (result.round.status == Round.Status.CLOSED)
        messages.success(request, f"Opened {counted(len(opened), 'seat')} for reviewers.{reopened}")
    return redirect("round_quality", result.round_id)


class WaiverForm(forms.Form):
    check_keys = forms.MultipleChoiceField(label="Checks to waive", widget=forms.CheckboxSelectMultiple)
    reason = reason_field(help_text="The client reads this, with your name.")

    def __init__(self, result: GateResult, request: HttpRequest) -> None:
        choices = [(check["key"], f"{check['title']}. {check['summary']}") for check in result.blocking_checks()]
        chosen = request.GET.getlist("check") or [key for key, _ in choices]
        super().__init__(request.POST if request.method == "POST" else None, initial={"check_keys": chosen})
        self.fields["check_keys"].choices = choices  # type: ignore[attr-defined]


def waive_checks(request: HttpRequest, result_id: int) -> HttpResponse:
    user = acting_user(request)
    result = _managed_result(user, result_id)
    back = reverse("round_quality", args=[result.round_id])
    if not result.blocking_checks():
        messages.info(request, "Every check has passed or is waived already.")
        return redirect(back)
    form = WaiverForm(result, request)
    if form.is_valid():
        with refusals_shown_on(form):
            waivers = gate.waive(actor=user, result_id=result.pk, **form.cleaned_data)
            messages.success(request, f"Waived {counted(len(waivers), 'check')}.")
            return redirect(back)
    context = {
        "form": form,
        "explanation": (
            "A waiver lets the round be released although a check did not pass. "
            "It holds for this result only: if the round's work changes, the gate must run again."
        ),
        "back": back,
        "crumbs": [(f"Quality of {result.round}", back)],
    }
    return admin_page(request, "admin/qa/form_page.html", "Sign the waiver", **context)
