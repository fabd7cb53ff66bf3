import io
import json
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from django.core.files.storage import default_storage, storages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from compliance.models import User
from core.errors import RuleError
from core.outbox import run_due_jobs
from experts.models import Earning
from qa import gate
from qa.exclusion import exclude_work
from releases.services import signoff
from scoring.judgments import request_rework
from scoring.models import Judgment, Preference, RatingImport, RunAnswer, Score
from scoring.moving_in.checking import check_file, report_of
from scoring.moving_in.storing import store_round
from tasks.models import Round, Study
from tasks.services import closing
from tests import factories

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples" / "moving-in"
EXPORT = (EXAMPLES / "label-studio.json").read_text()
HEADER = "task,rater,value\n"


def wanted_for(project, study="Moved in", **choices):
    values = {"study_name": study, "arm_name": "Agent", "stack": factories.stack(), "difficulty": 3}
    return RatingImport(project=project, started_by=factories.manager_of(project), choices=choices, **values)


def checked_for(project, content, **choices):
    text = content if isinstance(content, str) else json.dumps(content)
    return check_file(io.BytesIO(text.encode()), wanted_for(project, **choices))


def move_in(project, content, **choices):
    wanted, checked = wanted_for(project, **choices), checked_for(project, content, **choices)
    round = store_round(actor=wanted.started_by, wanted=wanted, checked=checked)
    run_due_jobs()
    return round


def scores_of(round):
    columns = ("judgment__task__key", "run__arm__name", "judgment__expert__user__name", "dimension__name", "value")
    return sorted(Score.objects.filter(judgment__task__round=round).values_list(*columns))


def released(manager, round):
    checked = gate.run_gate(actor=manager, round_id=round.pk)
    gate.waive(actor=manager, result_id=checked.pk, reason="An earlier pilot.")
    release = signoff.request_release(actor=manager, round_id=round.pk)
    run_due_jobs()
    release.refresh_from_db()
    return release


def result(name, kind, value, to="response"):
    key = {"textarea": "text", "pairwise": "selected"}.get(kind, kind)
    return {"from_name": name, "to_name": to, "type": kind, "value": {key: value}}


def annotation(who, *results, **more):
    return {"id": 1, "completed_by": who, "result": list(results)} | more


def test_imported_ratings_go_through_agreement_and_the_gate_into_a_marked_release(manager, project):
    chance = random.Random(1)
    truth = [chance.randint(1, 4) for _ in range(12)]
    given = np.array([[true + (chance.random() < 0.3) for true in truth] for _ in range(3)])
    rows = [f"t{task},r{rater},{value}\n" for (rater, task), value in np.ndenumerate(given)]
    round = move_in(project, HEADER + "".join(rows))
    closing.close_round(actor=manager, round_id=round.pk)

    checked = gate.run_gate(actor=manager, round_id=round.pk)
    expected = krippendorff.alpha(given, value_domain=range(1, 6), level_of_measurement="ordinal")
    assert checked.figures["agreement"][0]["alpha"]["estimate"] == pytest.approx(expected)
    with pytest.raises(RuleError):
        signoff.request_release(actor=manager, round_id=round.pk)

    with default_storage.open(released(manager, round).archive.file.name) as file, zipfile.ZipFile(file) as archive:
        for name in ("report.html", "README.md"):
            assert "Imported from a ratings table" in archive.read(name).decode()
        assert "saw neither" not in archive.read("report.html").decode()
    assert not Earning.objects.exists()
    assert not User.objects.filter(expert__status="imported", is_active=True).exists()


def test_sides_become_arms_whichever_way_round_they_were_shown(project):
    def task(key, left, right):
        answers = [result("good_a", "rating", 5, "text1"), result("good_b", "number", 2.0, "text2")]
        answers += [result("best", "pairwise", "left"), result("why", "textarea", ["Tested.", "Short."])]
        data = {"prompt": "P", "text1": f"By {left}", "text2": f"By {right}", "model_a": left, "model_b": right}
        return {"id": key, "data": data, "annotations": [annotation(7, *answers, lead_time=61.4)]}

    round = move_in(project, [task(1, "X", "Y"), task("two", "Y", "X")])

    assert (round.imported_from, round.study.mode) == ("label_studio", "gsb")
    assert [(key, arm, value) for key, arm, _, _, value in scores_of(round)] == [
        ("1", "X", 5),
        ("1", "Y", 2),
        ("two", "X", 2),
        ("two", "Y", 5),
    ]
    for key, arm in [("1", "X"), ("two", "Y")]:
        run = round.tasks.get(key=key).runs.get(arm__name=arm)
        assert Preference.objects.get(judgment__task=run.task).ranks[str(run.pk)] == 1
        assert run.trace.step_count == 2
    assert set(Judgment.objects.values_list("comment", "active_seconds")) == {("Tested.\n\nShort.", 61)}


