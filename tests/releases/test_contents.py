"""What a release holds, and what never leaves."""

import csv
import hashlib
import io
import json
from types import SimpleNamespace

import pytest
import yaml

from compliance import audit
from compliance.models import AuditEvent, Role
from core.outbox import run_due_jobs
from qa.exclusion import exclude_work
from qa.gold import authoring
from qa.references import Expected
from releases.archive.tables import FLAT_TABLES, TASK_TABLES, VIEWS
from scoring.judgments import request_rework
from tasks.models import Assignment
from tasks.services import grading, intake, runs
from tasks.services.rounds import reopen_round
from tests import factories
from tests.judging import judge
from tests.qa.rounds import review, take_seat
from tests.releases.rounds import WAIVER, add_judged_task, files_of, first_arm_wins, released, rows_of, training_round
from traces.formats import read_traces

pytestmark = pytest.mark.django_db

NAMED = "Ottoline Vraszko wrote this; ask Vraszko or ottoline.vraszko about it."
HOSTILE = '=HYPERLINK("x")\u2028<script>alert(1)</script> 中文 😀'


def task_with_answers(round, experts, *answers, **values):
    """Its runs differ, so that they make a pair."""
    arms = [pin.arm for pin in round.pinned_arms.all()]
    traces = [factories.make_trace(round.project, answer=answer) for answer in answers]
    task = intake.add_task(
        actor=factories.manager_of(round.project),
        round_id=round.pk,
        runs=[intake.FinishedRun(arm, trace, diff=f"+# {answers[0]}") for arm, trace in zip(arms, traces, strict=True)],
        **{"prompt": answers[0], "stack": factories.stack(), "difficulty": 2, "rights": "training"} | values,
    )
    run_due_jobs()
    for expert in experts:
        review(task, expert, first_arm_wins, comment=answers[0], citations=[3], labels=lambda run: {2: "good"})
    return task


@pytest.fixture(scope="module")
def rich(shared_data):
    manager = factories.make_manager(name="Signing Manager")
    project = factories.make_project(manager)
    round = training_round(project, name=f"Study {HOSTILE}")
    names = ["Ottoline Vraszko", "Bartholomew Quillfeather", "Careless Clicker"]
    first, second, careless = (factories.make_expert(round, name=name, years_of_experience=7) for name in names)
    pair = [first, second]
    tasks = SimpleNamespace(
        named=task_with_answers(round, pair, NAMED, "Done."),
        hostile=task_with_answers(round, pair, HOSTILE, "Done.", title=HOSTILE),
        private=task_with_answers(round, pair, "NOT-FOR-TRAINING", "Done.", rights="evaluation"),
        dropped=factories.make_task(round, prompt="DROPPED-PROMPT"),
        redone=add_judged_task(round, [careless], answers={"comment": "EXCLUDED-COMMENT"}),
    )
    grading.drop_task(actor=manager, task_id=tasks.dropped.pk, reason="It is broken.")
    exclude_work(actor=manager, expert_id=careless.pk, round_id=round.pk, reason="Careless.")
    reworked = review(tasks.redone, first, first_arm_wins)
    review(tasks.redone, second, first_arm_wins)
    request_rework(actor=manager, judgment_id=reworked.pk, comment="Say more.")
    judge(reworked.assignment, first_arm_wins, comment="Revised.")
    gold = authoring.write_gold_task(
        actor=manager,
        round_id=round.pk,
        runs=[
            intake.FinishedRun(pin.arm, factories.make_trace(project, answer="GOLD-TRACE"))
            for pin in round.pinned_arms.all()
        ],
        prompt="GOLD-PROMPT",
        stack=factories.stack(),
        difficulty=2,
    )
    authoring.make_gold(actor=manager, task_id=gold.pk, scores=[Expected(1, "completeness", 5, 1)])
    Assignment.objects.filter(task__round=round).update(tier=3)  # as a claim would have stored it
    release = released(round, note=NAMED)
    files = files_of(release)
    quality = json.loads(files["quality.json"])
    return SimpleNamespace(
        manager=manager, round=round, experts=pair, tasks=tasks, release=release, files=files, quality=quality
    )


