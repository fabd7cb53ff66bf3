"""The real mini-swe-agent runs a benchmark, against a scripted model on loopback, and its traces open in the viewer.

    python -m venv /opt/mini && /opt/mini/bin/pip install mini-swe-agent
    python bench/mini_swe_agent.py /opt/mini [DATA_FOLDER]

Name an empty DATA_FOLDER to keep the result, and read it with `jurybox serve --data-dir`.
"""

import json
import os
import secrets
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from throwaway import start_throwaway

KEY = secrets.token_hex(12)
COMMAND = (
    "env MSWEA_CONFIGURED=true MSWEA_COST_TRACKING=ignore_errors LITELLM_LOCAL_MODEL_COST_MAP=True "
    "mini --model openai/scripted --task={prompt} --yolo --exit-immediately --output {trace}"
)


class ScriptedModel(BaseHTTPRequestHandler):
    """It knows the demo's fixes, and gives one shell command in each answer."""

    def do_POST(self) -> None:
        from jurybox.demo.curation import SOUND

        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        if self.headers["Authorization"] != f"Bearer {KEY}":
            self.send_error(401)
            return
        fix = next(fix for fix in SOUND if fix.prompt in messages[1]["content"])
        text, command = [
            ("I will read the code first.", f"ls -A; cat {fix.path}; printenv OPENAI_API_KEY"),
            ("The fault is in what it returns.", f"sed -i 's|return .*|return {fix.after}|' {fix.path}"),
            ("Now the tests.", "PYTHONPATH=src PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -q"),
            ("They pass.", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"),
        ][sum(message["role"] == "assistant" for message in messages)]
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        calls = [{"id": f"call-{len(messages)}", "type": "function", "function": function}]
        message = {"role": "assistant", "content": text, "tool_calls": calls}
        answer = {"id": "scripted", "object": "chat.completion", "created": 0, "model": "scripted"}
        body = json.dumps(answer | {"choices": [{"index": 0, "finish_reason": "tool_calls", "message": message}]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def run(environment: str, port: int) -> bool:
    from django.conf import settings
    from django.core.management import call_command
    from django.test import Client
    from django.urls import reverse

    from core.outbox import run_due_jobs
    from harness.queue import QUEUE
    from harness.services import agents, attempts, benchmarks
    from jurybox.demo import curation, world
    from tasks.services.arms import create_arm
    from traces.services import load_trace

    variables = {"OPENAI_API_KEY": KEY, "OPENAI_API_BASE": f"http://127.0.0.1:{port}/v1"}
    os.environ.update(variables, JURYBOX_SANDBOX_TOOLS=environment)
    settings.AGENT_VARIABLES = list(variables)
    call_command("migrate", verbosity=0)
    demo = world.make_world(1, secrets.token_urlsafe(12))
    curation.add_candidates(demo)
    arm = create_arm(actor=demo.manager, project_id=demo.project.pk, name="mini-swe-agent, scripted model")
    agents.set_agent(actor=demo.manager, arm_id=arm.pk, command=COMMAND, network=True, variables=list(variables))
    benchmark = benchmarks.freeze_benchmark(actor=demo.manager, project_id=demo.project.pk)
    started = attempts.start_run(
        actor=demo.manager, benchmark_id=benchmark.pk, arm_id=arm.pk, attempts_per_task=1, minutes=3
    )
    run_due_jobs(QUEUE)

    browser = Client(headers={"Host": "127.0.0.1"})
    browser.force_login(demo.manager)
    checks = []
    for attempt in started.attempts.order_by("pk"):
        if not attempt.trace:
            sys.exit(f"No trace. {attempt.problem}\n{attempt.agent_output}")
        is_shown = "The fault is in what it returns." in browser.get(reverse("trace", args=[attempt.trace_id])).text
        has_key = KEY in f"{load_trace(attempt.trace)}{attempt.agent_output}"
        checks.append(attempt.status == "solved" and is_shown and not has_key)
        print(
            f"{attempt.status} in {attempt.seconds:.0f} s; {attempt.trace.step_count} steps of {attempt.trace.format}; "
            f"opens in the viewer: {is_shown}; key stored: {has_key}"
        )
    print(f"Sign in as {demo.manager.email} with {demo.password}")
    return bool(checks) and all(checks)


def main(environment: str, folder: str = "") -> None:
    with tempfile.TemporaryDirectory() as scratch, ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        if folder and any(Path(folder).glob("*")):
            sys.exit(f"{folder} is not empty.")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        start_throwaway(Path(folder or scratch))
        sys.exit(0 if run(environment, server.server_port) else "Not every attempt was solved and readable.")


if __name__ == "__main__":
    main(*sys.argv[1:])
