import hashlib
import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.utils import timezone

from core.errors import RuleError
from core.models import Job
from core.outbox import run_due_jobs
from tests.factories import make_trace, six_steps
from traces import models, services
from traces.formats.model import Step, StepKind, Trace, Usage
from traces.services import uploads

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def conversation(prompt="Fix it.", answer="Done."):
    return json.dumps({"messages": [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]})


def upload(project, manager, content):
    received = services.receive_upload(actor=manager, project=project, file=ContentFile(content.encode(), "../x.json"))
    run_due_jobs()
    received.refresh_from_db()
    assert not storages["inbox"].exists(received.pk.hex)
    assert Job.objects.filter(arguments__payload__upload_id=str(received.pk)).count() == 1
    return received


def test_a_trace_comes_back_as_it_was_stored(project):
    steps = six_steps() + [Step(number, 1, StepKind.AGENT, "汉 " * 9_000) for number in range(7, 120)]
    steps[0].time, steps[0].usage = datetime(2026, 1, 2, tzinfo=UTC), Usage(5, 0, 7, 0.25)
    trace = Trace("atif", steps, harness="tool", models=["m"], usage=Usage(output_tokens=7), warnings=["Cut off."])

    stored = models.Trace.objects.get(pk=services.store_trace(project, trace).pk)

    assert stored.bundles.count() > 20
    assert services.load_trace(stored) == trace
    assert list(services.load_steps(stored, 50, 52)) == steps[49:52]
    assert [step.number for step in stored.steps.filter(is_failure=True)] == [3]


def test_many_small_traces_share_their_queries(project, django_assert_max_num_queries):
    traces = [Trace("atif", six_steps(answer=f"Answer {number}")) for number in range(12)]
    with django_assert_max_num_queries(4):
        assert [trace for _, trace in services.load_traces(services.store_traces(project, traces))] == traces


def test_an_upload_leaves_only_its_redacted_traces(project, manager):
    content = conversation(f"Use {TOKEN}.", "\0 \ud800 \x1b[31mred\x1b[0m") + "\n" + conversation()

    read = upload(project, manager, content)
    uploads.read_from_inbox(read.pk)

    first, _ = read.traces.order_by("position")
    assert (read.status, read.sha256) == ("read", hashlib.sha256(content.encode()).hexdigest())
    texts = [step.text for step in services.load_trace(first).steps]
    assert texts == ["Use [REDACTED:token].", "\ufffd \ufffd \x1b[31mred\x1b[0m"]
    assert [(entry["kind"], entry["steps"]) for entry in first.removals] == [("token", [1])]
    assert TOKEN not in str(list(first.steps.values()))


def test_a_refusal_part_way_stores_nothing(project, manager, settings):
    settings.MAX_TRACE_STEPS = 3
    refused = upload(project, manager, conversation() + "\n" + conversation())
    assert refused.status == "refused"
    assert "3 steps" in refused.error
    assert not models.Trace.objects.exists()


@pytest.mark.parametrize(("content", "message"), [("", "empty"), ("x" * 1_000_001, "limit of 1 MB")], ids=["0", "big"])
def test_an_empty_or_oversized_file_is_refused_at_once(project, manager, settings, content, message):
    settings.MAX_TRACE_BYTES = 1_000_000
    with pytest.raises(RuleError, match=message):
        upload(project, manager, content)
    assert not models.Upload.objects.exists()


def test_the_inbox_expires(project, manager, monkeypatch):
    waiting = services.receive_upload(actor=manager, project=project, file=ContentFile(b"{}"))
    storages["inbox"].save("orphan", ContentFile(b"{}"))
    uploads.empty_inbox()
    assert storages["inbox"].exists(waiting.pk.hex)

    later = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    uploads.empty_inbox()

    waiting.refresh_from_db()
    assert waiting.status == "refused"
    assert storages["inbox"].listdir("") == ([], [])


def test_importing_keeps_the_file(project, manager, tmp_path):
    path = tmp_path / "trace.json"
    path.write_text(conversation())
    (stored,) = services.import_file(actor=manager, project=project, path=path)
    assert stored.upload.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_marking_replaces_bodies_and_keeps_numbers(project):
    stored = make_trace(project, prompt="Ask Osprey Ltd.", answer="Osprey agrees.")
    first, stale = services.remove_marked(stored, "Osprey"), services.remove_marked(stored, "agrees")

    first.save()

    stored.refresh_from_db()
    assert first.step_count == 2
    assert "Osprey" not in str([services.load_trace(stored), list(stored.steps.values()), stored.removals])
    assert [step.number for step in services.load_steps(stored)] == [1, 2, 3, 4, 5, 6]
    with pytest.raises(RuleError, match="again"):
        stale.save()