def holders(files, text):
    return [path for path, content in files.items() if text.lower().encode() in content.lower()]


@pytest.mark.parametrize("text", ["GOLD-PROMPT", "GOLD-TRACE", "EXCLUDED-COMMENT", "DROPPED-PROMPT"])
def test_gold_excluded_and_dropped_work_never_leaves(rich, text):
    assert holders(rich.files, text) == []


def test_what_was_left_out_is_counted(rich):
    assert rich.quality["tasks"] == {"released": 4, "reviewed": 4, "dropped": 1, "withdrawn": 0, "rejected": 0}
    assert [arm["dropped_tasks"] for arm in rich.quality["arms"]] == [1, 1]
    assert any("Excluded after review: 1 judgment" in limit for limit in rich.quality["limits"])


@pytest.mark.parametrize("text", ["Ottoline", "Vraszko", "Quillfeather", "Clicker", "@example.com"])
def test_no_expert_is_named(rich, text):
    in_code = {"data/runs.jsonl", "csv/runs.csv", "parquet/runs.parquet"}  # where a family name alone is kept
    assert set(holders(rich.files, text)) <= (in_code if text == "Vraszko" else set())


def test_the_portal_masks_the_same_names(rich):
    browser = factories.browser_for(factories.make_member(rich.round.project, Role.CLIENT))
    base = f"/portal/releases/{rich.release.pk}/"
    for path in (base, f"{base}tasks/", f"{base}tasks/{rich.tasks.named.pk}/"):
        page = browser.get(path).content
        assert b"[expert]" in page
        assert b"Ottoline" not in page
    assert b"Ottoline" not in factories.api_for(rich.manager).get(f"/api/v1/releases/{rich.release.pk}/").content


def test_pseudonyms_stay_for_a_client_and_differ_between_clients(rich):
    def labels(project):
        round = training_round(project)
        for expert in rich.experts:
            factories.join(expert, round)
        add_judged_task(round, rich.experts)
        return {row["expert"] for row in rows_of(files_of(released(round)), "data/judgments")}

    judgments = rows_of(rich.files, "data/judgments")
    known = {row["expert"] for row in judgments}
    assert {(row["tier"], row["experience"]) for row in judgments} == {(3, "6-9 years")}
    assert labels(rich.round.project) == known
    assert len(labels(factories.make_project(rich.manager)) | known) == 4


def test_training_views_take_only_tasks_whose_rights_allow_it(rich):
    held = holders(rich.files, "NOT-FOR-TRAINING")
    assert "data/tasks.jsonl" in held
    assert not [path for path in held if path.startswith("training/")]
    for view in VIEWS:
        assert rich.tasks.named.pk in {row["task_id"] for row in rows_of(rich.files, f"training/{view.name}/")}


def test_training_views_take_only_arms_whose_terms_allow_it(project):
    round = training_round(project)
    allowed, barred = (pin.arm for pin in round.pinned_arms.all())
    barred.allows_training = False
    barred.save()
    task_with_answers(round, [factories.make_expert(round) for _ in range(2)], "Good.", "Bad.")

    rows = rows_of(files_of(released(round)), "training/")

    assert {row.get("arm") for row in rows} == {allowed.name}


def test_each_training_row_traces_back(rich):
    judgments = {row["judgment_id"]: row for row in rows_of(rich.files, "data/judgments")}
    for row in rows_of(rich.files, "training/"):
        assert {judgments[pk]["task_id"] for pk in row["judgment_ids"]} == {row["task_id"]}
        assert (row["rubric_version"], row["is_reviewed"]) == (1, True)


def test_a_reworked_judgment_keeps_its_first_revision_for_agreement(rich):
    rows = [row for row in rows_of(rich.files, "data/judgments") if row["task_id"] == rich.tasks.redone.pk]
    marks = sorted((row["revision"], row["is_final"], row["is_independent"]) for row in rows)
    assert marks == [(1, False, True), (1, True, True), (2, True, False)]


def test_rows_have_the_stated_columns_and_counts(rich):
    manifest = json.loads(rich.files["manifest.json"])
    for table in (*FLAT_TABLES, *VIEWS):
        prefix = f"training/{table.name}/" if table in VIEWS else f"data/{table.name}."
        rows = rows_of(rich.files, prefix)
        assert all(row.keys() == table.columns.keys() for row in rows), table.name
        assert len(rows) == sum(file["rows"] for path, file in manifest["files"].items() if path.startswith(prefix))


