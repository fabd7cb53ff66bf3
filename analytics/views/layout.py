"""What the pages of results share. Staff read them inside the admin, and clients beside the portal."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from analytics.access import holds_role
from analytics.cuts import FACETS, Cut, parse_cut
from analytics.exhibits import Exhibit
from analytics.models import Result
from compliance import audit
from compliance.access import STAFF_ROLES, acting_user
from compliance.models import Project, Role
from core.admin import admin_page
from tasks.models import Study

PORTAL_TABS = {"project_board", "improvement_board", "project_logs", "project_workflows"}


@dataclass(frozen=True)
class Reader:
    request: HttpRequest
    project: Project
    is_staff: bool
    manages: bool

    @classmethod
    def of(cls, request: HttpRequest, project: Project) -> "Reader":
        user = acting_user(request)
        manages = holds_role(user, project.pk, Role.MANAGER)
        return cls(request, project, manages or holds_role(user, project.pk, *STAFF_ROLES), manages)

    @property
    def cut(self) -> Cut | None:
        return parse_cut(self.request.GET.get("cut"))

    def crumbs(self, study: Study | None = None) -> list[tuple[str, str]]:
        board = (f"{self.project}: results", reverse("project_board", args=[self.project.pk]))
        return [board, (study.name, reverse("study_results", args=[study.pk]))] if study else [board]

    def page(self, template: str, title: str, **context: Any) -> HttpResponse:
        context |= {"is_staff": self.is_staff, "manages": self.manages}
        if self.is_staff:
            return admin_page(self.request, template, title, layout="analytics/in_admin.html", **context)
        if self.request.resolver_match and self.request.resolver_match.url_name in PORTAL_TABS:
            context["tab_of"] = self.project
        return render(self.request, template, context | {"title": title, "layout": "analytics/in_portal.html"})

    def exhibits_page(
        self, template: str, title: str, exhibits: list[Exhibit], results: Sequence[Result], **context: Any
    ) -> HttpResponse:
        """The page or, with `?csv=KEY`, one exhibit's table."""
        if key := self.request.GET.get("csv"):
            return self._csv(title, exhibits, key)
        cuts = {parse_cut(row["cut"]) for result in results for row in result.data["breakdown"]["rows"]} | {self.cut}
        ordered = sorted(filter(None, cuts), key=lambda cut: cut.order)
        return self.page(
            template,
            title,
            exhibits=exhibits,
            cut=self.cut,
            cut_query=f"&{urlencode({'cut': self.cut})}" if self.cut else "",
            cuts=[(FACETS[facet], list(found)) for facet, found in groupby(ordered, key=lambda cut: cut.facet)],
            **context,
        )

    def _csv(self, title: str, exhibits: list[Exhibit], key: str) -> HttpResponse:
        exhibit = next((exhibit for exhibit in exhibits if exhibit.key == key), None)
        if exhibit is None:
            raise Http404
        user = acting_user(self.request)
        audit.record("results.exported", actor=user, target=self.project, page=self.request.path, table=key)
        name = slugify(f"{title} {self.cut.label if self.cut else ''} {key}", allow_unicode=True)
        disposition = content_disposition_header(True, f"{name}.csv") or ""
        # Without the byte order mark, Excel misreads names that are not ASCII.
        body = "\ufeff" + "".join(exhibit.csv())
        return HttpResponse(body, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