def test_only_what_people_submitted_is_read(project):
    def rated(who, value, **more):
        return annotation(who, result("quality", "rating", value), **more)

    annotations = [
        rated({"id": 1, "email": "Mei@example.com"}, 4, updated_at="2026-02-01T00:00:00Z"),
        rated({"id": 1, "email": "mei@example.com"}, 1, updated_at="2026-01-01T00:00:00Z"),
        rated(2, 1, was_cancelled=True),
        rated(3, 1, reviews=[{"accepted": False}]),
        annotation(None, result("quality", "rating", 3), result("spans", "labels", ["Bug"])),
    ]
    task = {"id": 1, "data": {}, "annotations": annotations, "drafts": [rated(4, 1)], "predictions": [rated(5, 1)]}
    export = [task, {"id": 2, "data": {}, "annotations": []}]

    assert sum("left out: 1." in note for note in report_of(checked_for(project, export))["notes"]) == 5
    assert [row[2:] for row in scores_of(move_in(project, export))] == [
        ("Unknown annotator 1", "quality", 3),
        ("mei@example.com", "quality", 4),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "Task ID;Annotator;Criterion;Score\nt1;a;xx;1\nt1;A ;y;2,0\nt1;b;xx;3\nt1;b;Y;n/a\nt1;a;xx;1\n",
        "task,rater,xx,y\nt1,a,1,2\nt1,b,3,\nTotal,,4,2\n",
        "task,dimension,a,b,title\nt1,xx,1,3,One\nt1,y,2,,One\nt2,xx,3,3,Two\n",
    ],
)
def test_long_and_wide_tables_read_alike(project, table):
    found = [row[2:] for row in scores_of(move_in(project, table)) if row[0] == "t1"]

    assert found == [("a", "xx", 1), ("a", "y", 2), ("b", "xx", 3)]


@pytest.mark.parametrize(("scale", "value", "level"), [("0-10", "10", 11), ("-2 to 2", "-1", 2), ("No, Yes", "yes", 2)])
def test_a_scale_numbers_its_levels_from_one(project, scale, value, level):
    assert scores_of(move_in(project, f"{HEADER}t,a,{value}", Rating={"scale": scale}))[0][-1] == level


@pytest.mark.parametrize(
    ("content", "causes"),
    [
        (f"{HEADER}t,a,4\nt,b,6\nt,,3\nt,a,5\nu,a,3.5", ["Line 4", "Line 3", "Line 5", "Line 6"]),
        (f"{HEADER}t,a,good\nt,b,bad", ["give its scale"]),
        (HEADER, ["no ratings"]),
        ("task,value\nt,1", ["No rater column"]),
        ("task,model,rater,value\n" + "".join(f"t,{arm},a,1\n" for arm in "wxyz"), ["4 arms"]),
        ("task,prompt,rater,value\nt,One,a,1\nt,Two,b,1", ["another prompt"]),
        ([{"id": 1, "annotator": 1, "annotation_id": 1, "lead_time": 2, "rating": []}], ["JSON-MIN"]),
        ([{"id": 9, "data": {}, "annotations": [annotation(1, result("q", "rating", 7))]}], ["Task '9', annotation"]),
        (EXPORT[:900], ["not valid JSON"]),
    ],
    ids=range(9),
)
def test_every_problem_is_named_and_nothing_is_stored(project, content, causes):
    errors = report_of(checked_for(project, content))["errors"]

    assert len(errors) == len(causes)
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))
    with pytest.raises(RuleError):
        move_in(project, content)
    assert not Study.objects.exists()


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def test_a_mangled_export_is_read_or_refused(project):
    @settings(max_examples=50)
    @given(st.randoms(use_true_random=True), JSON_VALUES)
    def check(chance, value):
        export = json.loads(EXPORT)
        node = chance.choice(export)
        while True:
            key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (isinstance(node[key], dict | list) and node[key]) or chance.random() < 0.2:
                break
            node = node[key]
        node[key] = value
        report = report_of(checked_for(project, export))
        assert report["errors"] or report["judgments"] >= 6

    check()


def test_a_failure_part_way_leaves_nothing(project, monkeypatch):
    monkeypatch.setattr(Preference.objects, "bulk_create", lambda *args, **options: 1 / 0)

    with suppress(ZeroDivisionError):
        move_in(project, EXPORT)

    assert not (Study.objects.exists() or Score.objects.exists() or User.objects.filter(is_active=False).exists())


