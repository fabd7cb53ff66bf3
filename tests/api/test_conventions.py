import base64
from datetime import timedelta

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection
from django.test import Client as Browser
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver
from django.utils import timezone

from compliance import retries, tokens
from compliance.endpoints import Endpoint
from compliance.models import Client, IdempotencyKey, Token
from jurybox import urls
from tasks.models import Assignment, TaskImport
from tests import factories, judging
from tests.api.calls import ROOT, read, refusal, send


@pytest.fixture
def api(manager):
    return factories.api_for(manager)


@pytest.fixture
def expert_api(project):
    round = factories.make_round(project, "gsb")
    for _ in range(2):
        factories.make_task(round)
    return factories.api_for(factories.make_expert(round).user)


def test_every_call_follows_the_conventions():
    patterns = [pattern for app in urls.api if isinstance(app, URLResolver) for pattern in app.url_patterns]

    assert patterns
    assert [p.name for p in patterns if not issubclass(getattr(p.callback, "cls", object), Endpoint)] == []


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yml")

    assert "Idempotency-Key" in (tmp_path / "schema.yml").read_text()
    paths = yaml.safe_load((tmp_path / "schema.yml").read_text())["paths"]
    for unpaged in ("arms", "runs"):
        answer = paths[f"/api/v1/assignments/{{assignment_id}}/{unpaged}/"]["get"]["responses"]["200"]
        assert answer["content"]["application/json"]["schema"]["type"] == "array"


def test_a_token_is_stored_as_a_digest_and_ends(manager):
    secret = tokens.create_token(actor=manager, name="Nightly", scopes=["read"], days=1)
    api = Browser(headers={"Authorization": f"Bearer {secret}"})

    assert secret not in str(Token.objects.values().get())
    assert api.get(f"{ROOT}projects/").status_code == 200
    Token.objects.update(expires_at=timezone.now())
    assert refusal(api.get(f"{ROOT}projects/")) == (401, "authentication_failed", [])


def test_a_signed_in_browser_is_no_caller(manager):
    assert factories.browser_for(manager).get(f"{ROOT}projects/").status_code == 401


@pytest.mark.parametrize(
    ("scope", "statuses"), [("read", [200, 403, 403]), ("manage", [200, 201, 403]), ("work", [403, 403, 200])]
)
def test_a_token_reaches_only_its_scopes(manager, scope, statuses):
    api = factories.api_for(manager, [scope])
    calls = [api.get(f"{ROOT}clients/"), send(api, "clients/", {"name": "N"}), api.get(f"{ROOT}assignments/")]

    assert [response.status_code for response in calls] == statuses


def test_each_token_is_throttled_by_itself(api, manager, settings, monkeypatch):
    settings.API_REQUESTS_PER_MINUTE = 2
    monkeypatch.setattr("compliance.api_auth.time", lambda: 615.0)
    *_, last = responses = [api.get(f"{ROOT}clients/") for _ in range(3)]

    assert [response.status_code for response in responses] == [200, 200, 429]
    assert (refusal(last)[1], last.headers["Retry-After"]) == ("throttled", "45")
    assert factories.api_for(manager).get(f"{ROOT}clients/").status_code == 200
    monkeypatch.setattr("compliance.api_auth.time", lambda: 660.0)
    assert api.get(f"{ROOT}clients/").status_code == 200


