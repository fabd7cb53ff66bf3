from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from compliance.access import acting_user
from core.forms import reason_field, refusals_shown_on
from experts.access import own_expert
from qa.appeals import appeal_check
from qa.feedback import APPEAL_WINDOW, as_feedback, feedback_rows, obstacle_to_appeal
from tasks.titles import title_mask

PAGE_SIZE = 25


class AppealForm(forms.Form):
    reason = reason_field("Why is the decision wrong?", help_text="Cite the steps of the trace that bear you out.")


def feedback(request: HttpRequest) -> HttpResponse:
    expert = own_expert(acting_user(request))
    page = Paginator(feedback_rows(expert), PAGE_SIZE).get_page(request.GET.get("page"))
    mask = title_mask(expert.user)
    context = {"page": page, "items": [as_feedback(check, mask) for check in page], "appeal_days": APPEAL_WINDOW.days}
    return render(request, "qa/feedback.html", context | {"expert": expert})


def appeal(request: HttpRequest, check_id: int) -> HttpResponse:
    user = acting_user(request)
    check = get_object_or_404(feedback_rows(own_expert(user)), pk=check_id)
    form = AppealForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            appeal_check(actor=user, check_id=check.pk, **form.cleaned_data)
            messages.success(request, "Your appeal is with the project's managers. Their reply will appear here.")
            return redirect("feedback")
    context = {"form": form, "item": as_feedback(check, title_mask(user)), "obstacle": obstacle_to_appeal(check)}
    return render(request, "qa/appeal.html", context)
