from copy import deepcopy

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from compliance.models import AuditEvent
from core.errors import RuleError
from scoring.default_rubric import DIMENSIONS
from scoring.form import form_of
from scoring.models import RoundRubric, Rubric
from scoring.rubric_editing import choose_rubric, clean_dimensions, create_rubric, described, edit_rubric
from scoring.rubrics import default_rubric, latest_version, rubric_of
from tasks.models import Round
from tasks.services import rounds
from tests.factories import browser_for, make_project, make_round
from tests.judging import judge

LEVELS = [{"label": "No", "description": "It did not."}, {"label": "Yes", "description": "It did."}]
SAFETY = {"name": "Safety", "levels": LEVELS}


def typed(*rows, **fields):
    """The editor's form, from rows of key, name and levels."""
    keys, names, levels = zip(*rows, strict=True)
    blank = {"dimension_question": [""] * len(rows), "dimension_judged_by": ["everyone"] * len(rows)}
    return {"dimension_key": keys, "dimension_name": names, "dimension_levels": levels, **blank, **fields}


def test_an_edit_makes_a_new_version_and_open_work_stays_on_the_old(manager, project, seat):
    assignment = seat("single")
    first = form_of(assignment).pin.version
    renamed = deepcopy(DIMENSIONS)
    renamed[0]["name"] = "Delivery"

    second = edit_rubric(actor=manager, rubric_id=first.rubric_id, based_on=1, name="Ours", dimensions=renamed)

    assert (second.number, described(first), described(second)) == (2, DIMENSIONS, renamed)
    assert judge(assignment).rubric_version == first
    assert rubric_of(make_round(project)).version == second
    assert AuditEvent.objects.filter(action="rubric.revised", actor=manager, project=project).count() == 1


def test_saving_the_same_dimensions_makes_no_version(manager, project):
    rubric = default_rubric(project)

    assert edit_rubric(actor=manager, rubric_id=rubric.pk, based_on=1, name="Ours", dimensions=DIMENSIONS).number == 1


def test_a_draft_round_follows_the_studys_choice_until_it_opens(manager, project):
    draft = make_round(project, is_open=False)
    standard = rubric_of(draft).version.rubric
    own = create_rubric(actor=manager, project_id=project.pk, name="Own", dimensions=[SAFETY])
    choice = {"rubric": own.pk, "scores_each_turn": "on"}
    browser_for(manager).post(reverse("study_rubric", args=[draft.study_id]), choice)

    rubric_of(rounds.open_round(actor=manager, round_id=draft.pk))
    choose_rubric(actor=manager, study_id=draft.study_id, rubric_id=standard.pk, scores_each_turn=False)

    pin = rubric_of(Round.objects.get(pk=draft.pk))
    assert (pin.version.rubric, pin.scores_each_turn, pin.reason_for_each_run) == (own, True, False)
    assert RoundRubric.objects.count() == 1


def test_a_rubric_never_crosses_to_another_project(manager, project):
    study_id, other = make_round(project).study_id, default_rubric(make_project(manager))

    with pytest.raises(RuleError, match="another project"):
        choose_rubric(actor=manager, study_id=study_id, rubric_id=other.pk)


def test_a_new_dimension_gets_a_key_that_continues_no_other_trend():
    named = [SAFETY | {"name": name} for name in ("Safety", "安全", "速度", "Overall", "Code style")]

    keys = [row["key"] for row in clean_dimensions(named, earlier_keys=["safety"])]

    assert keys == ["safety_2", "dimension", "dimension_2", "overall_2", "code_style"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"name": " "}, "name"),
        ({"name": "safety"}, "name"),
        ({"key": "safety"}, "key"),
        ({"key": "overall"}, "key"),
        ({"key": "a.b"}, "key"),
        ({"question": "x" * 1001}, "question"),
        ({"levels": LEVELS[:1]}, "levels"),
        ({"levels": LEVELS * 5}, "levels"),
        ({"levels": [*LEVELS, {"label": "Best", "description": ""}]}, "levels"),
    ],
)
def test_a_faulty_dimension_is_refused_under_its_field(change, field):
    with pytest.raises(RuleError) as refusal:
        clean_dimensions([SAFETY | {"key": "safety"}, {"name": "Speed", "levels": LEVELS} | change])

    assert list(refusal.value.fields) == [f"dimensions.1.{field}"]


@pytest.mark.parametrize("dimensions", [[], [SAFETY | {"owner_only": True}]])
def test_reviewers_must_have_something_to_judge(dimensions):
    with pytest.raises(RuleError, match="at least one"):
        clean_dimensions(dimensions)


def test_the_editor_refuses_with_what_was_typed_and_then_adds_the_rubric(manager, project):
    browser, path = browser_for(manager), reverse("admin:scoring_rubric_add")
    fields = {"project": project.pk, "name": "Own"}

    refused = browser.post(path, typed(("", "<b>Safety", "No\nYes: It did."), **fields))
    assert "Level 1 needs a label and a description" in refused.text
    assert "&lt;b&gt;Safety" in refused.text and "<b>Safety" not in refused.text
    assert not Rubric.objects.filter(project=project).exists()

    page = browser.post(path, typed(("", "Safety", "No：It did not.\r\n\r\n Yes : It did.\r\n"), **fields), follow=True)
    assert "Version 1" in page.text
    assert latest_version(Rubric.objects.get(name="Own")).dimensions.get(key="safety").levels == LEVELS
    assert "already has a rubric" in browser.post(path, typed(("", "Safety", "a:b\nc:d"), **fields)).text


def test_an_edit_does_not_silently_bury_a_colleagues(manager, project):
    rubric = default_rubric(project)
    browser, path = browser_for(manager), reverse("edit_rubric", args=[rubric.pk])
    edit_rubric(actor=manager, rubric_id=rubric.pk, based_on=1, name=rubric.name, dimensions=[SAFETY])

    refused = browser.post(path, typed(("", "Speed", "Slow: a\nFast: b"), name=rubric.name, based_on=1))

    assert "Version 2 was saved while you were editing" in refused.text
    assert 'name="based_on" value="2"' in refused.text and "Slow: a" in refused.text
    assert latest_version(rubric).number == 2


def test_the_admins_lists_take_the_same_queries_however_long_they_are(manager, project, seat):
    browser = browser_for(manager)

    def queries_after_adding(name):
        create_rubric(actor=manager, project_id=project.pk, name=name, dimensions=[SAFETY])
        judge(seat())
        with CaptureQueriesContext(connection) as captured:
            assert name in browser.get(reverse("admin:scoring_rubric_changelist")).text
            assert "Counted" in browser.get(reverse("admin:scoring_judgment_changelist")).text
        return len(captured)

    assert queries_after_adding("First") == queries_after_adding("Second")


def test_the_admin_shows_a_judgment_beside_its_traces_and_takes_no_change(manager, seat):
    judgment = judge(seat(), reason="<i>Slow</i>", citations=[3])
    browser, path = browser_for(manager), reverse("admin:scoring_judgment_change", args=[judgment.pk])

    page = browser.get(path).text

    assert "&lt;i&gt;Slow" in page and 'href="#step-B-3"' in page and "pytest -q" in page
    assert browser.post(path, {"comment": "Edited"}).status_code == 403
