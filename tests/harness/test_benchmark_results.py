"""Figures, pages and the API, on attempts whose outcomes are given."""

import pytest
from django.urls import reverse

from compliance.models import Role
from core.errors import RuleError
from core.models import Job
from core.outbox import run_due_jobs
from harness.benchmarks.results import NO_ARM, results_of
from harness.queue import QUEUE
from harness.services import attempts, benchmarks
from harness.services.agents import set_agent
from tests import factories
from tests.harness.benchmarks import arm_running, make_curated, make_frozen, make_run, start
from tests.queries import count_for


@pytest.fixture(autouse=True)
def _no_chart(monkeypatch):
    monkeypatch.setattr("core.charts._render", lambda drawn, suffix: "")


def frozen(project, count, **fields):
    return make_frozen(project, [make_curated(project) for _ in range(count)], **fields)


def page_of(benchmark):
    return reverse("admin:harness_benchmark_change", args=[benchmark.pk])


def test_tasks_weigh_equally_void_attempts_not_at_all_and_rates_split_by_who_wrote_the_reference(project):
    arm = arm_running(project, name="Author")
    benchmark = make_frozen(project, [make_curated(project, reference_arm=a) for a in (arm, arm, None, None)])
    make_run(benchmark, arm, "SSS SVV UUU VVV")

    [standing] = results_of(benchmark).standings

    assert (standing.rate.estimate, standing.rate.n) == (pytest.approx(2 / 3), 3)
    assert (standing.graded, standing.void, standing.is_finished) == (7, 5, True)
    assert {name: (rate.estimate, rate.n) for name, rate in standing.by_reference.items()} == {
        "Author": (1, 2),
        NO_ARM: (0, 1),
    }


def test_versions_are_compared_only_on_the_tasks_that_they_share_even_as_the_code_moves(project):
    tasks = [make_curated(project) for _ in range(8)]
    old = arm_running(project)
    new = arm_running(project, replaces=old)
    before = make_run(make_frozen(project, tasks), old, "SSS" + " UUS" * 7)
    moved = [make_curated(project, candidate=task.candidate) for task in tasks[1:]]
    second = make_frozen(project, [*moved, make_curated(project)])
    after = make_run(second, new, "SSS " * 6 + "SSU UUU")

    [comparison] = results_of(second).comparisons

    change = comparison.change
    assert (comparison.before, comparison.after, comparison.verdict) == (before, after, "better")
    assert (change.difference.n, change.difference.estimate, change.gained) == (7, pytest.approx(13 / 21), 7)
    again = make_run(second, old, "UUS " * 8)
    pairs = {(each.before, each.after): each.verdict for each in results_of(second).comparisons}
    assert pairs == {(again, after): "better", (before, again): "unclear"}


def test_a_client_sees_only_finished_runs_of_shared_benchmarks_and_no_task(project, manager):
    client = factories.make_member(project, Role.CLIENT)
    browser, script = factories.browser_for(client), factories.api_for(client)
    tasks = [make_curated(project, title="Hidden title") for _ in range(2)]
    private = arm_running(project, name="Private arm")
    make_run(make_frozen(project, tasks), private, "UUU UUU")
    benchmark = make_frozen(project, tasks)
    make_run(benchmark, arm_running(project, "secret-command", name="Finished arm", replaces=private), "SSS SUU")
    make_run(benchmark, arm_running(project, name="Running arm"), "SSS SSW")
    portal, api = reverse("portal_benchmarks", args=[project.pk]), reverse("api_benchmark_results", args=[benchmark.pk])
    assert "No benchmark has been shared" in browser.get(portal).text and script.get(api).status_code == 404

    factories.browser_for(manager).post(
        reverse("admin:harness_benchmark_decide", args=[benchmark.pk, "share"]), {"confirm": 1}
    )

    assert "67%" in browser.get(portal).text
    for text in (browser.get(portal).text, script.get(api).text):
        assert "Finished arm" in text
        assert not [word for word in ("Private arm", "Running arm", "Hidden title", "secret-command") if word in text]
    staff_page = factories.browser_for(manager).get(page_of(benchmark)).text
    assert all(word in staff_page for word in ("Private arm", "Running arm", "Hidden title", "So far"))


