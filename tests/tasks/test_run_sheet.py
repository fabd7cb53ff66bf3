import json
import os
import subprocess
import zipfile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import storages
from django.urls import reverse

from compliance.models import AuditEvent
from core.errors import RuleError
from core.outbox import run_due_jobs
from tasks.models import Run
from tasks.run_sheet import run_entries
from tasks.services import arms, run_uploads, runs
from tasks.services.claims import claim_seat
from tests import factories
from tests.judging import judge
from traces.models import Upload
from traces.services import load_trace

PROMPT = "Fix the sum in calc.py, and keep all of the existing tests green."
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
DIFF = "diff --git a/é.py b/é.py\n--- a/é.py\n+++ b/é.py\n@@ -1 +1 @@\n-old\n+new\n"


def conversation(prompt=PROMPT, answer="Done.", **more):
    messages = [{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}]
    return json.dumps({"messages": messages} | more)


def as_file(content):
    return ContentFile(content.encode() if isinstance(content, str) else content, "file")


class Owner:
    """An expert on the run sheet of their own task."""

    def __init__(self, round, **task):
        self.expert = factories.make_expert(round)
        self.task = factories.propose(self.expert, round, **{"prompt": PROMPT, "is_fresh": True} | task)
        self.assignment = self.task.assignments.get()
        self.browser = factories.browser_for(self.expert.user)
        self.ids = {"actor": self.expert.user, "assignment_id": self.assignment.pk}

    def post(self, name, position=1, **data):
        return self.browser.post(reverse(name, args=[self.assignment.pk, position]), data, follow=True).text

    def upload(self, content, position=1):
        self.post("upload_trace", position, trace=as_file(content))
        run_due_jobs()
        return self.sheet()

    def sheet(self):
        return self.browser.get(reverse("assignment", args=[self.assignment.pk])).text

    def run(self, position=1):
        return self.assignment.runs.get(position=position, is_retried=False)

    def answer(self, position=1):
        return load_trace(self.run(position).trace).steps[-1].text


@pytest.fixture
def round(project):
    return factories.make_round(project, "gsb")


@pytest.fixture
def owner(round):
    return Owner(round)


def test_a_reviewer_goes_straight_to_the_workbench(round):
    factories.make_task(round)
    user = factories.make_expert(round).user
    review, browser = claim_seat(actor=user), factories.browser_for(user)

    assert browser.get(reverse("assignment", args=[review.pk])).url == reverse("workbench", args=[review.pk])
    assert browser.get(reverse("run_preview", args=[review.pk, 1])).status_code == 404
    assert factories.api_for(user).get(reverse("api_own_runs", args=[review.pk])).status_code == 404


def test_an_arms_key_shows_only_when_asked_for_and_that_is_audited(owner, manager):
    first, second = owner.run(1).arm, owner.run(2).arm
    arms.update_arm(actor=manager, arm_id=first.pk, key="key-of-the-arm")
    sheet = owner.sheet()
    assert sheet.index(first.codename) < sheet.index(second.codename)
    assert "key-of-the-arm" not in sheet and not AuditEvent.objects.filter(action="arm.revealed")

    shown = owner.browser.post(reverse("reveal_arms", args=[owner.assignment.pk])).text

    assert shown.count("key-of-the-arm") == 1
    assert first.name not in shown and first.model not in shown
    assert AuditEvent.objects.filter(action="arm.revealed", actor=owner.expert.user).count() == 2


def test_the_arms_own_key_is_removed_whatever_its_shape(owner, manager):
    arms.update_arm(actor=manager, arm_id=owner.run().arm_id, key="quietharbourlantern")

    owner.upload(conversation(answer="I saw quietharbourlantern there."))
    owner.post("end_run", outcome="completed", test_output=as_file("sent quietharbourlantern"))

    assert (owner.answer(), owner.run().test_output) == ("I saw [REDACTED:marked] there.", "sent [REDACTED:marked]")


