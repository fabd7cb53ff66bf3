"""Two simulated agents on the compiler workflow. Their runs are only queued here, and start once the demo serves."""

import shutil
from itertools import product
from pathlib import Path

from django.conf import settings

from harness.services.agents import set_agent
from harness.services.workflows import managing
from harness.workflows.definition import EXAMPLE
from harness.workflows.results import Mode
from jurybox.data_folder import DEMO_TOOLS
from jurybox.demo.world import SIMULATED, Demo
from tasks.services.arms import create_arm

PROGRAM = "simulated-compiler-agent"
# An early weakness spoils the later stages, unless it is repaired. A late one does not.
WEAK_STAGES = {"Steady": "optimiser", "Hasty": "parser"}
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
    commands = {}
    for name, stage in WEAK_STAGES.items():
        model = f"simulated-{name.lower()}"
        values = {"name": f"Scripted {name} (simulated)", "model": model, "settings": SIMULATED}
        arm = create_arm(actor=actor, project_id=project_id, **values)
        commands[arm.pk] = f"{PROGRAM} --model {model} --weak-at {stage}"
    for seed, (_, arm_id, mode) in enumerate(product(range(ATTEMPTS), commands, Mode)):
        set_agent(actor=actor, arm_id=arm_id, command=f"{commands[arm_id]} --seed {seed}")
        managing.start_runs(actor=actor, workflow_id=workflow.pk, arm_ids=[arm_id], modes=[mode], attempts=1)
    for arm_id, command in commands.items():  # runs that the visitor starts are left to chance
        set_agent(actor=actor, arm_id=arm_id, command=command)
