from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from compliance.access import STAFF_ROLES, acting_user
from core.admin.pages import admin_page
from harness.funnel import funnel_of
from harness.queue import sandbox_problem
from harness.services.candidates import visible_candidates
from harness.services.repositories import visible_repositories


@require_safe
def funnel_page(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    if not user.is_staff:
        raise Http404
    repositories = {str(row.pk): row for row in visible_repositories(user, *STAFF_ROLES).order_by("name")}
    candidates, chosen = visible_candidates(user, *STAFF_ROLES), request.GET.get("repository", "")
    if chosen:
        if chosen not in repositories:
            raise Http404
        candidates = candidates.filter(repository=repositories[chosen])
    funnel = funnel_of(candidates)
    listing = reverse("admin:harness_candidate_changelist")
    adding = [("Add a candidate", reverse("admin:harness_candidate_add"))] if user.is_manager and repositories else []
    return admin_page(
        request,
        "admin/harness/funnel.html",
        "Curation funnel",
        crumbs=[("Curation candidates", listing)],
        buttons=[*adding, ("Repositories", reverse("admin:harness_repository_changelist"))],
        funnel=funnel,
        repositories=repositories,
        chosen=chosen,
        listing=f"{listing}?{urlencode({'repository__id__exact': chosen})}&" if chosen else f"{listing}?",
        problem=funnel.under_way and sandbox_problem(),
    )
