import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import Http404
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from compliance.models import AuditEvent
from core.errors import RuleError
from tasks.checklist import QUESTIONS, suggest_difficulty
from tasks.freshness import SIMILAR, fingerprint, similarity
from tasks.models import Task
from tasks.services import grading, proposals, rounds, snapshots
from tasks.services.claims import claim_seat
from tests import factories
from tests.factories import EASY, browser_for, make_expert, propose
from tests.judging import end_runs, judge

HARD = dict.fromkeys(QUESTIONS, 2)
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
ENGLISH = "The order list stops one page early when there are 101 orders at 25 a page. Fix it, and add a test for it."
CHINESE = "订单列表在有一百零一条订单、每页二十五条时会少显示最后一页，请修复这个问题并补充相应的单元测试。"


def description(**values):
    return {"code_source": "Mine", "rights": "evaluation", "stack": factories.stack(), "checklist": EASY} | values


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return SimpleUploadedFile("snapshot.zip", content.getvalue())


@given(st.fixed_dictionaries(dict.fromkeys(QUESTIONS, st.integers(0, 2))), st.sampled_from(sorted(QUESTIONS)))
def test_a_harder_answer_never_suggests_an_easier_task(answers, question):
    assert 1 <= suggest_difficulty(answers) <= suggest_difficulty(answers | {question: 2}) <= 5


def test_an_active_expert_starts_at_once_and_reviews_wait_for_the_grade(manager, round, expert, colleague):
    task = propose(expert, round)
    judge(task.assignments.get())
    assert claim_seat(actor=colleague.user) is None

    grading.confirm_grade(actor=manager, task_id=task.pk, difficulty=3)

    review = claim_seat(actor=colleague.user)
    assert (review.task, review.role, review.task.difficulty) == (task, "reviewer", 3)


def test_an_expert_on_probation_waits_for_the_grade(manager, round):
    task = propose(make_expert(round, status="probation"), round)
    assert not task.assignments.exists()

    grading.confirm_grade(actor=manager, task_id=task.pk)

    assert task.assignments.get().expert == task.author


def test_nobody_proposes_above_their_tier(round, expert):
    with pytest.raises(RuleError, match="below tier 5"):
        propose(expert, round, checklist=HARD)
    assert not Task.objects.exists()


@pytest.mark.parametrize("missing", ["code_source", "rights", "prompt"])
def test_a_proposal_needs_its_rights_and_a_prompt(missing, round, expert):
    with pytest.raises(RuleError) as refusal:
        propose(expert, round, **{missing: " "})
    assert list(refusal.value.fields) == [missing]


def test_nobody_grades_their_own_task(manager, round, expert):
    task = propose(expert, round)
    with pytest.raises(Http404):
        grading.confirm_grade(actor=expert.user, task_id=task.pk)

    # As if the author had since left the pool and become a manager of the project.
    Task.objects.update(author=type(expert).objects.create(user=manager))
    with pytest.raises(RuleError, match="Nobody grades their own"):
        grading.confirm_grade(actor=manager, task_id=task.pk)


def test_a_task_that_was_sent_back_can_be_revised_but_a_run_freezes_its_prompt(manager, round, expert):
    task = propose(expert, round, prompt="First words.")
    grading.send_back(actor=manager, task_id=task.pk, reason="Say what done means.")

    revised = proposals.revise_task(actor=expert.user, task_id=task.pk, **description(prompt="Better words."))
    assert (revised.grade, revised.prompt) == (Task.Grade.PENDING, "Better words.")

    end_runs(task.assignments.get())
    with pytest.raises(RuleError, match="frozen"):
        proposals.revise_task(actor=expert.user, task_id=task.pk, **description(prompt="Yet other words."))


def test_a_rejected_task_returns_its_seat_and_tells_its_author_why(manager, round, expert):
    task = propose(expert, round)

    grading.reject_task(actor=manager, task_id=task.pk, reason="It is <b>not</b> real work.")

    assert task.assignments.get().status == "returned"
    page = browser_for(expert.user).get(reverse("own_task", args=[task.pk])).text
    assert "It is &lt;b&gt;not&lt;/b&gt; real work." in page


