from copy import deepcopy
from json import loads
from pathlib import Path

import pytest
from django.db import IntegrityError, connection, transaction
from django.http import Http404
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from core.errors import RuleError
from scoring.answers import clean_answers
from scoring.default_rubric import DIMENSIONS
from scoring.form import form_of
from scoring.judgments import request_rework, submit_judgment
from scoring.models import Dimension, Judgment, Preference, RoundRubric, RubricVersion, RunAnswer, Score, StepLabel
from scoring.rubric_editing import create_rubric
from tasks.models import Assignment, Task
from tasks.services.claims import claim_seat
from tests.factories import api_for, make_expert, make_manager, make_round, make_task
from tests.judging import answers_for, end_runs, judge
from tests.scoring.rounds import round_asking, task_of, turns


def submit(assignment, answers):
    return submit_judgment(actor=assignment.expert.user, assignment_id=assignment.pk, answers=answers)


@pytest.mark.parametrize(("mode", "runs", "preferences"), [("single", 1, 0), ("gsb", 2, 6), ("ranking", 3, 1)])
def test_an_owners_judgment_starts_the_review(seat, mode, runs, preferences):
    judgment = judge(seat(mode, with_traces=False), 5)

    assert (judgment.scores.count(), judgment.preferences.count()) == (5 * runs, preferences)
    assert judgment.counts and not judgment.is_blind
    assert Task.objects.get().station == Task.Station.REVIEWING


def test_a_repeated_submit_makes_one_judgment_and_a_different_one_is_a_conflict(seat):
    assignment = seat()
    criteria = [{"text": "Keeps the API", "met": {"A": True, "B": False}}]
    answers = answers_for(assignment, 1, citations=[3, 2], labels=lambda run: {2: "good"}, criteria=criteria)

    assert submit(assignment, answers) == submit(assignment, answers)
    with pytest.raises(RuleError) as refusal:
        submit(assignment, answers | {"comment": "Second thoughts."})
    assert refusal.value.code == "conflict"
    assert Judgment.objects.count() == 1


def test_rework_is_a_new_revision_that_supersedes_the_old(seat, manager):
    assignment = seat()
    first = judge(assignment, 2)
    request_rework(actor=manager, judgment_id=first.pk, comment="Look at step 4.")

    second = judge(assignment, 4)

    assert (second.revision, second.supersedes) == (2, first)
    assert list(Judgment.objects.counted()) == [second]
    assert list(Judgment.objects.independent()) == [first]


def problems_of(assignment, answers):
    with pytest.raises(RuleError) as refusal:
        submit(assignment, answers)
    return refusal.value.fields


def changed(answers, path, value):
    copy = parent = deepcopy(answers)
    *keys, last = path.split(".")
    for key in keys:
        parent = parent[key]
    parent[last] = value
    return copy


def test_a_blank_form_is_refused_with_every_missing_answer(seat):
    assignment = seat("single")

    problems = problems_of(assignment, {})

    scores = {f"runs.A.scores.{key}.value" for key in ("completeness", "tool_use", "error_repair", "context")}
    assert problems.keys() == {"runs.A.reason", *scores}
    assert not Judgment.objects.exists()
    assert Assignment.objects.get().status == Assignment.Status.HELD


def test_each_wrong_answer_is_refused_under_its_path(seat):
    assignment = seat()
    answers, score = answers_for(assignment), "runs.A.scores.context"
    wrong = [
        *((f"{score}.value", value, None) for value in (0, 6, 99, True, 3.5, "3", [], {})),
        (f"{score}.value", 1, f"{score}.reason"),
        (f"{score}.value", 5, f"{score}.reason"),
        (f"{score}.citations", [7], None),
        (f"{score}.citations", "2", None),
        ("runs.A.scores.fluidity", {"value": 3}, None),
        ("runs.A.result", "accepted", None),
        ("runs.A.reason", " \n", None),
        ("runs.A.reason", "x" * 20_001, None),
        ("runs.A.labels.7", "good", None),
        ("runs.A.labels.2", "silly", None),
        ("runs.A.turns.1", {}, None),
        ("runs.A.trace", "stale", None),
        ("runs.C", {}, None),
        ("preferences.overall", None, None),
        ("preferences.context", None, None),
        ("preferences.overall.tie", "", None),
        ("preferences.overall.ranks.B", 2, "preferences.overall.tie"),
        ("criteria", [{"text": "Keeps the API", "met": {"A": True}}], "criteria.0.met.B"),
        ("criteria", [{"text": "", "met": {"A": True, "B": True}}], "criteria.0.text"),
    ]

    for path, value, blamed in wrong:
        assert list(problems_of(assignment, changed(answers, path, value))) == [blamed or path], (path, value)


def test_any_json_in_any_place_is_accepted_or_clearly_refused(seat):
    assignment = seat(with_traces=False)
    end_runs(assignment)
    answers = answers_for(assignment, citations=[2], labels=lambda run: {2: "good"})
    form = form_of(assignment)

    def paths(value, path=""):
        for key, child in value.items() if isinstance(value, dict) else ():
            yield path + key
            yield from paths(child, f"{path}{key}.")

    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
    json = st.recursive(leaves, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4)

    @given(st.sampled_from([*paths(answers), "criteria"]), json)
    def check(path, value):
        try:
            cleaned = clean_answers(form, changed(answers, path, value))
        except RuleError as refusal:
            assert refusal.fields
        else:
            assert clean_answers(form, cleaned) == cleaned

    check()


