import json
from pathlib import Path

import pytest
from django.urls import reverse
from django.utils import timezone

from core import outbox
from core.errors import RuleError
from core.models import Job
from harness.queue import QUEUE, sandbox_job, sandbox_problem
from harness.sandbox import Agent, Sandbox, run_agent
from harness.services.agents import agent_of, set_agent, store_agent_trace
from tests import factories

PROMPT = """-x "$(touch ran)" `touch ran` '; touch ran; ' {trace} {prompt} 修复\n"""
calls = []


@sandbox_job
def note(text):
    calls.append(text)


@pytest.mark.bubblewrap
def test_the_prompt_arrives_unchanged_by_each_way_and_never_runs(tmp_path):
    script = 'printf %s "$1" >argument; printf %s "${2#--task=}" >option; cp {prompt_file} file; cat >input'

    run = run_agent(Agent(f"sh -c '{script}' agent {{prompt}} --task={{prompt}}"), PROMPT, workspace=tmp_path)

    assert (run.result.ok, run.trace) == (True, None)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(
        ["argument", "option", "file", "input"], PROMPT
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sh -c 'agent {prompt}'", "stays data"),
        ("env A=1 /bin/bash -lc {prompt}", "stays data"),
        ("python -c 'print(\"{prompt}\")'", "stays data"),
        ("{prompt}", "begin with a program"),
        (" ", "begin with a program"),
        ("agent 'open", "No closing quotation"),
        ("agent > {trace}", "sh -c"),
    ],
)
def test_a_template_that_would_not_do_what_it_seems_is_refused(command, cause):
    with pytest.raises(RuleError, match=cause):
        Agent(command)


def test_a_prompt_too_long_for_an_argument_names_the_other_way(tmp_path):
    with pytest.raises(RuleError, match="prompt_file"):
        run_agent(Agent("echo {prompt}"), "长" * 50_000, workspace=tmp_path)


@pytest.mark.bubblewrap
@pytest.mark.parametrize("making", ["ln -s MARKER", "mkfifo", "mkdir"])
def test_a_trace_that_is_no_plain_file_is_not_read(tmp_path, making):
    (tmp_path / "marker").write_text("planted")
    (workspace := tmp_path / "workspace").mkdir()

    run = run_agent(Agent(making.replace("MARKER", str(tmp_path / "marker")) + " {trace}"), "", workspace=workspace)

    assert (run.result.ok, run.trace) == (True, None)


@pytest.mark.bubblewrap
def test_a_key_that_the_agent_prints_is_not_kept(tmp_path):
    agent = Agent("sh -c 'echo $KEY | tee {trace}'", variables={"KEY": "plain-looking-value"})

    run = run_agent(agent, "", workspace=tmp_path)

    assert run.result.stdout == run.trace == b"[KEY]\n"


def test_without_bubblewrap_nothing_runs_and_the_refusal_says_how_to_get_it(tmp_path, without_bubblewrap):
    with pytest.raises(RuleError, match="apt install bubblewrap"):
        Sandbox().run(["touch", "ran"], workspace=tmp_path)

    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["JURYBOX_SECRET_KEY", "jurybox_secret_key", "UNLISTED", "A=1"])
def test_a_manager_names_only_variables_that_the_operator_offers_and_never_our_own(project, manager, settings, name):
    settings.AGENT_VARIABLES = ["JURYBOX_SECRET_KEY", "jurybox_secret_key", "A=1"]

    with pytest.raises(RuleError) as refusal:
        set_agent(actor=manager, arm_id=factories.make_arm(project).pk, command="true", variables=[name])

    assert list(refusal.value.fields) == ["variables"]


def test_an_agent_gets_its_variables_only_while_the_operator_offers_them(project, manager, settings, monkeypatch):
    settings.AGENT_VARIABLES = ["ONE_KEY", "OTHER_KEY"]
    arm = factories.make_arm(project)
    form = {"arm": arm.pk, "command": "agent \\\r\n {prompt}", "variables": ["ONE_KEY"]}
    factories.browser_for(manager).post(reverse("admin:harness_armagent_add"), form)
    with pytest.raises(RuleError, match="ONE_KEY is not set"):
        agent_of(arm)
    for name in settings.AGENT_VARIABLES:
        monkeypatch.setenv(name, "value")

    assert agent_of(arm) == Agent("agent \\\n {prompt}", network=False, variables={"ONE_KEY": "value"})
    settings.AGENT_VARIABLES = []
    with pytest.raises(RuleError, match="has not listed ONE_KEY"):
        agent_of(arm)


def test_an_agents_trace_is_stored_and_opens_or_else_the_cause_is_given(project, manager):
    content = (Path(__file__).parents[2] / "examples/traces/atif.json").read_bytes()

    trace, problem = store_agent_trace(project, content)

    assert (factories.browser_for(manager).get(reverse("trace", args=[trace.pk])).status_code, problem) == (200, "")
    trace, problem = store_agent_trace(project, json.dumps({"no": "trace"}).encode())
    assert trace is None and problem


def test_a_sandbox_job_waits_for_bubblewrap_and_for_its_own_queue(db, monkeypatch, settings):
    calls.clear()
    outbox.enqueue(note, text="ran")
    monkeypatch.setattr("harness.queue.missing_sandbox", lambda: "Install it.")
    for _ in range(outbox.MAX_ATTEMPTS + 1):
        outbox.run_due_jobs(QUEUE)
        Job.objects.update(run_at=timezone.now())
    settings.EMBEDDED = False
    assert sandbox_problem() == "Install it."

    monkeypatch.setattr("harness.queue.missing_sandbox", lambda: None)
    outbox.run_due_jobs()
    assert calls == []
    outbox.run_due_jobs(QUEUE)
    assert (calls, sandbox_problem()) == (["ran"], None)
