"""Runs schemathesis against a throw-away server that holds the demo, as a client, an expert and a manager.

    python -m venv /tmp/fuzz && /tmp/fuzz/bin/pip install schemathesis
    python bench/api_fuzz.py /tmp/fuzz/bin/schemathesis [--examples 30] [--database postgres://...]

The server listens on loopback. It exits with 1 on a server error, an answer that breaks the schema, or a failed job.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from throwaway import start_throwaway

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
WORK = "^/api/v1/(assignments|claims|open-rounds)/"
# A role, its token's scope, and the calls that it tries. The manager comes last, since they close the rounds.
PASSES = [
    ("Client", "read", ["--include-method", "GET"]),
    ("Expert", "work", ["--include-path-regex", WORK]),
    ("Manager", "manage", ["--exclude-path-regex", WORK]),
]


def prepare() -> tuple[dict[str, str], dict[str, list[Any]]]:
    """Tokens by role, and real values by parameter, without which nearly every call would end in a 404."""
    from django.apps import apps
    from django.core.files.base import ContentFile
    from django.db import connection

    from compliance.models import User
    from compliance.tokens import create_token
    from core.outbox import run_due_jobs
    from experts.models import Expert
    from jurybox.cli.installation import migrate
    from jurybox.demo.script import fill
    from tasks.access import pooled_rounds
    from tasks.models import Assignment
    from tasks.services import claims, imports

    migrate()
    demo = fill("a throw-away password")
    users = {role: User.objects.get(email=email) for role, email in demo.sign_ins.items()}
    Expert.objects.filter(user=users["Expert"]).update(capacity=50)
    for role in ("owner", "reviewer") * 3:
        claims.claim_seat(actor=users["Expert"], role=role)
    open_rounds = list(pooled_rounds(users["Expert"]).values_list("pk", flat=True))
    table = ContentFile(b"prompt,stack,difficulty\nFix it.,Python,1\n")
    imports.start_import(actor=demo.manager, round_id=open_rounds[0], table=table)
    run_due_jobs()

    models = {
        **{"client": "compliance.Client", "project": "compliance.Project", "expert": "experts.Expert"},
        **{"arm": "tasks.Arm", "study": "tasks.Study", "round": "tasks.Round", "task": "tasks.Task"},
        **{"import": "tasks.TaskImport", "result": "qa.GateResult", "alert": "analytics.Alert"},
        "release": "releases.Release",
    }
    real = {name: list(apps.get_model(model).objects.values_list("pk", flat=True)) for name, model in models.items()}
    real["assignment"] = list(Assignment.objects.filter(expert__user=users["Expert"]).values_list("pk", flat=True))
    real["round"] += open_rounds * 3
    real |= {"anchor": real["arm"], "replaces": real["arm"], "candidates": [[pk] for pk in real["arm"]]}
    real |= {"experts": [[pk] for pk in real["expert"]], "stack": ["Python"], "side": ["A", "B"], "position": [1, 2]}
    tokens = {role: create_token(actor=users[role], name="Fuzz", scopes=[scope]) for role, scope, _ in PASSES}
    connection.close()
    return tokens, real


def fuzz(options: argparse.Namespace, folder: Path) -> bool:
    start_throwaway(folder / "data", options.database)
    from core.models import Job

    tokens, real = prepare()
    (folder / "real.json").write_text(json.dumps(real, default=str))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = [sys.executable, "-m", "jurybox", "serve", "--port", str(port)]
    hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).resolve().with_name("api_fuzz_hooks.py"))}
    run = [
        *[options.schemathesis, "run", f"http://127.0.0.1:{port}/api/v1/schema/", "--wait-for-schema", "120"],
        *["--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", str(options.examples)],
        *["--seed", str(options.seed), "--max-redirects", "0", "--request-timeout", "120", "--warnings", "off"],
        *["--suppress-health-check", "all", "--continue-on-failure", "--generation-database", "none"],
    ]
    with subprocess.Popen(serve, env=os.environ | {"JURYBOX_API_REQUESTS_PER_MINUTE": "1000000"}) as server:
        try:
            codes = [
                subprocess.call(
                    [*run, *calls, "--header", f"Authorization: Bearer {tokens[role]}"],
                    cwd=folder,
                    env=os.environ | hooks,
                )
                for role, _, calls in PASSES
            ]
        finally:
            server.terminate()

    answers = [line.rsplit(" ", 1) for line in (folder / "answers.log").read_text().splitlines()]
    calls, succeeded = {call for call, _ in answers}, {call for call, status in answers if status.startswith("2")}
    failed_jobs = list(Job.objects.exclude(error="").values_list("name", flat=True))
    print(f"{len(answers):,} requests. By status: {dict(sorted(Counter(status for _, status in answers).items()))}")
    print(f"{len(succeeded)} of {len(calls)} calls succeeded at least once. Only refused: {sorted(calls - succeeded)}")
    print(f"Failed jobs: {failed_jobs}")
    return not any(codes) and not failed_jobs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("schemathesis", help="The path of its command.")
    parser.add_argument("--examples", type=int, default=30, help="Random requests for each call and role.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--database", default="", help="An empty PostgreSQL database. Without it, SQLite.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(0 if fuzz(options, Path(folder)) else 1)


if __name__ == "__main__":
    main()
