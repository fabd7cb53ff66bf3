import io
from datetime import date, timedelta

import openpyxl
import pytest
from django.core import serializers
from django.core.files.storage import storages
from django.core.management import CommandError, call_command
from django.http import Http404
from django.utils import timezone

from analytics.logs import intake
from analytics.logs.labels import correct_label
from analytics.logs.pseudonyms import pseudonymiser
from analytics.models import LogUpload, MinedTrace
from compliance.models import AuditEvent, Role
from core.errors import RuleError
from core.models import Job
from core.outbox import run_due_jobs
from tests.conversations import MORNING, as_bytes, talk, upload, zip_of
from tests.factories import make_member, make_project
from tests.queries import queries
from traces.models import Trace
from traces.services import load_trace

pytestmark = pytest.mark.usefixtures("arms")


def numbered(count, start=0):
    return {f"{number:04}.json": talk("praise", prompt=f"Fix bug {number}.") for number in range(start, start + count)}


def facts_by_prompt(project):
    rows = MinedTrace.objects.filter(project=project)
    return {load_trace(row.trace).opening_prompt: (row.arm.name, row.user) for row in rows}


def everything_stored():
    models = (MinedTrace, LogUpload, AuditEvent, Job, Trace)
    return serializers.serialize("json", [row for model in models for row in model.objects.all()])


def test_a_log_is_redacted_sorted_and_mined(project, classifier):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    trace = talk(f"Use {secret}", "complaint", prompt="修复 parser.py 里的 bug，测试一直失败")

    sent = upload(project, trace, arm="ash", user="Alice", repository=f"https://bot:{secret}@git.example.com/a")

    row = MinedTrace.objects.get()
    assert (sent.status, sent.added) == ("read", 1)
    assert (row.arm.name, row.category, row.language, row.confirmed_success) == ("Ash", "coding", "zh", 0)
    assert (row.bash_reliability, row.classifier_version) == (None, "scripted-1")
    assert secret not in repr(load_trace(row.trace)) + row.repository + repr(classifier.asked)
    assert not storages["inbox"].exists(sent.pk.hex)


def test_a_user_has_one_pseudonym_in_a_project_and_another_elsewhere(project, manager, settings):
    here = pseudonymiser(project.pk)("alice")
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "a new key", [settings.SECRET_KEY]

    assert pseudonymiser(project.pk)(" ALICE ") == here
    assert here not in (pseudonymiser(project.pk)("bob"), pseudonymiser(make_project(manager).pk)("alice"))


def test_no_user_id_is_stored_even_in_the_name_of_a_bad_file(project):
    files = {
        "Ash/alice/good.json": talk(),
        "Ash/alice/alice-notes.txt": "Not a trace.",
        "Wrong/bobby/good.json": talk("praise"),
        "Ash/x/carol_1.json": "{",
        "manifest.csv": "file,user\ncarol_1.json,carol\ndavid.json,david\n",
    }

    sent = upload(project, files, folders="arm/user", user="erika")

    assert (sent.added, sent.problem_count) == (1, 4)
    assert [name for name in ("alice", "bobby", "carol", "david", "erika") if name in everything_stored()] == []


