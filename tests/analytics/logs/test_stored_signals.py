"""Signals that change after they were stored: by a person, by another classifier, or with their run."""

import pytest
from django.core.files.base import ContentFile
from django.http import Http404

from analytics.logs import jobs
from analytics.logs.labels import correct_label, mine_again
from analytics.logs.runs import unmined
from analytics.models import MinedTrace
from compliance.models import AuditEvent, Role
from core.errors import RuleError
from core.events import publish
from core.models import Job
from core.outbox import run_due_jobs
from tasks.models import Run, Task
from tasks.services.run_uploads import report_run
from tests.conversations import as_bytes, talk, upload
from tests.factories import make_expert, make_member, make_round, make_task, propose
from tests.queries import queries


@pytest.fixture
def log(project, arms):
    upload(project, talk("correction", "Hm, right"), arm="Ash")
    return MinedTrace.objects.get()


def test_a_persons_label_wins_and_the_signals_follow(log, manager, classifier):
    assert (log.confirmed_success, log.correction_success, log.steering_effort) == (None, 1, 0.75)

    corrected = correct_label(actor=manager, mined_id=log.pk, step=5, label="complaint")

    assert (corrected.confirmed_success, corrected.correction_success, corrected.steering_effort) == (0, 0, 0.25)
    assert corrected.mined_at > log.mined_at
    assert len(classifier.asked) == 2
    assert AuditEvent.objects.get(action="label.corrected").details["predicted"] == "neutral"
    assert correct_label(actor=manager, mined_id=log.pk, step=5, label=None).steering_effort == 0.75


@pytest.mark.parametrize(("step", "label"), [(1, "praise"), (2, "praise"), (99, None), (3, "anger")])
def test_only_a_reaction_takes_a_label_and_only_a_known_one(log, manager, step, label):
    with pytest.raises(RuleError):
        correct_label(actor=manager, mined_id=log.pk, step=step, label=label)


@pytest.mark.parametrize("is_announced", [True, False])
def test_another_classifier_mines_again_once_and_keeps_peoples_labels(log, manager, classifier, is_announced):
    correct_label(actor=manager, mined_id=log.pk, step=5, label="praise")
    predict, classifier.version = classifier.predict, "scripted-2"
    classifier.predict = lambda texts: predict(["acknowledgement"] * len(texts))

    if is_announced:
        publish("outside_model.changed", project_id=log.project_id)
    else:
        jobs.catch_up()
    run_due_jobs()
    assert len(classifier.asked) == 4
    mine_again(log.project_id)

    log = MinedTrace.objects.get()
    assert [reaction["label"] for reaction in log.detail.data["reactions"]] == ["acknowledgement", "praise"]
    assert (log.classifier_version, log.steering_effort, len(classifier.asked)) == ("scripted-2", 1, 4)


def test_runs_that_are_stored_together_are_mined_together(project):
    round = make_round(project, "gsb")
    tasks = [make_task(round) for _ in range(4)]
    Task.objects.filter(pk=tasks[-1].pk).update(purpose=Task.Purpose.GOLD)

    with queries() as found:
        run_due_jobs()

    rows = MinedTrace.objects.counted_runs()
    assert sorted(rows.values_list("run__task", flat=True)) == sorted([task.pk for task in tasks[:-1]] * 2)
    assert set(rows.values_list("difficulty", "stack", "user")) == {(2, "Python", "")}
    assert sum(sql.startswith('INSERT INTO "analytics_minedtrace"') for sql in found) == 1
    assert not unmined(Run.objects.all()).exists()


def test_a_runs_row_follows_its_outcome_and_its_trace(project):
    round = make_round(project)
    expert = make_expert(round)
    assignment = propose(expert, round).assignments.get()

    def report(trace=None, **values):
        file = trace and ContentFile(as_bytes(trace), "trace.json")
        report_run(actor=expert.user, assignment_id=assignment.pk, position=1, trace=file, **values)
        run_due_jobs()
        assert not Job.objects.exclude(status=Job.Status.DONE).exists()
        return MinedTrace.objects.get()

    first = report(talk("correction"), outcome="completed")
    assert (first.correction_success, len(first.user)) == (1, 16)
    assert report(outcome="abandoned").correction_success == 0
    replaced = report(talk("praise"))
    assert (replaced.pk, replaced.steering_effort, replaced.trace) == (first.pk, 1, Run.objects.get().trace)


def test_a_client_corrects_logs_but_no_experts_run(project, log):
    make_task(make_round(project))
    run_due_jobs()
    client = make_member(project, Role.CLIENT)

    assert correct_label(actor=client, mined_id=log.pk, step=5, label="praise").confirmed_success == 1
    with pytest.raises(Http404):
        correct_label(actor=client, mined_id=MinedTrace.objects.counted_runs().get().pk, step=5, label="praise")
