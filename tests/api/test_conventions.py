import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tasks.models import Assignment
from tests import factories, judging

CLAIMS = "/api/v1/claims/"


def post(api, path, body=None, key=None):
    return api.post(path, body or {}, content_type="application/json", headers={"Idempotency-Key": key} if key else {})


@pytest.fixture
def script(project):
    round = factories.make_round(project, "gsb")
    for _ in range(2):
        factories.make_task(round)
    return factories.api_for(factories.make_expert(round).user)


def test_a_repeated_claim_holds_one_seat(script):
    first, again = post(script, CLAIMS, key="one"), post(script, CLAIMS, key="one")

    assert (again.status_code, again.json()) == (201, first.json())
    assert again.headers["Idempotent-Replayed"] == "true"
    assert Assignment.objects.count() == 1
    assert post(script, CLAIMS, key="two").json() != first.json()


def test_a_key_belongs_to_one_request(script):
    post(script, CLAIMS, key="one")

    assert post(script, CLAIMS, {"role": "reviewer"}, key="one").status_code == 409
    assert Assignment.objects.count() == 1


def test_claim_and_submit_keep_their_query_budgets_with_a_key(script):
    def counted(path, body=None):
        with CaptureQueriesContext(connection) as queries:
            response = post(script, path, body, key=path)
        assert response.status_code == 201
        return response.json(), sum("SAVEPOINT" not in query["sql"] for query in queries)

    claim, claim_queries = counted(CLAIMS)  # the token's first use of the day, which costs one more
    assignment = Assignment.objects.get(pk=claim["assignment"]["id"])
    answers = judging.answers_for(assignment, citations=[2, 3], labels=lambda run: {3: "good"})
    _, submit_queries = counted(f"/api/v1/assignments/{assignment.pk}/submit/", {"answers": answers})

    assert claim_queries <= 12
    assert submit_queries <= 15