def test_an_author_can_withdraw_until_the_release(manager, round, expert, colleague):
    withdrawn, released = propose(expert, round), propose(expert, round)
    judge(withdrawn.assignments.get())
    grading.confirm_grade(actor=manager, task_id=withdrawn.pk)
    review = claim_seat(actor=colleague.user)

    proposals.withdraw_task(actor=expert.user, task_id=withdrawn.pk, reason="My employer objects.")

    assert list(Task.objects.live_work()) == [released]
    assert browser_for(colleague.user).get(reverse("workbench", args=[review.pk])).status_code == 404
    rounds.mark_released(round)
    with pytest.raises(RuleError, match="has been released"):
        proposals.withdraw_task(actor=expert.user, task_id=released.pk, reason="Too late.")


@pytest.mark.parametrize(
    ("prompt", "reworded", "other"),
    [
        (ENGLISH, ENGLISH.upper().replace("101", "51"), "The order list is slow with many orders. Add an index."),
        (CHINESE, CHINESE.replace("一百零一", "五十一"), "订单列表在订单很多时加载得很慢，请添加合适的索引。"),
    ],
    ids=["English", "Chinese"],
)
def test_a_rewording_is_near_and_another_task_is_not(prompt, reworded, other):
    assert similarity(fingerprint(prompt), fingerprint(reworded)) >= SIMILAR
    assert similarity(fingerprint(prompt), fingerprint(other)) < SIMILAR


@pytest.mark.parametrize("prompt", ["Fix_the 2nd TEST,\x1fthen (re)run it!", "word", "".join(map(chr, range(128)))])
def test_ascii_and_other_text_are_split_into_the_same_words(prompt):
    assert fingerprint(prompt) == fingerprint(f"{prompt} \N{EM DASH}")


def test_a_near_duplicate_is_named_only_to_someone_who_may_see_it(project, round, expert, colleague):
    first = propose(expert, round, prompt=ENGLISH, title="Private title")

    with pytest.raises(RuleError, match="Private title"):
        propose(expert, round, prompt=ENGLISH + " Thanks.")
    with pytest.raises(RuleError, match="close to an earlier task in this project") as refusal:
        propose(colleague, round, prompt=ENGLISH + " Thanks.")

    assert "Private title" not in refusal.value.message
    again = propose(colleague, round, prompt=ENGLISH + " Thanks.", is_fresh=True)
    assert again.similar_to == first
    assert "Private title" not in browser_for(colleague.user).get(reverse("own_task", args=[again.pk])).text


def test_another_project_is_not_searched_for_duplicates(round, expert):
    elsewhere = factories.make_round(factories.make_project(factories.make_manager()))
    factories.make_task(elsewhere, prompt=ENGLISH)

    assert propose(expert, round, prompt=ENGLISH).similar_to is None


def test_the_form_stores_a_task_and_its_snapshot_without_secrets(round, expert):
    browser = browser_for(expert.user)
    files = {"app.py": f'TOKEN = "{TOKEN}"\n', ".git/config": "history", "keys.p12": "binary"}
    form = {"prompt": f"Use {TOKEN} to fix it.", "hidden_constraints": "Keep the API.", "category": "bug_fix"}
    form |= {"stack": factories.stack().pk, "code_source": "Mine", "rights": "training", "snapshot": zipped(files)}

    response = browser.post(reverse("propose", args=[round.pk]), form | EASY)

    task = Task.objects.get()
    assignment = task.assignments.get()
    assert response.url == reverse("assignment", args=[assignment.pk])
    assert task.is_adversarial and TOKEN not in task.prompt + task.title
    download = browser.get(reverse("snapshot", args=[assignment.pk]))
    with zipfile.ZipFile(io.BytesIO(download.getvalue())) as stored:
        assert stored.namelist() == ["app.py"]
        assert stored.read("app.py").startswith(b"TOKEN = ") and TOKEN.encode() not in stored.read("app.py")
    assert AuditEvent.objects.filter(action="task.snapshot_downloaded", actor=expert.user).count() == 1


def test_an_incomplete_form_keeps_what_was_typed(round, expert):
    page = browser_for(expert.user).post(reverse("propose", args=[round.pk]), {"prompt": "A long prompt to keep."})

    assert "A long prompt to keep." in page.text and "This field is required." in page.text
    assert not Task.objects.exists()


@pytest.mark.parametrize(
    ("upload", "message"),
    [
        (io.BytesIO(b"no archive"), "not a ZIP"),
        (zipped({"../up.py": ""}), "leads out"),
        (zipped({"a": "x" * 11}), "at most"),
    ],
)
def test_a_bad_snapshot_is_refused(upload, message, settings):
    settings.MAX_SNAPSHOT_BYTES = 10
    with pytest.raises(RuleError, match=message):
        snapshots.redacted_snapshot(upload)
