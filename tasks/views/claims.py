from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from compliance.access import acting_user
from core.errors import RuleError
from core.forms import refusals_shown_on
from experts.access import own_expert
from tasks.access import access_assignment
from tasks.forms import SkipForm
from tasks.models import SeatRole
from tasks.queue import why_nothing
from tasks.services import assignments, claims


class ClaimForm(forms.Form):
    round = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    role = forms.ChoiceField(choices=SeatRole.choices, required=False)


@require_POST
def claim(request: HttpRequest) -> HttpResponse:
    user, form = acting_user(request), ClaimForm(request.POST)
    wanted = form.cleaned_data if form.is_valid() else {}
    try:
        assignment = claims.claim_seat(actor=user, round_id=wanted.get("round"), role=wanted.get("role"))
    except RuleError as refusal:
        messages.warning(request, refusal.message)
        return redirect("expert_home")
    if assignment is None:
        messages.info(request, f"There is nothing to claim. {why_nothing(own_expert(user), wanted.get('round')).label}")
        return redirect("expert_home")
    return redirect("assignment", assignment.pk)


@require_POST
def resume(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    assignments.resume_assignment(actor=acting_user(request), assignment_id=assignment_id)
    return redirect("assignment", assignment_id)


def skip(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    user = acting_user(request)
    assignment = access_assignment(user, assignment_id)
    form = SkipForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            assignments.skip_assignment(actor=user, assignment_id=assignment_id, **form.cleaned_data)
            messages.success(request, "You skipped that task. It does not count against your share.")
            return redirect("expert_home")
    context = {"form": form, "assignment_id": assignment_id, "is_author": assignment.route == assignment.Route.AUTHOR}
    return render(request, "tasks/skip.html", context)