def test_csv_repeats_the_tables_and_holds_no_formula(rich):
    copies = {
        table.name: list(
            csv.DictReader(io.StringIO(rich.files[f"csv/{table.name}.csv"].decode("utf-8-sig"), newline=""))
        )
        for table in TASK_TABLES
    }
    for name, rows in copies.items():
        assert [int(row["task_id"]) for row in rows] == [row["task_id"] for row in rows_of(rich.files, f"data/{name}.")]
    assert f"'{HOSTILE}" in [row["prompt"] for row in copies["tasks"]]
    assert HOSTILE in [json.loads(line)["prompt"] for line in rich.files["data/tasks.jsonl"].decode().splitlines()]


def test_traces_are_atif_that_reads_back_with_the_cited_steps(rich, tmp_path):
    (path := tmp_path / "traces.jsonl").write_bytes(rich.files["data/traces/part-00000.jsonl"])
    traces = list(read_traces(path))
    assert [trace.format for trace in traces] == ["atif"] * 8
    cited = next(row["cited_steps"] for row in rows_of(rich.files, "data/run_answers") if row["cited_steps"])
    assert [step.tool.subject for step in traces[0].steps if step.number in cited] == ["pytest -q"]


def test_the_card_and_croissant_name_files_that_exist(rich):
    header = yaml.safe_load(rich.files["README.md"].split(b"---\n")[1])
    paths = [path for config in header["configs"] for split in config["data_files"] for path in split["path"]]
    assert {config["config_name"] for config in header["configs"]} >= {"tasks", "traces", *(v.name for v in VIEWS)}
    assert all(rich.files[path] for path in paths)
    for file in json.loads(rich.files["croissant.json"])["distribution"]:
        assert hashlib.sha256(rich.files[file["contentUrl"]]).hexdigest() == file["sha256"]


def test_the_report_stands_alone_and_shows_every_check_and_waiver(rich):
    report = rich.files["report.html"].decode()
    assert not [tag for tag in ("<script", " src=", "@import", 'href="/', 'href="http') if tag in report]
    assert WAIVER in report
    assert "Waived by Signing Manager" in report
    assert report.count("<tr>", report.index("Quality gate"), report.index("<h2>Agreement")) == 1 + len(
        rich.release.gate_result.checks
    )
    assert b"<script" not in rich.files["README.md"].split(b"---\n")[2].replace(b"\\<", b"")


def test_the_manifest_carries_the_audit_chain_after_the_signature(rich):
    head = json.loads(rich.files["manifest.json"])["audit_head"]
    assert AuditEvent.objects.get(sequence=head["sequence"]).digest == head["digest"]
    assert AuditEvent.objects.get(action="release.signed", target_id=rich.release.pk).sequence <= head["sequence"]
    assert audit.verify_chain().problem is None


def test_the_same_data_gives_the_same_data_files(rich, monkeypatch):
    monkeypatch.setattr("releases.build.rows.BATCH_TASKS", 3)
    reopen_round(actor=rich.manager, round_id=rich.round.pk, reason="To build it again.")

    again = files_of(released(rich.round, note="Nothing changed."))

    def data(files):
        return {path: content for path, content in files.items() if "/" in path}

    assert len(data(again)) > 20
    assert data(again) == data(rich.files)


def test_retried_attempts_are_counted_for_their_arm(project):
    round = training_round(project, "single", review_percent=0)
    task = factories.make_task(round, with_traces=False)
    owner = take_seat(task, factories.make_expert(round))
    attempt = {"actor": owner.expert.user, "assignment_id": owner.pk, "position": 1}
    runs.end_run(**attempt, outcome="infrastructure_failed", note="The endpoint was down.")
    runs.retry_run(**attempt)
    judge(owner)

    files = files_of(released(round))

    assert [(arm["runs"], arm["retries"]) for arm in json.loads(files["quality.json"])["arms"]] == [(1, 1)]
    assert [row["attempt"] for row in rows_of(files, "data/runs")] == [2]
