import io
import json
import logging
import warnings
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.urls import reverse
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from compliance.models import AuditEvent
from core.models import Job
from core.outbox import run_due_jobs
from jurybox.logs import JSONLines, TextLines
from tests import factories
from tests.jurybox.installation import free_port

SECRET = "tell-nobody-" + "x" * 3
TOKEN = "a-made-up-token-0123456789"


def capture(formatter):
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(formatter)
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "jurybox")
    yield from capture(JSONLines())


@pytest.fixture
def text_log():
    yield from capture(TextLines())


def lines(log):
    return [json.loads(line) for line in log.getvalue().splitlines()]


def refuse_queries(*_):
    raise OperationalError(SECRET)


def test_probes_answer_any_host_over_plain_http(client, db, settings):
    settings.SECURE_SSL_REDIRECT = True

    alive, ready = (client.get(path, headers={"Host": "192.0.2.7:8000"}) for path in ("/healthz", "/readyz"))

    assert (alive.status_code, ready.status_code, ready.json()) == (200, 200, {"ready": True, "database": True})


def test_a_server_without_its_services_is_alive_but_not_ready(client, db, settings):
    settings.EMBEDDED, settings.REDIS_URL = False, f"redis://127.0.0.1:{free_port()}/0"

    with connection.execute_wrapper(refuse_queries):
        alive, ready = client.get("/healthz"), client.get("/readyz")

    assert (alive.status_code, ready.status_code) == (200, 503)
    assert ready.json() == {"ready": False, "database": False, "redis": False}


def test_metrics_need_their_token(client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = TOKEN
    for header in ("", "Bearer wrong", "Bearer 密码", TOKEN):
        assert client.get("/metrics", headers={"Authorization": header}).status_code == 401


def scraped(client):
    text = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {(sample.name.removeprefix("jurybox_"), *sample.labels.values()): sample.value for sample in samples}


def test_metrics_count_requests_by_route_and_jobs_by_queue(client, db, settings):
    settings.METRICS_TOKEN = TOKEN
    Job.objects.create(name="a", queue="harness", run_at=timezone.now() - timedelta(minutes=2))
    Job.objects.create(name="b", run_at=timezone.now() + timedelta(minutes=2))
    Job.objects.create(name="c", status=Job.Status.FAILED)
    before = scraped(client)

    for number in range(3):
        client.generic("BREW", f"/{SECRET}/{number}/")
    after = scraped(client)

    unmatched = ("requests_total", "other", "unmatched", "404")
    assert after[unmatched] - before.get(unmatched, 0) == 3 and SECRET not in str(after)
    assert [after[name, queue] for name in ("jobs_waiting", "jobs_failed") for queue in ("default", "harness")] == [
        *(0, 1),
        *(1, 0),
    ]
    assert 120 <= after["jobs_wait_seconds", "harness"] < 600
    with connection.execute_wrapper(refuse_queries):
        assert scraped(client)["service_up", "database"] == 0


def test_a_request_is_logged_by_its_route_and_user_and_not_its_address(manager, log):
    response = factories.browser_for(manager).get(f"/accounts/invitation/{SECRET}/?q={SECRET}")
    factories.api_for(manager).get("/api/v1/releases/")

    page, api = lines(log)
    assert (page["route"], page["status"]) == ("/accounts/invitation/<str:token>/", response.status_code)
    assert (page["request"], api["user"]) == (response["X-Request-ID"], manager.pk)
    assert SECRET not in log.getvalue()


def test_a_crash_is_logged_by_its_type_and_place(client, db, log, text_log, monkeypatch):
    def crash(*_, **__):
        try:
            raise OSError(13, SECRET, SECRET)
        except OSError as error:
            raise ValueError(SECRET) from error

    monkeypatch.setattr("compliance.middleware.add_never_cache_headers", crash)
    client.raise_request_exception = False

    response = client.get(f"/{SECRET}/")

    crashed, *_, request = lines(log)
    assert [(error["type"], error.get("code")) for error in crashed["errors"]] == [
        ("ValueError", None),
        ("PermissionError", "EACCES"),
    ]
    assert crashed["errors"][0]["stack"][-1].endswith(" in crash")
    assert (crashed["request"], request["status"]) == (response["X-Request-ID"], 500)
    assert "ValueError" in text_log.getvalue() and SECRET not in log.getvalue() + text_log.getvalue()


@pytest.mark.filterwarnings("always")
def test_only_words_from_source_code_and_numbers_reach_the_log(log):
    library, ours = logging.getLogger("celery.worker"), logging.getLogger("core.outbox")

    library.error("Cannot reach %s after %d tries: %r", f"redis://:{SECRET}@host", 3, ConnectionError(SECRET))
    library.error("Task %(name)s raised %(exc)s", {"name": SECRET, "exc": SECRET}, extra={"facts": {"a": SECRET}})
    library.error(f"Bad message: {SECRET}")
    library.error(KeyError(SECRET))
    ours.error(f"A careless line: {SECRET}")
    ours.error("Job %s failed: %s", "tidy_up", KeyError(SECRET))
    logging.captureWarnings(True)
    warnings.warn(SECRET, RuntimeWarning, stacklevel=1)
    logging.captureWarnings(False)

    *messages, warning = [line["message"] for line in lines(log)]
    assert messages == [
        "Cannot reach [withheld] after 3 tries: 'ConnectionError'",
        "Task [withheld] raised [withheld]",
        *["[withheld]"] * 3,
        "Job tidy_up failed: KeyError",
    ]
    assert warning.endswith(": RuntimeWarning") and SECRET not in log.getvalue()


def test_the_administrator_finds_a_failed_job_and_runs_it_again(manager):
    job = Job.objects.create(name="core.jobs.tidy_up", status=Job.Status.FAILED, attempts=5, error="place\nKeyError")
    browser = factories.browser_for(factories.make_manager(is_superuser=True))
    assert "Failed jobs" in browser.get(reverse("admin:index")).text
    assert "Failed jobs" not in factories.browser_for(manager).get(reverse("admin:index")).text
    assert "KeyError" in browser.get(f"{reverse('admin:core_job_changelist')}?status__exact=failed").text

    browser.post(reverse("admin:core_job_decide", args=[job.pk, "retry"]), {"confirm": ""})
    run_due_jobs()

    job.refresh_from_db()
    assert (job.status, AuditEvent.objects.get(action="job.retried").target_id) == ("done", str(job.pk))
