import json
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

from core.errors import RuleError
from harness.workflows import workspaces
from tests.harness.workflows import folders
from tests.harness.workflows.folders import agent

pytestmark = pytest.mark.bubblewrap
TRACE = Path(__file__).parents[3] / "examples/traces/atif.json"


@pytest.fixture
def flow(tmp_path):
    return folders.write(tmp_path / "flow")


@pytest.fixture
def run(workflow_command, flow):
    return lambda command, *more, **options: workflow_command(
        "run", flow, "--agent", command, "--json", *more, **options
    )


def column(report, key):
    return [stage[key] for stage in report["stages"]]


def log(report, stage):
    return (Path(report["folder"]) / stage / "agent.log").read_text()


def test_the_score_and_the_saved_workspace_are_those_from_before_the_swap(run):
    report = run(agent(two="echo wrong > out/two"), "--mode", "recovery")

    assert (column(report, "score"), column(report, "recovered")) == ([100, 10, 100], [False, True, False])
    assert report["mean_reward"] == pytest.approx((120 + 24 + 300) / 6.6)
    with tarfile.open(f"{report['folder']}/2-two/workspace.tar.gz") as saved:
        assert saved.extractfile("out/two").read() == b"wrong\n"


def test_the_agent_gets_its_stage_and_prompt_and_keeps_its_home(run, tmp_path, monkeypatch):
    (tmp_path / "my agent.py").write_text(
        "import os, sys\n"
        "open(os.path.expanduser('~/seen'), 'a').write(os.environ['JURYBOX_STAGE'] + ' ')\n"
        "print(sys.argv[1:], sys.stdin.read(), os.environ['JURYBOX_OUTPUTS'], "
        "open(os.path.expanduser('~/seen')).read())"
    )
    monkeypatch.chdir(tmp_path)

    report = run("python 'my agent.py' {stage} {stage_number} {prompt}")

    assert log(report, "2-two") == "['two', '2', 'Add your name.'] Add your name. out/two one two"
    assert not list(Path(report["folder"]).rglob("home.*"))


def test_the_workflow_stays_hidden_even_when_the_command_names_it(run, flow, tmp_path, runs):
    (tmp_path / "notes").write_text("its own notes")
    named = f"{tmp_path} {flow} {flow}/reference/out/one {flow}/grader/grade.sh {runs} /workflow /inputs"

    printed = log(run(f"grep -rsh '' {named}"), "3-three")

    assert printed == "its own notes"


def test_a_swap_does_not_follow_a_link_that_the_agent_left(run, tmp_path):
    (outside := tmp_path / "outside").mkdir()

    report = run(agent(one=f"rm -r out; ln -s {outside} out; mkfifo pipe"))

    assert column(report, "passed") == [False, True, True]
    assert not list(outside.iterdir())


def test_time_runs_out_and_the_work_so_far_is_graded(workflow_command, tmp_path):
    files = folders.files()
    flow = folders.write(tmp_path, files | {"workflow.toml": files["workflow.toml"] + "budget.seconds = 3"})

    last = workflow_command("run", flow, "--agent", agent(three="sleep 60"), "--json")["stages"][2]

    assert (last["score"], last["over_budget"]) == (100, ["seconds"])


def test_spending_comes_from_the_trace(run, tmp_path):
    trace = json.loads(TRACE.read_text())
    trace["final_metrics"] = {"total_prompt_tokens": 1100, "total_completion_tokens": 100, "total_cost_usd": 0.25}
    (tmp_path / "trace.json").write_text(json.dumps(trace))
    command = agent(one='cp "$0" {trace}', two="echo nonsense > {trace}") + f" {tmp_path}/trace.json"

    first, second, _ = (report := run(command))["stages"]

    assert (first["tokens"], first["cost_usd"], first["over_budget"]) == (1200, 0.25, ["tokens"])
    assert 0 < first["commands"] <= first["tool_calls"]
    assert "could not be read" in second["warnings"][0]
    assert (second["tokens"], report["tokens"], report["efficiency_index"]) == (None, None, None)


def test_an_agent_cannot_void_its_run(run, monkeypatch):
    monkeypatch.setattr(workspaces, "MOST_SAVED_BYTES", 1000)

    report = run(agent(one="seq 1000 > large", two="rm -r out; exit 3"))

    assert report["status"] == "finished"
    assert column(report, "failure_type") == ["infrastructure", "infrastructure", None]


@pytest.mark.parametrize(("fault", "reason"), [("exit 4", "exited with 4"), ("echo 101; exit", "not '101'")])
def test_a_fault_in_a_grader_voids_the_run(workflow_command, tmp_path, fault, reason):
    grader = f"if [ -e surprise ]; then {fault}; fi; {folders.GRADER}"
    flow = folders.write(tmp_path, folders.files() | {"grader/grade.sh": grader})

    report = workflow_command("run", flow, "--agent", agent(two="touch surprise"), "--json", status=1)

    assert (report["status"], report["mean_reward"], column(report, "name")) == ("void", None, ["one"])
    assert reason in report["void_reason"]
    with pytest.raises(RuleError, match="no finished run"):
        workflow_command("report", report["folder"])


def test_a_workflow_whose_reference_fails_is_not_used(workflow_command, tmp_path):
    flow = folders.write(tmp_path, folders.files() | {"grader/grade.sh": '[ "$1" = two ] && echo 5 || echo 100'})

    checked = workflow_command("check", flow, "--json", status=1)

    assert checked["problems"] == ["The reference of two scores 5, under its pass mark of 60."]
    assert "Doing nothing passes one." in checked["warnings"]
    with pytest.raises(RuleError, match="cannot be used"):
        workflow_command("run", flow, "--agent", "true")


def test_a_killed_run_goes_on_from_its_last_finished_stage(flow, tmp_path):
    (signals := tmp_path / "signals").mkdir()
    (signals / "stall").touch()
    stall = 'if [ -e "$0/stall" ]; then echo half > out/two; sleep 60; fi'
    script = agent(one="echo wrong > out/one; date +%N", two=stall) + f" {signals}"
    runs = tmp_path / "runs"
    command = [
        sys.executable,
        "-m",
        "jurybox",
        "workflow",
        "run",
        flow,
        "--agent",
        script,
        "--runs-dir",
        runs,
        "--json",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        assert any(line.startswith("one: 10") for line in first.stderr)
        time.sleep(0.3)
        first.kill()
    assert first.returncode == -signal.SIGKILL
    (stamp,) = [path.read_text() for path in runs.glob("*/1-one/agent.log")]
    (signals / "stall").unlink()

    resumed, again = (json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(2))

    assert (resumed["resumed_stages"], column(resumed, "score")) == (1, [10, 100, 100])
    assert log(resumed, "1-one") == stamp
    assert again["resumed_stages"] == 0 and again["folder"] != resumed["folder"]


def test_the_report_covers_an_agent_in_both_modes(run, workflow_command):
    command = agent(one="echo wrong > out/one")
    places = [run(command, "--mode", mode, "--label", "hasty")["folder"] for mode in ("recovery", "cascade")]

    (report,) = workflow_command("report", *places, "--json")["reports"]

    assert (report["label"], report["recovery_gain"]["estimate"]) == ("hasty", pytest.approx(75))
    assert "Recovery gain     75.0" in workflow_command("report", *places)


def test_without_bubblewrap_it_says_how_to_get_it(run, without_bubblewrap):
    with pytest.raises(RuleError, match="apt install bubblewrap"):
        run("true")
