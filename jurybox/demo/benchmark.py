"""Two versions of a scripted agent on the curated tasks. They really run, in jobs that start once the demo serves."""

import json
import shlex

from harness.services import agents, attempts, benchmarks
from jurybox.demo.curation import SOUND, add_candidates
from jurybox.demo.world import Demo
from tasks.models import Arm
from tasks.services.arms import create_arm

SCRIPT = """
import json, random, subprocess, sys

prompt = sys.stdin.read()
steps = [{"source": "user", "message": prompt}]

def shell(message, command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    call = {"tool_call_id": str(len(steps)), "function_name": "bash", "arguments": {"command": command}}
    result = {"source_call_id": call["tool_call_id"], "content": done.stdout + done.stderr}
    result["extra"] = {"tool_result_is_error": done.returncode != 0}
    steps.append({"source": "agent", "message": message, "tool_calls": [call], "observation": {"results": [result]}})
    return done.returncode == 0

path, lines = json.loads(sys.argv[2]).get(prompt, [None, None])
shell("I will look for the code.", "ls src/billing tests")
if path:
    shell("", "cat " + path)
    shell("The fault is in what it returns.", "sed -i 's|return .*|return " + random.choice(lines) + "|' " + path)
    passed = shell("", "PYTHONPATH=src PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q")
    steps.append({"source": "agent", "message": "The tests pass." if passed else "I changed it, but a test fails."})
else:
    steps.append({"source": "agent", "message": "I could not find the cause."})
steps = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
agent = {"name": "scripted", "version": "1", "model_name": "simulated"}
with open(sys.argv[1], "w") as trace:
    json.dump({"schema_version": "ATIF-v1.7", "session_id": "simulated", "agent": agent, "steps": steps}, trace)
"""
SHARES, COUPONS, PRINTING, PAGING = SOUND[:4]
# The lines that each version may write for a task. With several, an attempt picks one.
VERSIONS = {
    "Scripted agent 1": {
        COUPONS: [COUPONS.after],
        PRINTING: [PRINTING.after, "str(cents / 100)"],
        PAGING: ["rows // size + 1"],
    },
    "Scripted agent 2": {
        SHARES: [SHARES.after, "[round(cents / ways)] * ways"],
        COUPONS: [COUPONS.after],
        PRINTING: ['f"{cents / 100:.2f}"'],
        PAGING: ["-(-rows // size)"],
    },
}


def _add_scripted_arms(demo: Demo) -> list[Arm]:
    arms: list[Arm] = []
    for name, lines in VERSIONS.items():
        older = arms[-1] if arms else None
        arm = create_arm(actor=demo.manager, project_id=demo.project.pk, name=name, replaces=older)
        edits = json.dumps({fix.prompt: [fix.path, choices] for fix, choices in lines.items()})
        command = shlex.join(["python", "-c", SCRIPT, "{trace}", edits])
        agents.set_agent(actor=demo.manager, arm_id=arm.pk, command=command)
        arms.append(arm)
    return arms


def run_benchmark(demo: Demo) -> None:
    arms = _add_scripted_arms(demo)
    repository = add_candidates(demo, authors={fix.prompt: arms[0].pk for fix in (COUPONS, PRINTING)})
    note = "Simulated: a made-up repository, and agents that follow a script."
    benchmark = benchmarks.freeze_benchmark(
        actor=demo.manager, project_id=demo.project.pk, repository_id=repository.pk, note=note
    )
    for arm in arms:
        attempts.start_run(actor=demo.manager, benchmark_id=benchmark.pk, arm_id=arm.pk, minutes=1)
    benchmarks.share_benchmark(actor=demo.manager, benchmark_id=benchmark.pk, is_shared=True)