@pytest.mark.parametrize("from_snapshot", [False, True])
def test_the_commands_give_a_clean_start_and_a_diff_with_commits_and_new_files(round, tmp_path, from_snapshot):
    owner = Owner(round, revision="v1;$(x)", test_command="echo 'it ran' && false")
    home = tmp_path / "clone"
    home.mkdir()
    if from_snapshot:
        owner.assignment.task.snapshot, owner.assignment.task.author = "snapshot.zip", None
        with zipfile.ZipFile(home / "snapshot.zip", "w") as snapshot:
            snapshot.writestr("a.txt", "start\n")
    entry = run_entries(owner.assignment)[0]
    history = (
        "git init -q && echo start > a.txt && git add . && git commit -qm 1 && git tag 'v1;$(x)' && echo dirty > a.txt"
    )
    agent = "echo committed >> a.txt && git commit -qam 2 && echo fresh > new.txt"
    script = [":" if from_snapshot else history, entry.worktree_command, agent, entry.diff_command, entry.test_command]
    person = {f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}

    subprocess.run(["sh", "-c", " && ".join(script)], cwd=home, env={"PATH": os.environ["PATH"], **person})

    diff = (home / f"{entry.folder}.diff").read_text().splitlines()
    assert [line for line in diff if line[0] in "+-" and line[1] not in "+-"] == ["+committed", "+fresh"]
    assert (home / f"{entry.folder}.txt").read_text() == "it ran\n"


def test_the_sheet_shows_what_was_read_and_removed_but_no_other_model(owner, manager):
    sheet = owner.upload(conversation(answer=f"I used {TOKEN}.", model="some-other-model"))

    assert "OpenAI chat messages: 2 steps, 1 turn" in sheet and "Key or token" in sheet
    assert TOKEN not in sheet and "some-other-model" not in sheet and "notice warn" not in sheet
    described = factories.api_for(owner.expert.user).get(reverse("api_own_runs", args=[owner.assignment.pk]))
    assert "model" not in described.text
    for_manager = factories.browser_for(manager).get(reverse("admin:tasks_task_change", args=[owner.task.pk]))
    assert "Names some-other-model" in for_manager.text


@pytest.mark.parametrize(
    ("opening", "warning"),
    [
        ("<task>" + PROMPT.replace(", ", ",\n") + "</task>", None),
        (PROMPT.replace("green", "passing"), "differs a little"),
        ("Write a poem about the sea.", "is not the task's"),
    ],
)
def test_another_opening_prompt_is_a_warning(owner, opening, warning):
    owner.upload(conversation(opening))

    warnings = run_entries(owner.assignment)[0].warnings
    assert [warning in text for text in warnings] == ([True] if warning else [])


def test_a_repeated_trace_is_a_warning_however_it_was_saved(owner, round):
    owner.upload(conversation())
    assert "same trace" not in owner.upload(conversation())

    assert f"same trace for a run of {owner.run(1).arm.codename}" in owner.upload(conversation().encode("utf-16"), 2)
    assert "uploaded before, for another task" in Owner(round).upload(conversation())
    elsewhere = factories.make_round(factories.make_project(factories.make_manager()))
    assert "same trace" not in Owner(elsewhere).upload(conversation())


def test_a_wrong_upload_is_replaced_and_an_unreadable_one_replaces_nothing(owner):
    owner.upload(conversation(answer="Wrong"))
    owner.upload(conversation(answer="Right"))

    assert "The earlier trace stays in use." in owner.upload("Not a trace")
    assert "The file is empty" in owner.post("upload_trace", trace=as_file(""))
    assert owner.answer() == "Right"


def test_the_later_of_two_waiting_uploads_wins_and_judging_waits_for_it(owner):
    owner.upload(conversation(answer="Old"))
    owner.post("end_run", outcome="completed")
    for answer in ("First", "Second"):
        owner.post("upload_trace", trace=as_file(conversation(answer=answer)))
    assert "still being read" in runs.not_ready(owner.assignment, [owner.run()])

    run_due_jobs()

    assert owner.answer() == "Second"
    assert runs.not_ready(owner.assignment, [owner.run()]) is None


def test_of_several_conversations_the_last_with_the_prompt_is_taken_until_the_owner_chooses(owner):
    parts = [conversation(answer="Early"), conversation(answer="Late"), conversation("Something else", "Other")]
    assert "3. Something else" in owner.upload("\n".join(parts))
    assert owner.answer() == "Late"

    owner.post("choose_trace", number="1")
    run_uploads.attach_upload(owner.run().upload_id)

    assert owner.answer() == "Early"
    assert "no such conversation" in owner.post("choose_trace", number="4")


@pytest.mark.parametrize(
    "saved",
    [
        DIFF.encode(),
        DIFF.encode("utf-8-sig"),
        DIFF.replace("\n", "\r\n").encode("utf-16"),
        "".join(f"\x1b[1m{line}\x1b[m\n" for line in DIFF.splitlines()).encode(),
    ],
    ids=["plain", "BOM", "PowerShell", "colours"],
)
def test_a_diff_is_the_same_however_it_was_saved(owner, saved):
    tests = as_file(b"ok, \0\xff " + TOKEN.encode() + b" \0")
    sheet = owner.post("end_run", outcome="abandoned", note="No log.", diff=as_file(saved), test_output=tests)

    assert (owner.run().diff, owner.run().test_output) == (DIFF, "ok, \ufffd\ufffd [REDACTED:token] \ufffd")
    assert "with 1 value removed" in sheet