def test_an_arm_runs_once_unless_that_run_is_discarded_in_plain_sight(project, manager):
    benchmark, arm = frozen(project, 1, is_shared=True), arm_running(project, "first")
    run = make_run(benchmark, arm, "SUW")
    set_agent(actor=manager, arm_id=arm.pk, command="second")
    with pytest.raises(RuleError, match="Discard that run"):
        start(benchmark, arm)

    attempts.discard_run(actor=manager, run_id=run.pk, reason="The command was wrong.")

    assert not run.attempts.filter(status="waiting").exists()
    assert [each.command for each in (run, start(benchmark, arm))] == ["first", "second"]
    assert [each.graded for each in results_of(benchmark).standings] == [0]
    portal = factories.browser_for(manager).get(reverse("portal_benchmark", args=[project.pk, 1]))
    assert "The command was wrong." in portal.text


def test_a_manager_runs_several_arms_and_discards_one_from_the_page(project, manager):
    benchmark, arms = frozen(project, 1), [arm_running(project).pk for _ in range(2)]

    def decide(name, **form):
        address = reverse("admin:harness_benchmark_decide", args=[benchmark.pk, name])
        return factories.browser_for(manager).post(address, {"confirm": 1, **form}, follow=True).text

    assert "0 of 2 graded" in decide("run", arms=arms, attempts_per_task=2, minutes=5)
    assert "Wrong model." in decide("discard", run=benchmark.runs.get(arm=arms[0]).pk, reason="Wrong model.")
    assert [(each.run.arm_id, each.run.minutes) for each in results_of(benchmark).standings] == [(arms[1], 5)]


def test_what_cannot_be_frozen_or_run_is_refused_with_the_way_on(project, manager):
    with pytest.raises(RuleError, match="Send some tasks to curation"):
        benchmarks.freeze_benchmark(actor=manager, project_id=project.pk)
    benchmark = frozen(project, 1)
    with pytest.raises(RuleError, match="Give it a command"):
        start(benchmark, factories.make_arm(project))
    with pytest.raises(RuleError, match="of this benchmark's project"):
        start(benchmark, arm_running(factories.make_project(manager)))
    with pytest.raises(RuleError, match="Minutes"):
        start(benchmark, arm_running(project), minutes=121)


def test_without_bubblewrap_a_benchmark_waits_and_its_page_says_how_to_get_it(project, manager, without_bubblewrap):
    make_curated(project)
    browser = factories.browser_for(manager)

    page = browser.post(reverse("admin:harness_benchmark_add"), {"project": project.pk, "_save": 1}, follow=True)
    run_due_jobs(QUEUE)

    assert "apt install bubblewrap" in page.text
    assert (Job.objects.get(queue=QUEUE).status, project.benchmarks.get().status) == ("pending", "checking")


def test_a_script_sets_an_agent_freezes_runs_and_reads(project, manager):
    first, arm, script = frozen(project, 2), factories.make_arm(project), factories.api_for(manager)

    def send(method, name, args, **body):
        response = getattr(script, method)(reverse(name, args=args), body, content_type="application/json")
        assert response.status_code < 300, response.text
        return response.json()

    assert send("put", "api_arm_agent", [arm.pk], command="agent {prompt}")["network"] is False
    second = send("post", "api_benchmarks", [], project=project.pk)
    assert (second["number"], second["status"]) == (2, "checking")
    assert send("patch", "api_benchmark", [second["id"]], is_shared=True)["is_shared"]
    run = send("post", "api_benchmark_runs", [first.pk], arm=arm.pk, attempts_per_task=2)
    listed = send("get", "api_benchmark_attempts", [first.pk], run=run["id"], status="waiting")["results"]
    assert [each["number"] for each in listed] == [1, 1, 2, 2]
    [standing] = send("get", "api_benchmark_results", [first.pk])["arms"]
    assert (standing["solve_rate"]["estimate"], standing["solve_rate"]["reason"]) == (
        None,
        "no attempt has been graded",
    )


def test_pages_and_lists_take_the_same_queries_however_much_they_show(project, manager):
    browser, script = factories.browser_for(manager), factories.api_for(manager)

    def counts(size):
        benchmark, arm = frozen(project, size, is_shared=True), None
        for _ in range(size):
            make_run(benchmark, arm := arm_running(project, replaces=arm), "SSU " * size)
        lists = [reverse(f"admin:harness_{name}_changelist") for name in ("benchmark", "attempt", "armagent")]
        pages = [page_of(benchmark), reverse("portal_benchmarks", args=[project.pk]), *lists]
        calls = [reverse(f"api_benchmark_{name}", args=[benchmark.pk]) for name in ("tasks", "results", "attempts")]
        return [count_for(browser, path) for path in pages] + [
            count_for(script, path) for path in [*calls, reverse("api_benchmarks")]
        ]

    counts(1)
    assert counts(2) == counts(4)
