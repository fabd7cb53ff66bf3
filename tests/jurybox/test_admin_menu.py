import re

import pytest
from django.contrib import admin
from django.template import Context, Template
from django.urls import reverse

from compliance.models import Role
from jurybox.templatetags.admin_menu import SECTIONS
from tasks.services.claims import claim_seat
from tests import factories
from tests.factories import browser_for, make_round
from tests.queries import queries

pytestmark = pytest.mark.slow


def menu_of(page):
    return re.search(r'<nav id="menu".*?</nav>', page.text, re.DOTALL)[0]


def test_every_list_is_in_the_menu_once():
    listed = [entry for entries in SECTIONS.values() for entry in entries if isinstance(entry, str)]

    assert sorted(listed) == sorted(model._meta.label for model in admin.site._registry)


@pytest.mark.parametrize("role", [Role.MANAGER, Role.AUDITOR])
def test_the_menu_offers_only_what_opens(role, project):
    browser = browser_for(factories.make_member(project, role))

    paths = re.findall(r'href="([^"]+)"', menu_of(browser.get("/admin/")))

    assert reverse("curation_funnel") in paths
    assert (reverse("review_queue") in paths) == (role == Role.MANAGER)
    assert [path for path in paths if browser.get(path, follow=True).status_code != 200] == []


def test_the_menu_marks_where_a_page_belongs_and_unfolds_only_that_section(manager, project):
    round, browser = make_round(project), browser_for(manager)

    def place(route, *args):
        menu = menu_of(browser.get(reverse(route, args=args)))
        return re.findall(r"open><summary>([^<]+)", menu) + re.findall(r'aria-current="true">([^<]+)', menu)

    assert place("admin:index") == ["Home"]
    assert place("round_board", round.pk) == ["Rounds"]
    assert place("admin:tasks_study_change", round.study_id) == ["Studies", "Studies"]
    assert place("round_results", round.pk) == ["Results"]
    assert place("project_logs", project.pk) == ["Monitoring", "Projects&#x27; logs"]
    assert place("pool_charts") == ["Workforce", "Pool charts"]


def test_the_menu_takes_no_query(manager, rf):
    request = rf.get("/admin/")
    request.user = manager

    with queries() as found:
        menu = Template("{% load admin_menu %}{% admin_menu %}").render(Context({"request": request}))

    assert "Review queue" in menu and found == []


def test_a_row_links_only_to_pages_that_its_reader_can_open(project, manager):
    round = make_round(project)
    factories.make_task(round)
    assignment = claim_seat(actor=factories.make_expert(round).user)
    address = reverse("admin:tasks_assignment_change", args=[assignment.pk])
    experts_page = reverse("admin:experts_expert_change", args=[assignment.expert_id])

    audited = browser_for(factories.make_member(project, Role.AUDITOR)).get(address).text

    assert experts_page in browser_for(manager).get(address).text
    assert experts_page not in audited and str(assignment.expert) in audited
