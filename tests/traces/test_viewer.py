"""The viewer, through the pages that show it: a trace's own, and a reviewer's workbench."""

import json
import re
from html import unescape

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

from compliance.models import AuditEvent, Role
from tasks.models import Arm
from tasks.services import runs
from tasks.services.claims import claim_seat
from tasks.services.grading import confirm_grade
from tests import factories
from tests.judging import judge
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind
from traces.services import import_file

SCRIPT = "<script>alert(1)</script> List<T> x; if (a <b) {}"


def call(number, kind=ToolKind.SHELL, **values):
    return Step(number, 1, StepKind.TOOL, tool=ToolCall(**{"name": "Bash", "kind": kind, "status": Status.OK} | values))


def numbers_in(html, attribute="step"):
    return [int(number) for number in re.findall(rf'data-{attribute}="(\d+)"', html)]


def text_of(html):
    return unescape(strip_tags(html))


@pytest.fixture
def browser(manager):
    return factories.browser_for(manager)


@pytest.fixture
def part(browser):
    return lambda trace, name, **query: browser.get(reverse("trace_part", args=[trace.pk]), {"part": name, **query})


@pytest.fixture
def long_trace(project):
    statuses = {number: Status.ERROR if number in (40, 290) else Status.OK for number in range(1, 301)}
    steps = [call(n, subject=f"make target{n}", output="done", status=status) for n, status in statuses.items()]
    return factories.make_trace(project, steps=steps)


def test_an_auditor_reads_a_trace_with_its_task_and_the_read_is_audited_once(project):
    task = factories.make_task(factories.make_round(project), title="Mend the sum")
    trace, auditor = task.runs.get().trace, factories.make_member(project, Role.AUDITOR)
    browser = factories.browser_for(auditor)

    page = browser.get(reverse("admin:traces_trace_change", args=[trace.pk]), follow=True).text
    browser.get(reverse("trace_part", args=[trace.pk]))

    assert numbers_in(page) == [1, 2, 3, 4, 5, 6]
    assert "Mend the sum" in page and "exit 1" in page and "<ins" in page and "<del" in page
    assert [event.actor for event in AuditEvent.objects.filter(action="trace.viewed")] == [auditor]


def test_pages_have_a_query_budget(project, browser, long_trace, django_assert_max_num_queries):
    for _ in range(20):
        factories.make_trace(project)
    for path in (reverse("admin:traces_trace_changelist"), reverse("trace", args=[long_trace.pk])):
        with django_assert_max_num_queries(16):
            assert str(long_trace) in browser.get(path).text


@pytest.mark.parametrize("backwards", [{}, {"backwards": 1}])
def test_filling_gaps_gives_every_step_once(part, long_trace, backwards):
    seen, asked = [], [{"step": 150}]
    while asked:
        html = part(long_trace, "steps", **asked.pop()).text
        seen += numbers_in(html)
        gaps = zip(numbers_in(html, "after"), numbers_in(html, "before"), strict=True)
        asked += [{"after": after, "before": before, **backwards} for after, before in gaps]

    assert 150 in seen[:3]
    assert sorted(seen) == list(range(1, 301))


def test_failures_and_text_are_found_beyond_the_first_screen(part, long_trace):
    assert part(long_trace, "next", only="failure", after=40).json() == {"step": 290}
    assert part(long_trace, "next", only="failure", before=40, backwards=1).json() == {"step": None}
    assert numbers_in(part(long_trace, "outline", only="failure").text, "go") == [40, 290]
    assert numbers_in(part(long_trace, "search", text="TARGET28").text, "go") == [28, *range(280, 290)]


@pytest.mark.parametrize(
    ("name", "query"),
    [("view", {}), ("steps", {"after": "-1"}), ("steps", {"step": "9" * 30}), ("body", {"step": 7})],
)
def test_an_address_that_names_nothing_is_not_found(project, part, name, query):
    assert part(factories.make_trace(project), name, **query).status_code == 404


def test_a_huge_line_is_folded_and_paged_and_its_end_can_be_found(project, browser, part):
    trace = factories.make_trace(project, steps=[call(1, subject="cat x", output="word " * 200_000 + "needle")])

    assert len(browser.get(reverse("trace", args=[trace.pk])).content) < 30_000
    first, found = part(trace, "body", step=1).text, part(trace, "body", step=1, text="needle").text
    assert len(first) < 150_000 and "needle" not in first and "needle" in found


