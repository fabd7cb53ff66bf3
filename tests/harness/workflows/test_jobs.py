import pytest
from django.core.files.storage import default_storage

from core.errors import RuleError
from core.models import Job
from core.outbox import run_due_jobs
from harness.models import RunStage, WorkflowRun
from harness.queue import QUEUE
from harness.services.agents import set_agent
from harness.services.workflows import managing, working
from tests import factories
from tests.harness.workflows import folders

pytestmark = pytest.mark.bubblewrap
TRACE = '[{\\"role\\": \\"user\\", \\"content\\": \\"Go\\"}, {\\"role\\": \\"assistant\\", \\"content\\": \\"Done\\"}]'
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def start(manager, project):
    def start(command, modes=("recovery",), files=None):
        workflow = managing.add_workflow(actor=manager, project_id=project.pk, archive=folders.zipped(files))
        arm = factories.make_arm(project)
        set_agent(actor=manager, arm_id=arm.pk, command=command)
        return managing.start_runs(actor=manager, workflow_id=workflow.pk, arm_ids=[arm.pk], modes=modes, attempts=1)

    return start


def ended(run):
    run_due_jobs(QUEUE)
    return WorkflowRun.objects.get(pk=run.pk)


def before_stage(monkeypatch, number, act):
    run_stage = working.run_stage

    def interrupted(*arguments, finished, **options):
        if len(finished) + 1 == number:
            monkeypatch.setattr(working, "run_stage", run_stage)
            act()
        return run_stage(*arguments, finished=finished, **options)

    monkeypatch.setattr(working, "run_stage", interrupted)


def test_workers_run_both_modes_and_keep_redacted_outputs_and_traces(start, django_capture_on_commit_callbacks):
    command = folders.agent(one=f'echo "{TRACE}" > {{trace}}', two=f"echo {TOKEN} | tee out/two")
    runs = start(command, modes=["recovery", "cascade"])
    run_due_jobs()
    assert not RunStage.objects.exists(), "the web process's own queue never takes them"

    with django_capture_on_commit_callbacks(execute=True):
        recovery, cascade = map(ended, runs)

    assert [[result.score for result in run.results] for run in (recovery, cascade)] == [[100, 10, 100], [100, 10, 10]]
    first, second, _ = cascade.stages.all()
    assert (cascade.status, first.trace.step_count, second.grader_log) == ("finished", 2, "two differs")
    assert second.agent_log and TOKEN not in second.agent_log + second.outputs[0]["text"]
    kept = default_storage.listdir(second.workspace.name.rpartition("/")[0])[1]
    assert second.workspace.name.rpartition("/")[2] in kept and not [name for name in kept if "home" in name]


def test_a_run_whose_worker_died_goes_on_from_its_last_stage(start, monkeypatch):
    def die():
        raise SystemExit

    (run,) = start(folders.agent(one="echo wrong > out/one"))
    before_stage(monkeypatch, 2, die)
    with pytest.raises(SystemExit):
        run_due_jobs(QUEUE)
    first = run.stages.get()
    Job.objects.update(run_at=run.created_at)  # its lease runs out

    assert [result.score for result in ended(run).results] == [10, 100, 100]
    assert run.stages.first() == first


def test_a_cancelled_run_keeps_no_further_stage(start, manager, monkeypatch):
    (run,) = start(folders.agent())
    before_stage(monkeypatch, 2, lambda: managing.cancel_run(actor=manager, run_id=run.pk))

    assert (ended(run).status, run.stages.count()) == ("cancelled", 1)


def test_a_fault_of_ours_voids_the_run(start, monkeypatch):
    (run,) = start(folders.agent())
    before_stage(monkeypatch, 3, lambda: 1 / 0)

    assert (ended(run).status, ended(run).void_reason) == ("void", "The runner failed with ZeroDivisionError.")


def test_nothing_runs_on_a_workflow_that_fails_its_check(start, manager):
    (run,) = start("true", files=folders.files() | {"grader/grade.sh": "echo 0"})

    assert (ended(run).status, ended(run).workflow.status) == ("void", "unusable")
    with pytest.raises(RuleError, match="failed its check"):
        managing.start_runs(actor=manager, workflow_id=run.workflow_id, arm_ids=[run.arm_id], modes=["cascade"])
    assert managing.check_again(actor=manager, workflow_id=run.workflow_id).status == "checking"
