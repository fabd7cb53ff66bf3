from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from compliance import audit
from compliance.access import STAFF_ROLES, access_project, acting_user, visible_projects
from compliance.models import User
from core.admin import admin_page
from experts.downloads import csv_download
from jurybox.access import offboarding, review
from jurybox.access.keys import seen_keys

PAGE_SIZE = 100


@require_safe
def access_review(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    project = access_project(user, project_id, *STAFF_ROLES)
    page = Paginator(review.reviewed_grants(project), PAGE_SIZE).get_page(request.GET.get("page"))
    entries = review.entries(project, page)
    gone = User.objects.filter(pk__in=project.grants.values("user")).exclude(
        pk__in=project.grants.live().filter(user__is_active=True).values("user")
    )
    keys = [key for key in seen_keys(gone, project) if key.is_current]
    people = User.objects.in_bulk({key.user_id for key in keys})
    removable = offboarding.people_to_offboard(user) if user.is_manager else User.objects.none()
    audit.record("access.reviewed", actor=user, target=project)
    return admin_page(
        request,
        "jurybox/access_review.html",
        "Access review",
        project=project,
        page=page,
        entries=entries,
        exposed=[(key, people[key.user_id]) for key in keys],
        removable=set(removable.filter(pk__in=[entry.user_id for entry in entries]).values_list("pk", flat=True)),
        crumbs=[(project.name, reverse("admin:compliance_project_change", args=[project.pk]))],
        buttons=[("Download as CSV", reverse("access_review_csv", args=[project.pk]))],
    )


@require_safe
def access_review_csv(request: HttpRequest, project_id: int) -> StreamingHttpResponse:
    user = acting_user(request)
    project = access_project(user, project_id, *STAFF_ROLES)
    entries = review.entries(project, review.reviewed_grants(project))
    audit.record("access.exported", actor=user, target=project, rows=len(entries))
    return csv_download(f"access-review-{project.pk}", review.COLUMNS, (entry.cells() for entry in entries))


@require_http_methods(["GET", "HEAD", "POST"])
def offboard(request: HttpRequest, user_id: int) -> HttpResponse:
    actor = acting_user(request)
    person = get_object_or_404(offboarding.people_to_offboard(actor), pk=user_id)
    if request.method == "POST":
        ended = offboarding.offboard(actor=actor, user_id=user_id)
        counts = f"API tokens: {ended.tokens}, grants: {ended.grants}, leases: {ended.leases}"
        messages.success(request, f"{person} is offboarded and signed out everywhere. Ended: {counts}.")
        return redirect("offboard", user_id)
    holdings = offboarding.holdings_of(person)
    visible = set(visible_projects(actor, *STAFF_ROLES).values_list("pk", flat=True))
    return admin_page(
        request,
        "jurybox/offboard.html",
        f"Offboard {person}",
        person=person,
        holdings=holdings,
        is_done=not (person.is_active or holdings.grants or holdings.leases or holdings.invitations),
        keys=[key for key in holdings.keys if key.arm.project_id in visible],
        other_keys=sum(key.is_current for key in holdings.keys if key.arm.project_id not in visible),
    )