@pytest.mark.parametrize(
    ("folders", "path", "user"),
    [
        ("arm", "export/beech/2026/a.json", ""),
        ("user", "export/alice/a.json", "alice"),
        ("arm/user", "Beech/alice/projects/shop/a.json", "alice"),
        ("user/arm", "export/alice/Beech/a.json", "alice"),
    ],
)
def test_folders_name_the_arm_and_the_user(project, folders, path, user):
    upload(project, {path: talk(prompt="A")}, folders=folders, arm="Beech" if folders == "user" else "Ash")

    assert facts_by_prompt(project) == {"A": ("Beech", pseudonymiser(project.pk)(user))}


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "manifest"),
    [
        ("manifest.csv", "\ufeffFile;Arm;User ID;Date;Difficulty\r\n.\\in\\a.json;beech;7;2.3.2026;4\r\n"),
        (
            "Manifest.xlsx",
            workbook([["文件", "模型", "用户", "日期", "难度"], ["a.json", "Beech", 7, date(2026, 3, 2), 4]]),
        ),
        ("manifest.jsonl", '{"file": "in/a.json", "arm": "Beech", "user": 7, "date": "2026-03-02", "difficulty": 4}'),
    ],
    ids=["csv", "xlsx", "jsonl"],
)
def test_a_manifest_wins_over_the_upload(project, name, manifest):
    files = {f"top/{name}": manifest, "top/in/a.json": talk(prompt="A"), "top/b.json": talk(prompt="B")}

    sent = upload(project, files, arm="Ash", user="team")

    pseudonym = pseudonymiser(project.pk)
    assert (sent.file_count, sent.problems) == (2, [])
    assert facts_by_prompt(project) == {"A": ("Beech", pseudonym("7")), "B": ("Ash", pseudonym("team"))}
    assert MinedTrace.objects.filter(date=date(2026, 3, 2), difficulty=4).count() == 1


def test_a_bad_file_or_row_spoils_only_itself(project, settings):
    settings.MAX_TRACE_STEPS = 5
    manifest = "file,arm,date\n0001.json,Cedar,\n0002.json,,soon\n0003.json,Ash,\n0003.json,Beech,\ngone.json,Ash,\n"
    bad = {"long.json": talk("a", "b", "c"), "empty.json": "", "cut.zip": zip_of(numbered(1)).read()[:90]}

    sent = upload(project, numbered(6) | bad | {"manifest.csv": manifest, "__MACOSX/._0000.json": "x"}, arm="Ash")

    assert (sent.status, sent.added) == ("read", 3)
    assert [(problem["file"], problem["message"][:46]) for problem in sent.problems] == [
        ("manifest", "Line 6 names no file of this upload."),
        ("0001.json", "Manifest: Line 2: The project has no arm calle"),
        ("0002.json", "Manifest: Line 3, column 'date': 'soon' is not"),
        ("0003.json", "Manifest: Line 5: An earlier line names the sa"),
        ("cut.zip", "The ZIP archive is damaged or incomplete. Crea"),
        ("empty.json", "The file is empty."),
        ("long.json", "The upload holds more than the limit of 5 step"),
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no log in this upload"),
        ({"manifest.csv": "name,who\na.json,x\n", "a.json": talk()}, "manifest cannot be read"),
        ({"a.json": " " * 20_000}, "unpacks to more"),
    ],
)
def test_an_upload_that_is_wrong_as_a_whole_adds_nothing(project, settings, files, cause):
    settings.MAX_UNPACKED_BYTES = 10_000

    sent = upload(project, files, arm="Ash")

    assert (sent.status, MinedTrace.objects.count()) == ("refused", 0)
    assert cause in sent.upload.error
    assert not storages["inbox"].exists(sent.pk.hex)


@pytest.mark.parametrize(
    "facts", [{"arm": "Cedar"}, {"date": date(2999, 1, 1)}, {"difficulty": 6}, {"stack": "x" * 101}, {"folders": "day"}]
)
def test_bad_facts_are_refused_before_anything_is_stored(project, facts):
    with pytest.raises(RuleError) as refusal:
        upload(project, talk(), **facts)

    assert (list(refusal.value.fields), LogUpload.objects.count()) == (list(facts), 0)


def test_without_an_arm_the_model_decides(project):
    sent = upload(project, {"a.json": talk(prompt="A", models=["BEECH-1"]), "b.json": talk(models=["other"])})

    assert facts_by_prompt(project) == {"A": ("Beech", "")}
    assert "no arm has its model" in sent.problems[0]["message"]


def test_the_date_is_the_traces_own_if_it_has_a_plausible_one(project):
    files = {"a.json": talk(began=MORNING), "b.json": talk(), "c.json": talk(began=MORNING.replace(year=1970))}

    upload(project, files, arm="Ash", date=date(2026, 1, 5))
    upload(project, talk(prompt="Undated"), arm="Ash")

    days = [MORNING.date(), date(2026, 1, 5), date(2026, 1, 5), timezone.now().date()]
    assert list(MinedTrace.objects.order_by("pk").values_list("date", flat=True)) == days


