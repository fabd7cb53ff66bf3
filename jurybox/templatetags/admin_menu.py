"""The admin's menu: a few pages for every day, and the rest folded by subject. It reads only the user's flags."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django import template
from django.apps import apps
from django.contrib import admin
from django.urls import reverse
from django.utils.text import capfirst

register = template.Library()


@dataclass(frozen=True)
class Entry:
    label: str
    route: str
    is_for: Callable[[Any], bool] = attrgetter("is_manager")


STAFF = attrgetter("is_staff")
HOME = Entry("Home", "admin:index", STAFF)
# A string names a model, and stands for its list. The first section has no title and is never folded.
SECTIONS: dict[str, list[str | Entry]] = {
    "": [
        HOME,
        "tasks.Round",
        "tasks.Task",
        Entry("Review queue", "review_queue"),
        "analytics.Result",
        "releases.Release",
        "experts.Expert",
        "compliance.Project",
    ],
    "Studies": [
        Entry("Set up a study", "set_up"),
        "tasks.Study",
        "tasks.Arm",
        "scoring.Rubric",
        "tasks.PoolMember",
        Entry("Plan a round's size", "plan_study"),
    ],
    "Work": ["tasks.Assignment", "scoring.Judgment", "traces.Trace"],
    "Quality": [
        "qa.SpotCheck",
        "qa.Flag",
        "qa.Appeal",
        "qa.Exclusion",
        "qa.Gold",
        "qa.CheckRates",
        "qa.Rule",
        "qa.Firing",
    ],
    "Monitoring": ["analytics.Alert", "analytics.ProjectLogs", "analytics.ImprovementBoard"],
    "Workforce": [
        Entry("Pool charts", "pool_charts"),
        "experts.TierProposal",
        "experts.Appeal",
        "experts.Rate",
        "experts.Earning",
        Entry("Statements", "statements", STAFF),
        "experts.Policy",
        "qa.ExamItem",
        "qa.ExamAttempt",
        "experts.Stack",
    ],
    "Delivery": ["compliance.Client", "releases.RoundRequest", "qa.ClientDispute", "releases.ReleasePolicy"],
    "Harness": [
        "harness.Repository",
        "harness.Candidate",
        Entry("Curation funnel", "curation_funnel", STAFF),
        "harness.ArmAgent",
        "harness.Benchmark",
        "harness.Attempt",
        "harness.Workflow",
        "harness.WorkflowRun",
    ],
    "Access and system": [
        "compliance.Invitation",
        "compliance.Grant",
        "compliance.User",
        "compliance.AuditEvent",
        "compliance.ReadFlag",
        "compliance.Erasure",
        "core.Job",
    ],
}
# Managers share the results pages with clients, so their addresses lie under no list's. The first match counts.
RESULTS_PAGES = {
    "workflow": "admin:harness_workflow_changelist",
    "/log": "admin:analytics_projectlogs_changelist",
    "/improvement/": "admin:analytics_improvementboard_changelist",
    "/alerts/": "admin:analytics_alert_changelist",
    "/": "admin:analytics_result_changelist",
}


def _entry(listed: str | Entry) -> Entry:
    if isinstance(listed, Entry):
        return listed
    pages: Any = admin.site.get_model_admin(apps.get_model(listed))
    return Entry(capfirst(pages.opts.verbose_name_plural), f"admin:{pages.route_prefix}_changelist", pages.may_view)


def _current(paths: list[str], trail: list[str]) -> str:
    """The entry that holds the page, or else the nearest of the pages that lead to it."""
    home = reverse(HOME.route)
    for address in trail:
        if holders := [path for path in paths if address == path or (path != home and address.startswith(path))]:
            return max(holders, key=len)
    return ""


@register.inclusion_tag("admin/menu.html", takes_context=True)
def admin_menu(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    sections = {
        title: {reverse(entry.route): entry.label for entry in map(_entry, listed) if entry.is_for(request.user)}
        for title, listed in SECTIONS.items()
    }
    trail = [request.path, *(address for _, address in reversed(context.get("crumbs") or []))]
    if request.path.startswith("/results/"):
        trail = [next(reverse(route) for part, route in RESULTS_PAGES.items() if part in request.path)]
    current = _current([path for links in sections.values() for path in links], trail)
    return {"sections": [(title, links) for title, links in sections.items() if links], "current": current}