def test_a_later_file_is_the_studys_next_round_and_the_same_file_is_refused(project):
    first, second = move_in(project, f"{HEADER}t,a,1"), move_in(project, f"{HEADER}t,A,2")

    assert (second.study, second.number) == (first.study, 2)
    assert Judgment.objects.values("expert", "rubric_version").distinct().count() == 1
    assert "imported already" in checked_for(project, f"{HEADER}t,a,1", study="Other").source.errors[0]
    native = factories.make_round(project).study.name
    assert "judged here" in checked_for(project, f"{HEADER}t,a,3", study=native).source.errors[0]


def test_imported_work_stays_in_its_round_and_can_be_excluded(manager, project):
    round = move_in(project, f"{HEADER}t,a,4\nt,b,4\nt,c,1")
    task, odd = round.tasks.get(), Judgment.objects.get(expert__user__name="c")
    assert task.station == "adjudicating"

    for refused in [
        lambda: factories.make_task(round),
        lambda: request_rework(actor=manager, judgment_id=odd.pk, comment="Look again."),
        lambda: closing.close_round(actor=manager, round_id=round.pk, unfinished="carry_over"),
    ]:
        with pytest.raises(RuleError, match=r"(?i)imported"):
            refused()
    exclude_work(actor=manager, expert_id=odd.expert_id, reason="Random answers.", round_id=round.pk)

    assert list(task.verdicts.get(is_current=True).scores.values()) == [{"rating": 4}]


def test_secrets_are_removed_from_what_is_stored(project):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    table = f"task,rater,value,prompt,reason\nt,a,4,Use {secret},It printed {secret}\n"
    round = move_in(project, table.replace("t,a", "u,a"))

    assert secret not in str([report_of(checked_for(project, table)), round.tasks.get().prompt])
    assert RunAnswer.objects.get().reason.startswith("It printed [")


def test_a_manager_previews_sets_a_scale_and_confirms(manager, project):
    browser = factories.browser_for(manager)
    values = {"project": project.pk, "study_name": "Pilot", "arm_name": "A", "stack": factories.stack().pk}
    file = SimpleUploadedFile("r.csv", f"{HEADER}t,a,good\nt,b,fair".encode())
    page = browser.post(reverse("import_ratings"), values | {"difficulty": 2, "file": file}).url

    def after(posted=None):
        if posted:
            browser.post(page, posted)
        run_due_jobs()
        return browser.get(page).text

    assert "give its scale" in after()
    confirmed = {"scale-0": "Bad, Fair, Good", "confirm": "yes"}
    assert "Import 2 judgments" in after(confirmed)  # a scale that no preview has shown is checked first
    assert not Round.objects.exists()
    assert "Imported 2 judgments" in after(confirmed)
    after(confirmed)  # a second click
    assert "Imported from a ratings table" in browser.get(reverse("round_board", args=[Round.objects.get().pk])).text
    assert not storages["inbox"].exists(f"{RatingImport.objects.get().pk.hex}.ratings")


def test_the_command_previews_then_imports_the_examples(manager, project):
    def run(name, *more):
        output = io.StringIO()
        options = ["--project", project.pk, "--manager", manager.email, "--stack", "python", "--study", name]
        call_command("import_ratings", EXAMPLES / name, *options, *more, stdout=output, stderr=io.StringIO())
        return output.getvalue()

    assert "4 tasks, 8 judgments, 16 scores, 8 preferences" in run("label-studio.json", "--preview")
    with pytest.raises(CommandError, match="no question 'clarty'"):
        run("ratings.csv", "--skip", "clarty")
    assert not Round.objects.exists()
    run("ratings.csv", "--skip", "clarity", "--dimension", "correctness=Right", "--scale", "0-5")
    assert set(Score.objects.values_list("dimension__name", flat=True)) == {"Right"}


@pytest.mark.parametrize(
    "content",
    [
        [{"id": 1, "data": {}, "annotations": [annotation(who, result("p", "pairwise", "left")) for who in (1, 2)]}],
        "task,model,rater,x,y\nt,A,a,1,2\nt,B,a,3,\nt,B,b,3,2\nu,C,a,5,\nu,C,b,1,1",
    ],
    ids=["preferences only", "three arms with gaps"],
)
def test_pages_and_releases_cope_with_what_files_lack(manager, project, content):
    round, browser = move_in(project, content), factories.browser_for(manager)
    gate.run_gate(actor=manager, round_id=round.pk)
    judgment = Judgment.objects.latest("pk")
    pages = [reverse(name, args=[round.pk]) for name in ("round_board", "round_quality", "round_results")]
    pages += [reverse("admin:scoring_judgment_change", args=[judgment.pk])]
    pages += [reverse("admin:tasks_task_change", args=[judgment.task_id])]

    assert [browser.get(page).status_code for page in pages] == [200] * len(pages)
    closing.close_round(actor=manager, round_id=round.pk, unfinished="drop")
    assert released(manager, round).status == "published"
