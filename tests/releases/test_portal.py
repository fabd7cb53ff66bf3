"""What a client does: reads, downloads, disputes and asks."""

import hashlib
import io
import zipfile
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from compliance.models import AuditEvent, Role
from core.errors import RuleError
from core.outbox import run_due_jobs
from qa import queue
from qa.client_disputes import answer_dispute
from qa.models import ClientDispute
from releases.archive.verification import verify_archive
from releases.models import Bundle, RoundRequest
from releases.services import bundles, requests, signoff
from tasks.services.rounds import reopen_round
from tests import factories
from tests.queries import count_for
from tests.releases.rounds import WAIVER, content_of, released, sign, small_round

pytestmark = pytest.mark.slow


@pytest.fixture
def portal(world):
    return factories.browser_for(world.client)


def page(name, *args):
    return reverse(name, args=[getattr(arg, "pk", arg) for arg in args])


def downloads():
    events = AuditEvent.objects.filter(action="release.downloaded").order_by("pk")
    return [(event.actor, event.details["first_byte"]) for event in events]


def first_task(world):
    return world.release.round.tasks.earliest("pk")


def dispute(world, reason="The verdict is wrong."):
    return requests.dispute_row(
        actor=world.client, release_id=world.release.pk, task_id=first_task(world).pk, about="verdict", reason=reason
    )


def ask(world, name="Version 2"):
    round = world.release.round
    arm_id = round.pinned_arms.first().arm_id
    return requests.ask_for_round(actor=world.client, study_id=round.study_id, arm_id=arm_id, name=name)


def test_the_home_shows_results_only_of_released_rounds(world, portal):
    home = portal.get(page("portal")).content.decode()
    assert page("round_results", world.release.round) in home
    assert page("round_results", world.unsigned) not in home
    assert "In quality checks" in home


def test_the_client_reads_the_waiver_its_signer_and_the_key(world, portal):
    shown = portal.get(page("portal_release", world.release)).content.decode()
    assert WAIVER in shown
    assert f"Waived by {world.manager}" in shown
    assert world.release.archive.key.public_pem in shown
    report = portal.get(page("portal_report", world.release))
    assert report.content == world.files["report.html"]
    assert report["Content-Security-Policy"].startswith("default-src 'none'")


def test_tasks_are_searched_and_a_bad_filter_is_marked(world, portal):
    task, path = first_task(world), page("portal_tasks", world.release)
    assert [entry.task_id for entry, *_ in portal.get(path, {"q": task.title}).context["rows"]] == [task.pk]
    response = portal.get(path, {"difficulty": "many", "page": "x", "q": "9" * 30})
    assert response.context["form"].errors.keys() == {"difficulty"}


def test_a_task_outside_the_release_is_not_found(world, portal):
    stranger = world.unsigned.tasks.first()
    assert portal.get(page("portal_task", world.release, stranger)).status_code == 404
    assert portal.get(page("portal_trace", world.release, first_task(world), stranger.runs.first())).status_code == 404


def test_another_client_gets_404(world):
    stranger = factories.make_member(factories.make_project(world.manager), Role.CLIENT)
    portal, script = factories.browser_for(stranger), factories.api_for(stranger)
    for name in ("portal_release", "portal_report", "portal_tasks", "download_release"):
        assert portal.get(page(name, world.release)).status_code == 404
    assert script.get(page("api_download_release", world.release)).status_code == 404
    assert script.get(page("api_releases")).json()["results"] == []
    assert world.project.name not in portal.get(page("portal")).content.decode()
    assert downloads() == []


def test_a_download_resumes_and_each_part_is_audited(world, portal):
    path, content = page("download_release", world.release), content_of(world.release)
    start = portal.get(path, headers={"Range": "bytes=0-999"})
    rest = portal.get(path, headers={"Range": "bytes=1000-", "If-Range": start["ETag"]})

    assert (start.status_code, rest.status_code) == (206, 206)
    assert rest["Content-Range"] == f"bytes 1000-{len(content) - 1}/{len(content)}"
    assert hashlib.sha256(start.getvalue() + rest.getvalue()).hexdigest() == world.release.archive.sha256
    assert portal.head(path)["Content-Length"] == str(len(content))
    assert downloads() == [(world.client, 0), (world.client, 1000)]