def test_markup_stays_text_everywhere(project, browser, part):
    diff = f"--- a/{SCRIPT}\n+++ b/{SCRIPT}\n@@ -1 +1 @@\n-x\n+{SCRIPT}\n"
    steps = [
        Step(1, 1, StepKind.USER, SCRIPT, Origin.HUMAN),
        Step(2, 1, StepKind.AGENT, f"![x](https://x.test/a.png) [y](javascript:alert(1))\n```html\n{SCRIPT}\n```"),
        call(3, subject=SCRIPT, output=SCRIPT),
        call(4, ToolKind.EDIT, subject=SCRIPT, paths=[SCRIPT], diff=diff),
        call(5, ToolKind.OTHER, name=SCRIPT, arguments={SCRIPT: SCRIPT}),
    ]
    trace = factories.make_trace(project, steps=steps, models=[SCRIPT], harness=SCRIPT)
    bodies = [part(trace, "body", step=number).text for number in range(1, 6)]
    lists = [part(trace, name, text="alert").text for name in ("steps", "outline", "files", "search")]

    assert all(SCRIPT in text_of(body) for body in bodies)
    for html in [*bodies, *lists, browser.get(reverse("trace", args=[trace.pk])).text.partition("<main")[2]]:
        assert not re.search(r'<script|<img|<T>|href="javascript', html)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_odd_characters_are_stored_and_shown(project, manager, browser, part, tmp_path, encoding):
    odd = "a\0b \ud800 \x1b[31mred\x1b[0m 汉🙂\r\nnext \u202e"
    use = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": json.dumps({"command": odd})}}
    messages = [
        {"role": "user", "content": odd},
        {"role": "assistant", "tool_calls": [use]},
        {"role": "tool", "tool_call_id": "1", "content": odd},
    ]
    path = tmp_path / "trace"
    path.write_text(json.dumps({"model": odd, "messages": messages}, indent=1), encoding, newline="\r\n")

    [trace] = import_file(actor=manager, project=project, path=path)

    for blind in ("", "?blind"):
        page = text_of(browser.get(reverse("trace", args=[trace.pk]) + blind).text.partition("<aside")[0])
        assert not re.search("[\0\x1b\r\u202e]", page)
        assert blind or page.count("a\ufffdb \ufffd red 汉🙂\nnext <U+202E>") == 3
    assert numbers_in(part(trace, "search", text="red 汉").text, "go") == [1, 2]


def test_nothing_that_a_reviewer_can_fetch_names_the_arm_or_the_owner(project, manager):
    round = factories.make_round(project)
    Arm.objects.update(name="Quillon", codename="Teal Heron", model="zephyr-9", harness="Marlinspike")
    Arm.objects.update(endpoint="https://lab7.test/v1")
    owner = factories.make_expert(round, name="Ingrid Vasko")
    task = factories.propose(owner, round)
    names = ["Quillon", "Teal Heron", "zephyr-9", "Marlinspike", "Ingrid Vasko", "tern-xl", "Claude", "TodoWrite"]
    told = "Plain " + ", ".join(names) + ", Qui\x1b[1mllon, at https://lab7.test/v1/chat."
    diff = f"--- a/Quillon.py\n+++ b/Quillon.py\n@@ -1 +1 @@ {told}\n-x\n+{told}\n"
    steps = [
        Step(1, 0, StepKind.SYSTEM, "Unseen system prompt"),
        Step(2, 1, StepKind.USER, told, Origin.HUMAN),
        Step(3, 1, StepKind.REASONING, "Unseen thought"),
        Step(4, 1, StepKind.AGENT, told, model="tern-xl"),
        call(5, subject=told, output=f"{told}\n" * 60, call_id="toolu_01Unseen", status=Status.ERROR),
        call(6, ToolKind.EDIT, subject="Quillon.py", paths=["Quillon.py", "CLAUDE.md"], diff=diff),
        call(7, ToolKind.OTHER, name="TodoWrite", arguments={"todos": [told]}, output=told),
        Step(8, 1, StepKind.USER, "Unseen reminder", Origin.INJECTED),
        *(Step(9 + shift, 1, StepKind.AGENT, "x " * (70 + shift) + "Marlinspike") for shift in range(10)),
    ]
    ownership = task.assignments.get()
    runs.use_trace(ownership.runs.get(), factories.make_trace(project, steps=steps, models=["tern-xl"]), owner.user)
    ending = {"outcome": "completed", "diff": diff, "test_output": told, "note": told}
    runs.end_run(actor=owner.user, assignment_id=ownership.pk, position=1, **ending)
    confirm_grade(actor=manager, task_id=task.pk, difficulty=1)
    judge(ownership)
    reviewer = factories.make_expert(round).user
    review, browser = claim_seat(actor=reviewer), factories.browser_for(reviewer)

    def fetch(name, **query):
        return browser.get(reverse("workbench_trace", args=[review.pk, "A"]), {"part": name, **query})

    shown = [browser.get(reverse("workbench", args=[review.pk])), fetch("page", file=1), fetch("search", text="plain")]
    shown += [fetch(name) for name in ("steps", "outline", "diff", "page")]
    shown += [fetch("body", step=number) for number in (2, 4, 5, 7)]
    assert all("Plain" in response.text for response in shown)
    sent = "".join(response.text for response in [*shown, fetch("files"), fetch("body", step=6)])
    telltales = [*names, "Unseen", "Marl", "lab7", str(task.runs.get().trace_id)]
    assert [word for word in telltales if word.lower() in (sent + text_of(sent)).lower()] == []
    assert [fetch("body", step=number).status_code for number in (1, 3, 8)] == [404] * 3
    assert [word for word in telltales if numbers_in(fetch("search", text=word).text, "go")] == []