def test_a_duplicate_is_counted_and_not_labelled_again(project, classifier):
    upload(project, numbered(2), arm="Ash")

    again = upload(project, numbered(3) | {"copy.json": numbered(3)["0002.json"]}, arm="Beech")

    assert (again.added, again.duplicates, MinedTrace.objects.count(), Trace.objects.count()) == (1, 3, 3, 3)
    assert len(classifier.asked) == 3


def test_a_conversation_that_grew_replaces_its_copy_and_keeps_peoples_labels(project, manager):
    upload(project, talk("Hmm", began=MORNING), arm="Ash", user="alice")
    first = correct_label(actor=manager, mined_id=MinedTrace.objects.get().pk, step=3, label="complaint")

    longer = upload(project, talk("Hmm", "praise", began=MORNING), arm="Ash")
    shorter = upload(project, talk(began=MORNING), arm="Ash")
    other = upload(project, talk("Hmm", began=MORNING + timedelta(minutes=1)), arm="Ash")

    row = MinedTrace.objects.get(pk=first.pk)
    assert (longer.continued, shorter.duplicates, other.added, Trace.objects.count()) == (1, 1, 1, 2)
    assert (row.user, row.reaction_count, row.steering_effort) == (first.user, 2, 0.75)


def test_new_logs_read_no_old_one_and_queries_do_not_grow_with_a_batch(project):
    upload(project, numbered(2), arm="Ash")
    with queries() as few:
        upload(project, numbered(2, 10), arm="Ash")
    with queries() as many:
        upload(project, numbered(12, 20), arm="Ash")

    assert len(many) == len(few)
    assert [sql for sql in many if sql.startswith("SELECT") and ("stepbundle" in sql or "mineddetail" in sql)] == []


def test_a_job_that_crashed_carries_on_where_it_stopped(project, classifier, monkeypatch):
    monkeypatch.setattr(intake, "BATCH_FILES", 2)
    classifier.fails_after, classifier.failure = 2, OSError()
    sent = upload(project, numbered(5), arm="Ash")
    assert (sent.status, sent.files_read, sent.file_count) == ("waiting", 2, 5)

    classifier.fails_after = None
    Job.objects.update(run_at=timezone.now())
    run_due_jobs()

    sent = LogUpload.objects.get()
    assert (sent.status, sent.added, sent.duplicates, len(classifier.asked)) == ("read", 5, 0, 5)


def test_removed_logs_can_be_uploaded_again_under_another_arm(project):
    client = make_member(project, Role.CLIENT)
    kept, wrong = upload(project, talk(prompt="A"), arm="Ash"), upload(project, talk(prompt="B"), client, arm="Ash")
    with pytest.raises(RuleError, match="Only a manager"):
        intake.remove_logs(actor=client, upload_id=kept.pk)

    assert intake.remove_logs(actor=client, upload_id=wrong.pk) == 1
    upload(project, talk(prompt="B"), arm="Beech")

    assert (facts_by_prompt(project), Trace.objects.count()) == ({"A": ("Ash", ""), "B": ("Beech", "")}, 2)


def test_an_auditor_cannot_upload(project):
    with pytest.raises(Http404):
        upload(project, talk(), make_member(project, Role.AUDITOR), arm="Ash")


def test_the_command_reads_a_folder_of_any_size(project, manager, tmp_path, settings, capsys):
    settings.MAX_TRACE_BYTES = 2000
    (folder := tmp_path / "Beech" / "alice").mkdir(parents=True)
    for name, content in (numbered(5) | {"large.json": " " * 3000}).items():
        (folder / name).write_bytes(as_bytes(content))
    options = [tmp_path, "--project", project.pk, "--folders", "arm/user", "--uploader"]

    call_command("import_logs", *options, manager.email)

    printed = capsys.readouterr()
    assert "Added 5" in printed.out
    assert "Beech/…/large.json: The upload is larger" in printed.err
    with pytest.raises(CommandError, match="no such project"):
        call_command("import_logs", *options, "nobody@example.com")
