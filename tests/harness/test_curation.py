"""The pipeline, from a real repository to a verdict."""

import pytest

from harness.curation.git import cloned
from harness.curation.pipeline import Curation, Request
from harness.curation.stages import Cause, Stage
from tests.harness.repositories import PROMPT, javascript_history, python_history

pytestmark = pytest.mark.bubblewrap


@pytest.fixture(scope="module", params=[python_history, javascript_history])
def history(request, tmp_path_factory):
    return request.param(tmp_path_factory.mktemp("repository"))


def judge(history, name, folder, prompt=PROMPT):
    with cloned(history.repo.path) as clone:
        return Curation(clone, Request(prompt, history.commits[name], history.commands), folder).run()


def test_a_true_fix_is_accepted(history, tmp_path):
    report = judge(history, "fix", tmp_path)

    assert report.rejection is None
    assert (report.task.fail_to_pass, report.task.pass_to_pass) == (history.fail_to_pass, history.pass_to_pass)
    assert report.decided_by == {"testability": "rules", "relevance": "coverage"}
    assert report.relevant_by[history.fail_to_pass[0]] == "coverage"


@pytest.mark.parametrize(
    ("name", "stage", "cause"),
    [
        ("flaky", Stage.STABILITY, Cause.FLAKY),
        ("irrelevant", Stage.RELEVANCE, Cause.IRRELEVANT),
        ("documentation", Stage.TESTABILITY, Cause.DOCUMENTATION),
        ("conflict", Stage.BACK_OUT, Cause.CONFLICT),
    ],
)
def test_each_fault_is_rejected_for_its_own_reason(history, tmp_path, name, stage, cause):
    report = judge(history, name, tmp_path)

    assert (report.task, report.rejection.cause, report.rejection.cause.stage) == (None, cause, stage)


def test_a_prompt_that_holds_the_fix_is_rejected(history, tmp_path):
    diff = history.repo.git("show", "--format=", history.commits["fix"], "--", "src", "lib")

    rejection = judge(history, "fix", tmp_path, f"{PROMPT}\n\n{diff}").rejection

    assert (rejection.cause, rejection.cause.stage) == (Cause.LEAK, Stage.PROMPT)
