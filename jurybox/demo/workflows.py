"""Two simulated agents on the compiler workflow. Their runs are only queued here, and start once the demo serves."""

import shutil
from pathlib import Path

from django.conf import settings

from harness.services.agents import set_agent
from harness.services.workflows import managing
from harness.workflows.definition import EXAMPLE
from jurybox.data_folder import DEMO_TOOLS
from jurybox.demo.world import SIMULATED, Demo
from tasks.services.arms import create_arm

PROGRAM = "simulated-compiler-agent"
RISKS = {"Scripted Steady (simulated)": 0.2, "Scripted Hasty (simulated)": 0.5}
ATTEMPTS = 4


def install_agent(tools: Path) -> None:
    """The references are hidden from agents, so this one brings a copy."""
    shutil.copytree(EXAMPLE / "reference" / "compiler", tools / "solution", dirs_exist_ok=True)
    (tools / "bin").mkdir(exist_ok=True)
    Path(shutil.copyfile(Path(__file__).with_name("compiler_agent.py"), tools / "bin" / PROGRAM)).chmod(0o755)


def queue_runs(demo: Demo) -> None:
    install_agent(settings.DATA_DIR / DEMO_TOOLS)
    actor, project_id = demo.manager, demo.project.pk
    workflow = managing.add_workflow(actor=actor, project_id=project_id)
    managing.share_workflow(actor=actor, workflow_id=workflow.pk, is_shared=True)
    models = {name: f"simulated-{name.split()[1].lower()}" for name in RISKS}
    arms = [create_arm(actor=actor, project_id=project_id, name=n, model=models[n], settings=SIMULATED) for n in RISKS]
    for seed in range(ATTEMPTS):
        for arm in arms:
            command = f"{PROGRAM} --model {arm.model} --risk {RISKS[arm.name]} --seed {seed}"
            set_agent(actor=actor, arm_id=arm.pk, command=command)
        arm_ids, modes = [arm.pk for arm in arms], ["recovery", "cascade"]
        managing.start_runs(actor=actor, workflow_id=workflow.pk, arm_ids=arm_ids, modes=modes, attempts=1)
