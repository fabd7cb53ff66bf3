"""The cross-check of a project or a study."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from analytics.access import readable_study
from analytics.cross_check import cross_check
from analytics.exhibits.cross_check import cross_check_exhibits
from analytics.views.layout import Reader
from compliance.access import READER_ROLES, access_project, acting_user
from compliance.models import Project
from tasks.models import Study


def _page(request: HttpRequest, project: Project, study: Study | None = None) -> HttpResponse:
    reader, data = Reader.of(request, project), cross_check(acting_user(request), project, study)
    return reader.exhibits_page(
        "analytics/cross_check.html",
        f"{study or project}: cross-check",
        cross_check_exhibits(data),
        [],
        crumbs=reader.crumbs(study),
        buttons=[("The whole project", reverse("project_cross_check", args=[project.pk]))] if study else [],
        data=data,
    )


@require_safe
def project_cross_check(request: HttpRequest, project_id: int) -> HttpResponse:
    return _page(request, access_project(acting_user(request), project_id, *READER_ROLES))


@require_safe
def study_cross_check(request: HttpRequest, study_id: int) -> HttpResponse:
    study = readable_study(acting_user(request), study_id)
    return _page(request, study.project, study)
