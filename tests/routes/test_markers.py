"""Two whole projects side by side. One has a marker in every text field, and the other's people look for it."""

import logging
from types import SimpleNamespace

import pytest
from django.db import connection
from django.urls import NoReverseMatch, resolve, reverse

from compliance.holds import lift_hold, place_hold
from core import outbox
from core.models import Job
from releases.models import Bundle
from releases.services.bundles import quarter_of, request_bundle
from scoring.drafts import save_draft
from scoring.judgments import request_rework
from tests import factories
from tests.releases.rounds import released, small_round
from tests.routes.crawling import ROLES, crawl, fetch
from tests.routes.planting import SECRET, SHARED, TAG, copies_outside, fields_in, plant
from tests.routes.test_routes import TABLES

pytestmark = [pytest.mark.slow, pytest.mark.django_db]


def build_world():
    world = SimpleNamespace(users={})
    for table in TABLES:
        if hasattr(table, "build"):
            table.build(world)
    world.browsers = {role: factories.browser_for(world.users[role]) for role in ROLES}
    world.scripts = {role: factories.api_for(world.users[role]) for role in ROLES}
    manager, project = world.users["manager"], world.project
    save_draft(actor=world.expert.user, assignment_id=world.review.pk, revision=0, answers={"comment": "Half done"})
    request_rework(actor=manager, judgment_id=world.shown_judgment.pk, comment="Look again.")
    lift_hold(actor=manager, hold_id=place_hold(actor=manager, project_id=project.pk, reason="A dispute.").pk)
    Bundle.objects.create(project=project, quarter="2020-Q1", error="It failed.")
    world.browsers["manager"].get(reverse("improvement_board", args=[project.pk]))  # which stores the board
    world.unreleased = small_round(world.project, tasks=1)
    return world


def go_on_working(world):
    """What is written from now on is made from marked text: a release, mail, and the work of every timed job."""
    world.release, world.released_task = released(world.unreleased), world.unreleased.tasks.get()
    request_bundle(actor=world.users["client"], project_id=world.project.pk, quarter=quarter_of(world.release))
    outbox.enqueue_scheduled()
    outbox.run_due_jobs()


def filtered_lists(world, served):
    """Each list of the API, narrowed to the world's rows."""
    ids = {"project": world.project.pk, "study": world.round.study_id, "round": world.release.round_id}
    ids |= {"repository": world.repository.pk, "client": world.project.client_id}
    for path in {part.path for part in served if part.path.startswith("/api/") and "?" not in part.path}:
        if filters := getattr(getattr(resolve(path).func, "cls", None), "filters", None):
            yield from (f"{path}?{name}={ids[name]}" for name in filters().fields if name in ids)


def replayed(theirs, paths, already):
    """Only staff get past the admin's door, as the route tables show."""
    tried = {(part.role, part.path) for part in already}
    for path in paths:
        for role in ["manager"] if path.startswith("/admin/") else ROLES:
            if (role, path) not in tried:
                yield from fetch(theirs, role, path)


def test_marked_text_stays_inside_its_project_and_stays_text(settings, caplog, mailoutbox):
    """One test, since the two worlds are slow to build."""
    settings.HAS_MAIL_SERVER = True
    caplog.set_level(logging.INFO)
    ours, theirs = build_world(), build_world()
    connection.check_constraints()  # PostgreSQL drops no trigger while checks are put off
    without_rows = plant(ours.project)
    for world in (ours, theirs):
        go_on_working(world)

    # In this order, so that every cache is full of marked text.
    inside, next_door = crawl(ours), crawl(theirs)
    paths = {*(part.path for part in inside), *filtered_lists(ours, inside)}
    outside = [*next_door, *replayed(theirs, sorted(paths), already=next_door)]

    members = set(ours.project.grants.values_list("user__email", flat=True))
    our_mail = [f"{each.subject} {each.body}" for each in mailoutbox if {*each.to} <= members]
    their_mail = [f"{each.subject} {each.body}" for each in mailoutbox if not {*each.to} <= members]

    assert fields_in(" ".join(our_mail)) and their_mail
    check_that_its_own_people_see_it(inside)
    leaks = {str(part): fields for part in outside if (fields := fields_in(part.text))}
    assert not leaks
    assert not fields_in(" ".join([*their_mail, caplog.text, *Job.objects.values_list("error", flat=True)]))
    assert not copies_outside(ours.project)
    assert not {str(part) for part in [*inside, *outside] if part.status >= 500}
    assert all(fetch(theirs, role, reverse("account"))[0].status == 200 for role in ROLES)  # still signed in
    check_that_markup_stays_text([*inside, *next_door])
    check_that_formulas_stay_text([*inside, *next_door])
    assert not without_rows, "Give the project such a row, in its route table or in build_world."


def check_that_its_own_people_see_it(served):
    def shown(role, within=""):
        return fields_in(" ".join(part.text for part in served if part.role == role and within in str(part)))

    assert len(shown("manager")) > 80
    assert {"tasks.Task.prompt", "a trace's steps"} <= shown("expert", "/expert/") & shown("expert", "/api/")
    assert "compliance.Project.name" in shown("client", "/portal/") & shown("client", "/api/")
    assert "tasks.Task.title" in shown("manager", f"?q={SECRET}")
    assert "scoring.RunAnswer.reason" in shown("client", ".csv")


def check_that_markup_stays_text(served):
    # A dataset card starts with YAML, which is data.
    pages = {str(part): part.text.split("\n---\n", part.name.endswith(".md"))[-1] for part in served if part.is_markup}

    assert any(SHARED in text for text in pages.values()) and any(place.endswith(".html)") for place in pages)
    assert not {place: text.partition(TAG)[0][-80:] for place, text in pages.items() if TAG in text}


def check_that_formulas_stay_text(served):
    cells = [(str(part), cell) for part in served for cell in part.cells]

    assert len({place for place, cell in cells if cell.startswith("'=")}) > 5
    assert not {place: cell for place, cell in cells if cell.lstrip().startswith("=")}


def test_the_admin_has_no_autocomplete():
    """Django's searches any registered model, whatever page asks."""
    with pytest.raises(NoReverseMatch):
        reverse("admin:autocomplete")