@pytest.mark.parametrize(
    ("headers", "status", "part"),
    [
        ({}, 200, slice(None)),
        ({"Range": "bytes=-10"}, 206, slice(-10, None)),
        ({"Range": "bytes=5-999999999"}, 206, slice(5, None)),
        ({"Range": "bytes=9-5"}, 200, slice(None)),
        ({"Range": "bytes=0-1,5-6"}, 200, slice(None)),
        ({"Range": "bytes=5-", "If-Range": '"another file"'}, 200, slice(None)),
        ({"Range": "bytes=999999999-"}, 416, None),
        ({"Range": "bytes=-0"}, 416, None),
    ],
)
def test_ranges(world, portal, headers, status, part):
    response = portal.get(page("download_release", world.release), headers=headers)
    assert response.status_code == status
    assert response.getvalue() == content_of(world.release)[part] if part else downloads() == []


def test_a_withdrawn_release_cannot_be_read_or_downloaded_and_says_why(world, portal):
    manager = factories.browser_for(world.manager)
    manager.post(
        page("admin:releases_release_decide", world.release, "withdraw"), {"reason": "It leaked.", "confirm": "yes"}
    )

    paths = [page(name, world.release) for name in ("download_release", "portal_report", "portal_tasks")]
    for response in map(portal.get, [*paths, page("portal_task", world.release, first_task(world))]):
        assert (response.status_code, b"withdrawn: It leaked." in response.content) == (400, True)
    assert b"It leaked." in portal.get(page("portal_release", world.release)).content
    script = factories.api_for(world.client)
    assert script.get(page("api_download_release", world.release)).json()["error"]["code"] == "withdrawn"
    assert script.get(page("api_release", world.release)).json()["download_url"] is None
    assert downloads() == []


def test_a_script_signs_off_polls_and_downloads(world):
    manager, client = factories.api_for(world.manager), factories.api_for(world.client, ["read"])
    made = manager.post(page("api_releases"), {"round": world.unsigned.pk}, "application/json").json()
    assert (made["status"], made["archive"]) == ("building", None)
    assert client.get(page("api_release", made["id"])).status_code == 404
    run_due_jobs()

    [found] = client.get(page("api_releases"), {"round": world.unsigned.pk}).json()["results"]
    content = client.get(found["download_url"], headers={"Accept": "application/zip"}).getvalue()

    assert hashlib.sha256(content).hexdigest() == found["archive"]["sha256"]
    assert (found["archive"]["gate"], downloads()) == ("waived", [(world.client, 0)])


def test_a_dispute_lands_in_the_queue_once_and_gets_an_answer(world, portal):
    path, judgment = page("portal_task", world.release, first_task(world)), first_task(world).judgments.first()
    for _ in range(2):
        portal.post(path, {"about": judgment.pk, "reason": "<b>Step 3</b> failed."})
    raised = ClientDispute.objects.get(judgment=judgment)
    assert queue.next_path(world.manager, "disputes") == page("admin:qa_clientdispute_change", raised)

    factories.browser_for(world.manager).post(
        page("admin:qa_clientdispute_decide", raised, "decline"), {"answer": "It was repaired.", "confirm": "yes"}
    )

    assert queue.next_path(world.manager, "disputes") is None
    for shown in (portal.get(path).content, portal.get(page("portal_disputes", world.project)).content):
        assert b"It was repaired." in shown
        assert b"<b>Step" not in shown
    with pytest.raises(RuleError, match="already been declined"):
        answer_dispute(actor=world.manager, dispute_id=raised.pk, outcome="upheld", answer="On second thought.")


