"""Loaded by schemathesis for `api_fuzz.py`: steers most requests to real rows, and logs every answer."""

import json
from pathlib import Path
from random import Random
from typing import Any
from uuid import uuid4

import schemathesis

REAL = json.loads(Path("real.json").read_text())
STEERED = 0.85
chance = Random(0)


@schemathesis.hook
def before_call(context: Any, case: Any, kwargs: Any) -> None:
    if chance.random() > STEERED:
        return
    for values in (case.path_parameters, case.query, case.body):
        for name in values if isinstance(values, dict) else ():
            if real := REAL.get(name.removesuffix("_id")):
                values[name] = chance.choice(real)
    if case.query:
        case.query.pop("cursor", None)
    if case.headers and "Idempotency-Key" in case.headers:
        case.headers["Idempotency-Key"] = uuid4().hex


@schemathesis.hook
def after_call(context: Any, case: Any, response: Any) -> None:
    with Path("answers.log").open("a") as log:
        log.write(f"{case.operation.label} {response.status_code}\n")
