from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.access import acting_user, grants_read_once, require_manager, visible_projects
from compliance.models import Role, User
from core.admin import admin_page
from core.forms import refusals_shown_on
from experts.models import Expert
from qa import queue, spot_checks
from qa.queue_sources import page_of
from scoring.access import access_judgment
from tasks.access import visible_rounds
from tasks.models import PoolMember, Round

PAGE_SIZE = 50
PREVIEW = 5  # of each kind, where all are shown together


def review_queue(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    require_manager(user)
    chosen = next((source for source in queue.sources() if source.key == request.GET.get("kind")), None)
    with grants_read_once(user):
        size = PAGE_SIZE if chosen else PREVIEW
        pages = [(source, Paginator(source.waiting(user), size)) for source in queue.sources()]
    sections = []
    for source, paginator in pages:
        if paginator.count and chosen in (None, source):
            page = paginator.get_page(request.GET.get("page") if chosen else 1)
            sections.append((source, page, [source.describe(row) for row in page]))
    context = {
        "chosen": chosen,
        "tabs": [(source, paginator.count) for source, paginator in pages],
        "total": sum(paginator.count for _, paginator in pages),
        "sections": sections,
        "buttons": [("Draw spot checks", reverse("draw_spot_checks"))],
    }
    return admin_page(request, "admin/qa/review_queue.html", "Review queue", **context)


class DrawForm(forms.Form):
    def __init__(self, user: User, request: HttpRequest) -> None:
        super().__init__(request.POST or None, initial=request.GET.dict())
        rounds = visible_rounds(user, Role.MANAGER).exclude(status=Round.Status.DRAFT).order_by("-pk")
        pooled = PoolMember.objects.filter(study__project__in=visible_projects(user, Role.MANAGER)).values("expert")
        experts = Expert.objects.filter(pk__in=pooled).select_related("user").order_by("user__name")
        self.fields["round"] = forms.ModelChoiceField(rounds, empty_label=None)
        self.fields["expert"] = forms.ModelChoiceField(experts, required=False, empty_label="Everyone")
        self.fields["count"] = forms.IntegerField(
            label="How many", initial=10, min_value=1, max_value=spot_checks.MAX_DRAW
        )


def draw_spot_checks(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    require_manager(user)
    form = DrawForm(user, request)
    if form.is_valid():
        with refusals_shown_on(form):
            round, expert, count = (form.cleaned_data[name] for name in ("round", "expert", "count"))
            drawn = spot_checks.draw_spot_checks(
                actor=user, round_id=round.pk, count=count, expert_id=expert and expert.pk
            )
            messages.success(request, f"Drew {len(drawn)} for a spot check.")
            return redirect(f"{reverse('review_queue')}?kind=checks")
    context = {
        "form": form,
        "explanation": "Judgments are drawn at random from each expert in turn, and wait in the review queue.",
        "back": reverse("review_queue"),
        "crumbs": [("Review queue", reverse("review_queue"))],
    }
    return admin_page(request, "admin/qa/form_page.html", "Draw spot checks", **context)


def check_judgment(request: HttpRequest, judgment_id: int) -> HttpResponse:
    user = acting_user(request)
    judgment = access_judgment(user, judgment_id)
    if request.method == "POST" or hasattr(judgment, "spot_check"):
        return redirect(page_of(spot_checks.open_spot_check(actor=user, judgment_id=judgment.pk)))
    context = {
        "form": forms.Form(),
        "explanation": f"You can then accept what {judgment.expert} submitted, return it for rework or reject it.",
        "back": page_of(judgment),
        "crumbs": [("Review queue", reverse("review_queue"))],
    }
    return admin_page(request, "admin/qa/form_page.html", "Open a spot check", **context)