def test_an_incomplete_dispute_keeps_what_was_typed(world, portal):
    foreign = world.unsigned.tasks.first().judgments.first()
    response = portal.post(
        page("portal_task", world.release, first_task(world)), {"about": foreign.pk, "reason": "Typed."}
    )
    assert b"Typed." in response.content
    assert not ClientDispute.objects.exists()


def test_an_upheld_dispute_waits_until_a_correction_is_released(world):
    answer_dispute(actor=world.manager, dispute_id=dispute(world).pk, outcome="upheld", answer="You are right.")
    round = world.release.round
    assert queue.next_path(world.manager, "upheld") == page("round_release", round)

    reopen_round(actor=world.manager, round_id=round.pk, reason="A dispute was upheld.")
    released(round, note="Corrected.")

    assert queue.next_path(world.manager, "upheld") is None


def test_a_request_for_a_round_becomes_a_draft_with_the_new_version(world, portal):
    replaced, kept = world.release.round.pinned_arms.all()
    path, form = page("portal_requests", world.project), {"replaces": replaced.pk, "name": "Version 2"}
    assert b"after today" in portal.post(path, form | {"wanted_by": "2001-01-01"}).content
    portal.post(path, form)
    assert b"already been asked for" in portal.post(path, form).content
    asked = RoundRequest.objects.get()
    assert queue.next_path(world.manager, "rounds") == page("admin:releases_roundrequest_change", asked)

    round = requests.accept_request(
        actor=world.manager, request_id=asked.pk, deadline=timezone.now() + timedelta(days=7), answer="Next week."
    )

    assert (round.status, round.number) == ("draft", 2)
    assert {pin.arm.name for pin in round.pinned_arms.all()} == {"Version 2", kept.arm.name}
    assert b"Next week." in portal.get(path).content


def test_a_declined_request_says_why(world, portal):
    requests.decline_request(actor=world.manager, request_id=ask(world).pk, reason="No budget is left.")
    assert b"No budget is left." in portal.get(page("portal_requests", world.project)).content


def test_a_quarter_comes_in_one_signed_zip_until_a_release_is_withdrawn(world, portal, tmp_path):
    second = sign(world.unsigned)
    run_due_jobs()
    quarter = bundles.quarter_of(world.release)
    assert b"Packing" in portal.post(page("portal_quarter", world.project, quarter), follow=True).content
    run_due_jobs()

    content = portal.get(page("download_quarter", world.project, quarter)).getvalue()

    (path := tmp_path / "quarter.zip").write_bytes(content)
    assert verify_archive(path).problems == []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert archive.read(f"{world.release.name}.zip") == content_of(world.release)
        assert str(second) in archive.read("trend-report.html").decode()
    assert downloads() == [(world.client, 0)] * 2

    stored = Bundle.objects.get().file.name
    signoff.withdraw_release(actor=world.manager, release_id=second.pk, reason="It leaked.")
    assert portal.get(page("download_quarter", world.project, quarter)).status_code == 400
    run_due_jobs()
    assert not default_storage.exists(stored)


def test_lists_cost_the_same_queries_with_more_rows(world, portal):
    manager, script = factories.browser_for(world.manager), factories.api_for(world.client)
    visits = [(portal, page(f"portal_{name}", world.project)) for name in ("releases", "disputes", "requests")]
    visits += [(portal, page("portal")), (script, page("api_releases")), (manager, page("review_queue"))]
    models = ("releases_release", "releases_roundrequest", "qa_clientdispute")
    visits += [(manager, page(f"admin:{model}_changelist")) for model in models]

    def costs(release):
        counts = {}
        for visitor, path in [*visits, (portal, page("portal_tasks", release))]:
            visitor.get(path)
            counts[path.replace(f"releases/{release.pk}/", "")] = count_for(visitor, path)
        return counts

    dispute(world), ask(world)
    before = costs(world.release)
    dispute(world, "Another reason."), ask(world, "Version 3")

    assert costs(released(small_round(world.project, tasks=3))) == before
    assert max(count for path, count in before.items() if path.startswith("/portal/")) <= 16