def test_a_refused_ending_keeps_the_note_and_stores_nothing(owner, settings):
    assert "say why there is none" in owner.post("end_run", outcome="agent_failed")
    sheet = owner.post("end_run", outcome="agent_failed", note="It crashed.", diff=as_file(conversation()))
    assert "not a diff" in sheet and "It crashed." in sheet
    settings.MAX_ATTACHMENT_BYTES = 10
    assert "over the limit" in owner.post("end_run", outcome="completed", note="x", diff=as_file(DIFF))

    assert owner.run().outcome == ""


def test_only_an_infrastructure_failure_is_retried_and_every_attempt_stays(owner):
    owner.post("end_run", 2, outcome="agent_failed", note="It looped.")
    assert "Only an infrastructure failure" in owner.post("retry_run", 2)
    assert "cannot become" in owner.post("end_run", 2, outcome="infrastructure_failed", note="Or so I say.")
    owner.upload(conversation(answer="Half way"))
    owner.post("end_run", outcome="infrastructure_failed", note="The key had expired.")

    assert "is kept: The key had expired." in owner.post("retry_run")
    owner.post("retry_run")

    attempts = owner.assignment.runs.filter(position=1).order_by("attempt")
    assert [(run.outcome, bool(run.trace)) for run in attempts] == [("infrastructure_failed", True), ("", False)]


def test_marked_text_leaves_every_run_and_the_owners_own_task(round):
    owner = Owner(round, prompt="Fix the export for Osprey Ltd.")
    for position in (1, 2):
        owner.upload(conversation("Fix the export for Osprey Ltd.", f"Osprey is run {position}."), position)
    owner.post("end_run", outcome="completed", note="Osprey", diff=as_file(DIFF + "+Osprey\n"))
    assert "No run holds this text" in owner.post("run_preview", text="osprey ltd")
    assert "Mark from 3" in owner.post("run_preview", text="e")

    assert "Removed it from 8 places." in owner.post("run_preview", text="Osprey")

    owner.task.refresh_from_db()
    stored = [load_trace(owner.run(position).trace) for position in (1, 2)]
    assert "Osprey" not in str([stored, vars(owner.task), vars(owner.run()), list(AuditEvent.objects.values())])


def test_nothing_changes_once_the_runs_are_judged(owner):
    judge(owner.assignment)
    before = list(Run.objects.order_by("pk").values())

    assert "has been judged" in owner.post("end_run", outcome="abandoned")
    with pytest.raises(RuleError, match="has been judged"):
        run_uploads.report_run(**owner.ids, position=1, trace=as_file(conversation()))
    with pytest.raises(RuleError, match="has been judged"):
        run_uploads.remove_text(**owner.ids, text="calc.py")

    assert list(Run.objects.order_by("pk").values()) == before
    assert "See your judgment" in owner.sheet() and "Drop the trace" not in owner.sheet()


def test_one_call_of_the_api_sends_a_whole_run_or_none_of_it(owner):
    api, path = factories.api_for(owner.expert.user), reverse("api_own_run", args=[owner.assignment.pk, 2])
    assert path in owner.sheet()
    inbox = storages["inbox"]
    waiting = inbox.listdir("")[1] if inbox.exists("") else []

    refused = api.post(path, {"trace": as_file(conversation()), "diff": as_file(DIFF)})
    assert (refused.status_code, list(refused.json()["error"]["fields"])) == (400, ["outcome"])
    assert not Upload.objects.exists() and sorted(inbox.listdir("")[1]) == sorted(waiting)

    sent = api.post(path, {"trace": as_file(conversation()), "diff": as_file(DIFF), "outcome": "completed"})
    assert (sent.status_code, sent.json()["trace"]) == (202, None)
    run_due_jobs()
    assert api.post(path, {"note": "Slow."}, content_type="application/json").status_code == 200

    run = api.get(path).json()
    assert (run["outcome"], run["note"], run["trace"]["steps"], owner.run(2).diff) == ("completed", "Slow.", 2, DIFF)


def test_the_sheet_has_a_query_budget(owner, django_assert_max_num_queries):
    for position in (1, 2):
        owner.upload(conversation(answer=str(position)), position)
    with django_assert_max_num_queries(18):
        owner.sheet()
