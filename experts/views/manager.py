"""The workforce's admin pages that are not one model's list."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core import signing
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from compliance import accounts, audit
from compliance.access import STAFF_ROLES, acting_user, require_manager, visible_projects
from compliance.models import User
from compliance.projects import builtin_project, publish_nda
from core.admin import admin_page
from core.downloads import csv_download
from core.errors import RuleError
from core.forms import refusals_shown_on
from experts import statements
from experts.admin.forms import STARTS, RosterForm
from experts.forms import PeriodForm, requested_period
from experts.models import LEVELS, Earning, Expert
from experts.pool import count_bars, working_pool
from experts.roster import TITLES, Person, invite_all, read_roster

PREVIEW_SECONDS = 24 * 3600


def _manager(request: HttpRequest) -> User:
    user = acting_user(request)
    require_manager(user)
    return user


def _under_experts(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    crumbs = [("Experts", reverse("admin:experts_expert_changelist"))]
    return admin_page(request, f"admin/experts/{template}", title, crumbs=crumbs, **context)


def pool_charts(request: HttpRequest) -> HttpResponse:
    _manager(request)
    pool = working_pool()
    counts = dict(Expert.objects.values_list("status").annotate(Count("pk")))
    context: dict[str, Any] = {"statuses": [(s.value, s.label, counts.get(s, 0)) for s in Expert.Status]}
    if pool.size:
        context["by_stack"] = count_bars("stack", pool.by_stack)
        context["by_tier"] = count_bars("highest tier", pool.by_tier)
        context["by_years"] = count_bars("years of experience", pool.by_years)
    return _under_experts(request, "pool.html", "Pool charts", pool=pool, levels=LEVELS, **context)


def _invite_previewed(request: HttpRequest, user: User) -> HttpResponse:
    try:
        start, people = signing.loads(request.POST["previewed"], salt="roster", max_age=PREVIEW_SECONDS)
    except signing.BadSignature:
        raise RuleError("This preview is more than a day old. Upload the file again.") from None
    invited = invite_all(actor=user, people=[Person(**person) for person in people], status=start)
    how = (
        "" if settings.HAS_MAIL_SERVER else " There is no mail server, so download their links and send them yourself."
    )
    messages.success(request, f"{invited:,} invited.{how}")
    return redirect("admin:experts_expert_changelist")


def invite_experts(request: HttpRequest) -> HttpResponse:
    user = _manager(request)
    if "previewed" in request.POST:
        return _invite_previewed(request, user)
    form = RosterForm(request.POST or None, request.FILES or None)
    context = {}
    if form.is_valid():
        with refusals_shown_on(form):
            roster, start = read_roster(form.cleaned_data["file"]), form.cleaned_data["start"]
            previewed = signing.dumps([start, list(map(vars, roster.new))], salt="roster", compress=True)
            context = {"roster": roster, "titles": TITLES, "start": STARTS[start], "previewed": previewed}
    return _under_experts(request, "import.html", "Invite from a file", form=form, **context)


def invitation_links(request: HttpRequest) -> StreamingHttpResponse:
    """This manager's open invitations to experts, for a mail merge."""
    user = _manager(request)
    if settings.HAS_MAIL_SERVER:
        raise Http404
    sent = accounts.sent_invitations(user).filter(accepted_at=None, expires_at__gt=timezone.now())
    invitations = list(sent.filter(user__expert__isnull=False).select_related("user").order_by("user__email"))
    audit.record("invitation.links_downloaded", actor=user, target=user, count=len(invitations))
    rows = ([i.user.email, i.user.name, accounts.invitation_link(i), i.expires_at.date()] for i in invitations)
    return csv_download("invitation-links", ["email", "name", "link", "expires"], rows)


@require_POST
def admission_nda(request: HttpRequest) -> HttpResponse:
    text = request.POST.get("text", "").replace("\0", "").strip()
    nda = publish_nda(actor=_manager(request), project_id=builtin_project().pk, text=text)
    messages.success(request, f"Applicants now sign version {nda.version}.")
    return redirect("admin:experts_policy_changelist")


def _staff_ledger(user: User) -> QuerySet[Earning]:
    if not user.is_staff:
        raise Http404
    return Earning.objects.filter(project__in=visible_projects(user, *STAFF_ROLES))


def statement_list(request: HttpRequest) -> HttpResponse:
    months = statements.months(_staff_ledger(acting_user(request)))
    crumbs = [("Ledger", reverse("admin:experts_earning_changelist"))]
    context = {"months": months, "form": PeriodForm(), "crumbs": crumbs}
    return admin_page(request, "admin/experts/statements.html", "Statements", **context)


def statement(request: HttpRequest) -> StreamingHttpResponse:
    user = acting_user(request)
    lines, period = _staff_ledger(user), requested_period(request)
    audit.record("statement.downloaded", actor=user, target=user, first=period.first, last=period.last)
    if request.GET.get("detail") == "totals":
        return statements.total_statement(lines, period)
    return statements.line_statement(lines, period, with_project=True)