def test_pages_give_each_row_once_while_rows_are_added(api):
    for name in "ABC":
        send(api, "clients/", {"name": name})
    first = read(api, "clients/?limit=2")
    send(api, "clients/", {"name": "D"})
    second = api.get(first["next"]).json()

    assert [row["name"] for row in first["results"] + second["results"]] == list("ABCD")
    assert second["next"] is None


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("project__client__name=x", "project__client__name"),
        ("status=open&status=draft", "status"),
        ("status=opne", "status"),
        (f"study={2**70}", "study"),
        ("limit=1001", "limit"),
        ("cursor=nonsense", "cursor"),
        (f"cursor={base64.b64encode(b'p=word').decode()}", "cursor"),
    ],
)
def test_a_query_outside_the_fixed_filters_is_refused(api, query, field):
    assert refusal(api.get(f"{ROOT}rounds/?{query}")) == (400, "invalid", [field])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('{"nmae": "N"}', (400, "invalid", ["nmae"])),
        ('{"id": 7, "name": "N"}', (400, "invalid", ["id"])),
        ('{"\\ud800": 1}', (400, "invalid", ["\ud800"])),
        ('{"name": "a\\u0000"}', (400, "invalid", ["name"])),
        ("[]", (400, "invalid", [])),
        ("{", (400, "parse_error", [])),
        pytest.param("[" * 100_000, (400, "parse_error", []), id="deep"),
    ],
)
def test_a_bad_body_gets_the_one_error_shape(api, body, expected):
    assert refusal(send(api, "clients/", body, key="one")) == expected
    assert not Client.objects.exists()


def test_errors_outside_any_view_keep_that_shape(api):
    assert refusal(api.get(f"{ROOT}nothing/")) == (404, "not_found", [])
    assert refusal(api.delete(f"{ROOT}clients/")) == (405, "method_not_allowed", [])


def test_a_repeated_claim_holds_one_seat(expert_api):
    first, again = send(expert_api, "claims/", key="one"), send(expert_api, "claims/", key="one")

    assert (again.status_code, again.json()) == (201, first.json())
    assert again.headers["Idempotent-Replayed"] == "true"
    assert Assignment.objects.count() == 1
    assert send(expert_api, "claims/", key="two").json() != first.json()


def test_a_repeat_is_answered_even_where_a_rule_would_now_refuse_it(api, project):
    study = {"project": project.pk, "name": "Once", "mode": "gsb"}
    first = send(api, "studies/", study, key="one")

    assert send(api, "studies/", study, key="one").json() == first.json()
    assert refusal(send(api, "studies/", study))[0] == 400


def test_a_key_belongs_to_one_request_of_one_user_for_a_day(api):
    assert refusal(send(api, "clients/", {}, key="one"))[0] == 400  # which leaves the key free
    send(api, "clients/", {"name": "A"}, key="one")

    assert refusal(send(api, "clients/", {"name": "B"}, key="one")) == (409, "conflict", [])
    assert send(factories.api_for(factories.make_manager()), "clients/", {"name": "C"}, key="one").status_code == 201
    IdempotencyKey.objects.update(created_at=timezone.now() - timedelta(hours=25))
    retries.forget_old_keys()
    send(api, "clients/", {"name": "D"}, key="one")
    assert sorted(Client.objects.values_list("name", flat=True)) == ["A", "C", "D"]


def test_a_repeated_upload_is_known_by_its_content(api, project):
    path = f"{ROOT}rounds/{factories.make_round(project).pk}/imports/"

    def upload(content):
        return api.post(path, {"table": SimpleUploadedFile("t.csv", content)}, headers={"Idempotency-Key": "one"})

    assert upload(b"prompt\nA").json() == upload(b"prompt\nA").json()
    assert upload(b"prompt\nB").status_code == 409
    assert TaskImport.objects.count() == 1


def test_claim_and_submit_keep_their_query_budgets_with_a_key(expert_api):
    def counted(path, body=None):
        with CaptureQueriesContext(connection) as queries:
            response = send(expert_api, path, body, key=path)
        assert response.status_code == 201
        return response.json(), sum("SAVEPOINT" not in query["sql"] for query in queries)

    claim, claim_queries = counted("claims/")  # the token's first use of the day, which costs one more
    assignment = Assignment.objects.get(pk=claim["assignment"]["id"])
    answers = judging.answers_for(assignment, citations=[2, 3], labels=lambda run: {3: "good"})
    _, submit_queries = counted(f"assignments/{assignment.pk}/submit/", {"answers": answers})

    assert claim_queries <= 12
    assert submit_queries <= 15