def test_a_study_can_drop_the_required_reasons(project, seat):
    round = round_asking(project, reason_for_each_run=False, reason_for_extreme_scores=False)
    assignment = seat(round=round)
    scores = {key: {"value": 5} for key in answers_for(assignment)["runs"]["A"]["scores"]}

    assert submit(assignment, {"runs": {"A": {"scores": scores}}}).counts


def test_an_abstention_is_no_number_and_excuses_its_comparison(seat):
    assignment = seat()
    answers = answers_for(assignment, {"error_repair": "not_applicable", "context": "cannot_judge"})
    del answers["preferences"]["error_repair"]

    scores = submit(assignment, answers).scores.filter(value=None)

    assert set(scores.values_list("dimension__key", "abstention")) == {
        ("error_repair", "not_applicable"),
        ("context", "cannot_judge"),
    }


def test_sides_are_shuffled_for_each_reviewer_and_answers_land_on_the_run_shown(project):
    round = make_round(project, "gsb", reviewers=5)
    make_task(round)
    held = [claim_seat(actor=make_expert(round).user) for _ in range(5)]
    firsts = set()

    for assignment in held:
        shown = form_of(assignment).sides
        answers = changed(answers_for(assignment), "preferences.overall", {"ranks": {"A": 1, "B": 2}})
        judgment = submit(assignment, changed(answers, "runs.A.scores.context.value", 4))

        assert judgment.preferences.get(dimension=None).ranks == {str(shown["A"].pk): 1, str(shown["B"].pk): 2}
        assert judgment.scores.get(value=4).run == judgment.run_answers.get(side=1).run == shown["A"]
        firsts.add(shown["A"].pk)
    assert len(firsts) == 2


def test_a_ranking_keeps_ties_in_one_spelling(seat):
    assignment = seat("ranking")
    answers = changed(answers_for(assignment), "preferences.overall.ranks", {"A": 2, "B": 3, "C": 2})

    ranks = submit(assignment, answers).preferences.get().ranks

    assert [ranks[str(run.pk)] for run in form_of(assignment).sides.values()] == [1, 3, 1]


def test_an_owner_must_end_the_runs_and_record_how_they_went(seat):
    assignment = seat("single", with_traces=False)
    with pytest.raises(RuleError, match="before you judge"):
        submit(assignment, answers_for(assignment))
    end_runs(assignment)
    blank = answers_for(assignment, result=None, interventions=None, rework_rounds=-1)
    assert problems_of(assignment, blank).keys() == {"runs.A.result", "runs.A.interventions", "runs.A.rework_rounds"}

    answer = judge(assignment, result="after_edits", interventions=2, rework_rounds=1).run_answers.get()

    assert (answer.result, answer.interventions, answer.rework_rounds) == ("after_edits", 2, 1)


def test_text_is_stored_without_secrets_or_characters_that_a_database_refuses(seat):
    reason = judge(seat("single"), reason="It mailed kim@example.org \0 \ud800 <b>").run_answers.get().reason

    assert "kim@" not in reason and reason.endswith("\ufffd ? <b>")


def test_a_submitted_judgment_and_its_rubric_never_change(seat):
    judge(seat(), labels=lambda run: {2: "good"})
    changes = {
        Judgment: {"comment": "Edited"},
        RunAnswer: {"reason": "Edited"},
        Score: {"value": 1},
        Preference: {"tie": "both_bad"},
        StepLabel: {"step": 3},
        RoundRubric: {"scores_each_turn": True},
        RubricVersion: {"number": 9},
        Dimension: {"name": "Edited"},
    }

    for model, change in changes.items():
        with pytest.raises(IntegrityError, match="never change"), transaction.atomic():
            model.objects.update(**change)
        with pytest.raises(IntegrityError, match="never change"), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"DELETE FROM {model._meta.db_table}")


def test_its_own_manager_sends_a_judgment_back_once_and_says_why(seat, manager):
    judgment = judge(seat())
    with pytest.raises(RuleError, match="Say what"):
        request_rework(actor=manager, judgment_id=judgment.pk, comment=" ")
    request_rework(actor=manager, judgment_id=judgment.pk, comment="Look at step 4.")

    with pytest.raises(RuleError, match="already"):
        request_rework(actor=manager, judgment_id=judgment.pk, comment="And at step 5.")
    with pytest.raises(Http404):
        request_rework(actor=make_manager(), judgment_id=judgment.pk, comment="Not mine.")


@pytest.mark.parametrize(("mode", "turn_count"), [("single", 1), ("ranking", 100)])
def test_a_submit_over_the_api_takes_at_most_15_queries(project, mode, turn_count):
    round = round_asking(project, mode, scores_each_turn=True)
    task_of(round, turns(turn_count))
    assignment = claim_seat(actor=make_expert(round).user)
    steps = list(range(1, 2 * turn_count + 1))
    answers = answers_for(assignment, citations=steps, labels=lambda run: dict.fromkeys(steps, "wrong_code"))
    script, path = api_for(assignment.expert.user), reverse("api_submit", args=[assignment.pk])

    with CaptureQueriesContext(connection) as captured:
        response = script.post(path, {"answers": answers}, "application/json")

    queries = [query["sql"][:80] for query in captured if "SAVEPOINT" not in query["sql"]]
    assert response.status_code == 201
    assert Score.objects.count() == (4 if turn_count == 1 else 3 * 4 * 101)
    assert len(queries) <= 15, queries


def test_the_manuals_example_is_accepted(manager, project, seat):
    example = (Path(__file__).parents[2] / "docs/workbench.md").read_text("utf-8").split("```")[1].removeprefix("json")
    rubric = create_rubric(actor=manager, project_id=project.pk, name="One dimension", dimensions=DIMENSIONS[:1])

    assert submit(seat(round=round_asking(project, "gsb", rubric=rubric)), loads(example)).counts
