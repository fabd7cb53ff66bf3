import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from django.core.files.storage import storages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from core.outbox import run_due_jobs
from tasks.importing.checking import check_table
from tasks.importing.storing import store_tasks
from tasks.models import Task, TaskImport
from tasks.services.claims import claim_seat
from tests import factories
from tests.queries import queries
from traces.models import Trace

EXAMPLES = Path(__file__).parents[2] / "examples"
HEADER = "id,prompt,stack,difficulty\n"
UNTIDY = "Our tasks\r\n\r\nID;Task;Language;Level\r\nT1;修复分页。;python;1\r\n;;;\r\nT2;Add, then test.;GO;3\r\n"
ROWS = [["T1", "修复分页。", "Python", 1], ["T2", "Add, then test.", "Go", 3]]


def run_import(round, table, archive=None, **defaults):
    actor = factories.manager_of(round.project)
    content = table.encode() if isinstance(table, str) else table
    with check_table(actor, round, io.BytesIO(content), archive, **defaults) as checked:
        if not checked.report.errors:
            store_tasks(actor=actor, round_id=round.pk, checked=checked)
        return checked.report


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def example_traces():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for path in (EXAMPLES / "traces").iterdir():
            archive.write(path, f"my runs/{path.name}")
    return content


@pytest.mark.parametrize(
    "table",
    [
        HEADER + 'T1,修复分页。,Python,1\nT2,"Add, then test.",Go,3\n',
        UNTIDY.encode("utf-16"),
        workbook([["Our tasks"], [], HEADER.strip().split(","), *ROWS]),
        "\n".join(json.dumps(dict(zip(HEADER.strip().split(","), row, strict=True))) for row in ROWS),
    ],
    ids=["CSV", "untidy CSV", "Excel", "JSON Lines"],
)
def test_each_kind_of_table_gives_the_same_tasks(table, round, expert):
    assert not run_import(round, table).errors

    assert [
        list(row) for row in round.tasks.order_by("pk").values_list("key", "prompt", "stack__name", "difficulty")
    ] == ROWS
    assert claim_seat(actor=expert.user).role == "owner"


def test_one_bad_row_stores_nothing_and_each_is_named(round):
    rows = "A,Fine.,Python,1\nB,,Python,1\nC,Fix.,Cobol,1\nD,Fix.,Python,9\nA,Other.,Python,1\nE,Fix.,,1\n"

    errors = run_import(round, HEADER + rows).errors

    assert not Task.objects.exists()
    causes = ["prompt", "Cobol", "9 is not from 1 to 5", "line 2 also has the id", "no stack was chosen"]
    assert len(errors) == len(causes)
    for line, (error, cause) in enumerate(zip(errors, causes, strict=True), 3):
        assert f"Line {line}" in error and cause in error


@pytest.mark.parametrize("table", [HEADER + "A,Fix it.,Python,1\n", "prompt,stack,difficulty\nFix it.,Python,1\n"])
def test_repeating_an_import_adds_nothing(table, round):
    reports = [run_import(round, table) for _ in range(2)]

    assert [(report.new, report.known) for report in reports] == [(1, 0), (0, 1)]
    assert Task.objects.count() == 1


def test_a_known_id_with_another_prompt_is_refused(round):
    run_import(round, HEADER + "A,Fix the parser.,Python,1\n")

    assert "with another prompt" in run_import(round, HEADER + "A,Write the docs.,Python,1\n").errors[0]


def test_tasks_with_their_traces_need_reviewers_only(project):
    round = factories.make_round(project, "gsb")
    first, second = (pin.arm for pin in round.pinned_arms.all())
    table = f"prompt,{first.name} trace,{second.codename}\nFix it.,claude-code.jsonl,CODEX.jsonl\n"

    assert not run_import(round, table, example_traces(), stack=factories.stack(), difficulty=2).errors

    task = Task.objects.get()
    assert {run.arm: run.trace.format for run in task.runs.all()} == {first: "claude_code", second: "codex"}
    assert list(task.seats.values_list("role", flat=True)) == ["reviewer", "reviewer"]


@pytest.mark.parametrize(
    ("cells", "cause"), [("atif.json,missing.json", "no file called"), ("atif.json,", "one trace for each arm")]
)
def test_a_missing_trace_stores_neither_tasks_nor_traces(cells, cause, project):
    round = factories.make_round(project, "gsb")
    columns = ",".join(pin.arm.name for pin in round.pinned_arms.all())
    table = f"prompt,{columns}\nFine.,atif.json,codex.jsonl\nFix it.,{cells}\n"

    (error,) = run_import(round, table, example_traces(), stack=factories.stack(), difficulty=2).errors

    assert "Line 3" in error and cause in error
    assert not Task.objects.exists() and not Trace.objects.exists()


def test_a_table_past_the_limit_is_refused(round, settings):
    settings.MAX_TABLE_ROWS = 2

    (error,) = run_import(round, HEADER + "".join(f"{n},Fix {n}.,Python,1\n" for n in range(3))).errors

    assert "2" in error and not Task.objects.exists()


def test_queries_do_not_grow_with_the_rows(project):
    counts = []
    for size in (2, 20):
        round = factories.make_round(project)
        with queries() as found:
            run_import(round, HEADER + "".join(f"{n},Fix {n}.,Python,1\n" for n in range(size)))
        counts.append(len(found))
    assert counts[0] == counts[1]


def test_the_admin_previews_before_it_imports_and_empties_the_inbox(manager, round):
    browser = factories.browser_for(manager)
    table = SimpleUploadedFile("tasks.csv", (HEADER + "A,Fix <b>it</b>.,Python,1\n").encode())

    page = browser.post(reverse("import_tasks", args=[round.pk]), {"table": table}).url
    run_due_jobs()
    assert "Fix &lt;b&gt;it&lt;/b&gt;." in browser.get(page).text
    assert not Task.objects.exists()

    for _ in range(2):
        browser.post(page)
        run_due_jobs()
    done = TaskImport.objects.get()
    assert (done.status, Task.objects.count()) == ("done", 1)
    assert not storages["inbox"].exists(f"{done.pk.hex}.table")


def test_the_command_imports_the_example(manager, round, capsys):
    arguments = [str(EXAMPLES / "tasks.csv"), "--round", round.pk, "--manager"]

    call_command("import_tasks", *arguments, manager.email)

    assert capsys.readouterr().out.startswith(f"Added {Task.objects.count()}.") and Task.objects.count() > 1
    with pytest.raises(CommandError, match="no such round"):
        call_command("import_tasks", *arguments, factories.make_manager().email)
