"""An expert's or applicant's own pages. None shows anything of a client."""

from allauth.account.utils import perform_login
from allauth.core import ratelimit
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from compliance import audit
from compliance.access import acting_user
from compliance.forms import SignatureForm
from compliance.projects import builtin_project, current_nda
from core.errors import RuleError
from core.forms import ReasonForm, refusals_shown_on
from experts import ledger, statements
from experts.access import own_expert
from experts.forms import ApplicationForm, ProfileForm, requested_period
from experts.models import Expert, Policy
from experts.progress import admission_steps, rate_table, stack_progress
from experts.services import admission, appeals
from experts.services.profiles import PROFILE_FIELDS, update_own_profile

LINES_ON_A_PAGE = 50


@login_not_required
def apply(request: HttpRequest) -> HttpResponse:
    policy = admission.open_policy()
    if request.user.is_authenticated:
        return redirect("home")
    form = ApplicationForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            if not ratelimit.consume(request, action="signup"):
                raise RuleError("Too many applications came from your network. Send this one again in a minute.")
            return perform_login(request, admission.apply(**form.cleaned_data).user)
    return render(request, "experts/apply.html", {"form": form, "policy": policy})


@require_POST
def resend_address_proof(request: HttpRequest) -> HttpResponse:
    admission.ask_for_address_proof(actor=own_expert(acting_user(request)).user)
    messages.success(request, "We send the link at most once an hour. Look in your spam folder too.")
    return redirect("standing")


def confirm_address(request: HttpRequest, token: str) -> HttpResponse:
    admission.confirm_address(actor=acting_user(request), token=token)
    messages.success(request, "Your e-mail address is confirmed.")
    return redirect("home")


def standing(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    expert = own_expert(user)
    nda = current_nda(builtin_project()) if expert.status == Expert.Status.NDA else None
    form = SignatureForm(request.POST or None, initial={"version": nda.version}) if nda else None
    if form and form.is_valid():
        with refusals_shown_on(form):
            admission.sign_admission_nda(actor=user, **form.cleaned_data)
            messages.success(request, "You signed the NDA. Welcome.")
            return redirect("standing")
    moves = list(expert.moves.select_related("appeal").order_by("-pk"))
    context = {
        "expert": expert,
        "headline": admission.NEWS[expert.status],
        "steps": admission_steps(expert),
        "moves": moves,
        "can_appeal": (move := appeals.contestable_move(expert)) and not hasattr(move, "appeal"),
        "nda": nda,
        "form": form,
        "policy": Policy.current(),
        "last_exam": expert.exam_results.order_by("pk").last(),
        "accepted": sum(quality.accepted for quality in expert.qualities.all()),
        "has_tier": expert.tiers.current().exists(),
    }
    return render(request, "experts/standing.html", context)


def profile(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    expert = own_expert(user)
    initial = model_to_dict(expert, [*PROFILE_FIELDS, "stacks", "declared_conflicts"]) | {"time_zone": user.time_zone}
    form = ProfileForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_shown_on(form):
            update_own_profile(actor=user, **form.cleaned_data)
            messages.success(request, "Your profile is saved.")
            return redirect("standing" if expert.status in Expert.APPLYING else "expert_profile")
    return render(request, "experts/profile.html", {"expert": expert, "form": form})


def tiers(request: HttpRequest) -> HttpResponse:
    expert = own_expert(acting_user(request))
    history = expert.tiers.select_related("stack", "appeal").order_by("-pk")
    context = {"expert": expert, "progress": stack_progress(expert), "history": history}
    return render(request, "experts/tiers.html", context)


def appeal(request: HttpRequest, tier_id: int | None = None) -> HttpResponse:
    user = acting_user(request)
    expert = own_expert(user)
    decision = appeals.contestable_move(expert) if tier_id is None else get_object_or_404(expert.tiers, pk=tier_id)
    back = "standing" if tier_id is None else "expert_tiers"
    form = ReasonForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            if tier_id is None:
                appeals.appeal_status(actor=user, **form.cleaned_data)
            else:
                appeals.appeal_tier(actor=user, tier_id=tier_id, **form.cleaned_data)
            messages.success(request, "Your appeal has gone to the managers. Their answer will appear on this page.")
            return redirect(back)
    if decision is None:
        return redirect(back)
    return render(request, "experts/appeal.html", {"expert": expert, "decision": decision, "form": form, "back": back})


def earnings(request: HttpRequest) -> HttpResponse:
    expert = own_expert(acting_user(request))
    lines = Paginator(expert.earnings.order_by("-pk"), LINES_ON_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "expert": expert,
        "summary": ledger.earnings_summary(expert),
        "months": statements.months(expert.earnings.all()),
        "lines": lines,
        "rates": rate_table() if expert.status in Expert.WORKING else [],
    }
    return render(request, "experts/earnings.html", context)


def statement(request: HttpRequest) -> StreamingHttpResponse:
    expert = own_expert(acting_user(request))
    period = requested_period(request)
    audit.record("statement.downloaded", actor=expert.user, target=expert, first=period.first, last=period.last)
    return statements.line_statement(expert.earnings.all(), period, with_project=False)
