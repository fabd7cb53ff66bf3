"""Where Jurybox meets other tools: judgments that move in from Label Studio, and a client's webhook."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_network
from typing import Any

from django.core.files.base import ContentFile
from django.test import override_settings

from compliance.models import User, Webhook
from compliance.webhooks import managing
from core.outbox import run_due_jobs
from jurybox.demo.scenarios import Scenario, all_scenarios
from jurybox.demo.simulation import Rater
from jurybox.demo.world import Demo
from qa import gate
from scoring.moving_in import services

TASKS = 32
ANNOTATORS = {"ana@example.com": Rater(0.1), "ben@example.com": Rater(-0.3), "cho@example.com": Rater()}


def _exported_task(demo: Demo, number: int, scenario: Scenario) -> dict[str, Any]:
    quality = {name: demo.chance.gauss(3.3, 1.1) for name in ("Correctness", "Clarity")}
    code = scenario.done if quality["Correctness"] > 3 else scenario.half_done
    annotations = [
        {
            "id": 10 * number + place,
            "completed_by": {"email": email},
            "result": [
                {"from_name": name, "type": "rating", "value": {"rating": rater.score(demo.chance, true)}}
                for name, true in quality.items()
            ],
        }
        for place, (email, rater) in enumerate(ANNOTATORS.items())
    ]
    data = {"prompt": scenario.prompt, "response": f"I changed `{scenario.path}` to this:\n\n```\n{code}\n```"}
    return {"id": number, "data": data, "annotations": annotations}


def move_in(demo: Demo) -> None:
    """A simulated export, taken as far as the gate."""
    scenarios = demo.chance.sample([scenario for scenario in all_scenarios() if scenario.stack == "Python"], TASKS)
    export = [_exported_task(demo, number, scenario) for number, scenario in enumerate(scenarios, 1)]
    wanted = services.start_import(
        actor=demo.manager,
        project_id=demo.project.pk,
        file=ContentFile(json.dumps(export).encode()),
        study_name="Earlier pilot",
        arm_name="Pilot agent",
        stack=demo.stacks["Python"],
        difficulty=services.DEFAULT_DIFFICULTY,
    )
    run_due_jobs()
    wanted.refresh_from_db()
    services.submit_choices(actor=demo.manager, import_id=wanted.pk, choices=wanted.shown_choices, confirm=True)
    run_due_jobs()
    wanted.refresh_from_db()
    assert wanted.round_id, wanted.report["errors"]
    gate.run_gate(actor=demo.manager, round_id=wanted.round_id)


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *args: Any) -> None:
        """The delivery log has it."""


@contextmanager
def listening(demo: Demo) -> Iterator[None]:
    """The client's webhook, on a loopback server that lasts for the block. It is then paused, with its log."""
    client = User.objects.get(email=demo.sign_ins["Client"])
    with (
        HTTPServer(("127.0.0.1", 0), _Receiver) as server,
        override_settings(OUTBOUND_NETWORKS=[ip_network("127.0.0.1")]),
    ):
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/simulated-receiver"
        webhook, _ = managing.add_webhook(
            actor=client, project_id=demo.project.pk, url=url, events=Webhook.Event.values
        )
        yield
        run_due_jobs()
        managing.switch_webhook(actor=client, webhook_id=webhook.pk, is_active=False)
        server.shutdown()
