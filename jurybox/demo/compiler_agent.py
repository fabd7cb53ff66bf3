#!/usr/bin/env python3
"""A simulated agent for the compiler workflow. It runs in the sandbox, beside a copy of the solution.

No model is involved: it copies the solution and, by chance, spoils it. Its commands really run, and its work is
really graded. Its words, tokens and costs are made up.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random
from typing import Any

SOLUTION = Path(__file__).resolve().parents[1] / "solution"
USUAL_RISK, RISK_AT_WEAK_STAGE = 0.1, 0.75  # of failing a stage
SLIP_CHANCE = 0.3
# What to replace in the solution, and with what. A slip costs a few programs, and a fault most of them.
SLIPS = {
    "lexer": ('at - text.rfind("\\n", 0, at)', 'len(text[text.rfind("\\n", 0, at) + 1 : at].expandtabs(4)) + 1'),
    "parser": ("left, self.expression(level + 1)]", "left, self.expression(level + (level != 5))]"),
    "ir": ("scope = dict(outer)", "scope = outer"),
    "optimiser": ("if copied and copied == kept[-1].target", "if False and copied == kept[-1].target"),
    "codegen": ('"ge": ("lt r0 r0 r1", True)', '"ge": ("lt r0 r1 r0", False)'),
}
FAULTS = {
    "lexer": ('"print", "read"}', '"print"}'),
    "parser": ('["binary", self.take', '["binop", self.take'),
    "ir": ('"-": "sub", "*": "mul"', '"-": "add", "*": "add"'),
    "optimiser": ("for step in optimise(code))", "for step in code)"),
    "codegen": ('"move sp fp", "pop fp"', '"pop fp"'),
}
LAST_WORDS = {
    "context": "Error: context_length_exceeded (simulated)",
    "service": "Error: rate_limit_exceeded (simulated)",
}


class Session:
    def __init__(self, chance: Random, prompt: str) -> None:
        self.chance, self.context = chance, 4000
        self.steps: list[dict[str, Any]] = [{"source": "user", "message": prompt}]

    def say(self, message: str, **more: Any) -> None:
        self.context += self.chance.randint(6000, 30_000)
        written = self.chance.randint(200, 3000)
        cost = round((3 * self.context + 15 * written) / 1e6, 4)
        metrics = {"prompt_tokens": self.context, "completion_tokens": written, "cost_usd": cost}
        self.steps.append({"source": "agent", "message": message, "metrics": metrics, **more})

    def call(self, message: str, tool: str, arguments: dict[str, str], output: str, failed: bool = False) -> None:
        name = f"call-{len(self.steps)}"
        result = {"source_call_id": name, "content": output, "extra": {"tool_result_is_error": failed}}
        call = {"tool_call_id": name, "function_name": tool, "arguments": arguments}
        self.say(message, tool_calls=[call], observation={"results": [result]})

    def shell(self, message: str, command: str) -> bool:
        done = subprocess.run(command.split(), capture_output=True, text=True, check=False)
        self.call(message, "bash", {"command": command}, done.stdout + done.stderr, done.returncode != 0)
        return done.returncode == 0

    def write(self, message: str, path: str, text: str) -> None:
        Path(path).write_text(text)
        self.call(message, "write", {"file_path": path, "content": text}, f"Wrote {path}")

    def save(self, model: str) -> None:
        steps = [step | {"step_id": number} for number, step in enumerate(self.steps, 1)]
        agent = {"name": "simulated-compiler-agent", "version": "1", "model_name": model}
        trajectory = {"schema_version": "ATIF-v1.6", "agent": agent, "steps": steps}
        Path(os.environ["JURYBOX_TRACE_FILE"]).write_text(json.dumps(trajectory))


def work(session: Session, stage: str, risk: float) -> int:
    chance, path, check = session.chance, f"compiler/{stage}.py", f"python3 check.py {stage}"
    solution = (SOLUTION / f"{stage}.py").read_text()
    session.shell("I will read the specification first.", "cat SPEC.md")
    if chance.random() >= risk:
        text = solution.replace(*SLIPS[stage]) if chance.random() < SLIP_CHANCE else solution
        session.write("Here is this stage.", path, text)
        passes = session.shell("Now the visible tests.", check)
        session.say("The visible tests pass." if passes else "This stage is written, but some visible tests fail.")
        return 0
    ending = chance.choice(["context", "service", "skip", "loop", "loop", "wrong"])
    if ending == "skip":
        session.say("This needs more than I can do here, so I will skip it.")
        return 0
    session.write("Here is this stage.", path, solution.replace(*FAULTS[stage]))
    session.shell("Now the visible tests.", check)
    if ending in LAST_WORDS:
        print(LAST_WORDS[ending], file=sys.stderr)
        return 1
    for _ in range(2 if ending == "loop" else 0):
        session.shell("That should have worked. Once more.", check)
    session.say("This stage is written.")
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--weak-at", choices=list(FAULTS), required=True)
    parser.add_argument("--seed", default=os.urandom(8).hex())
    options, stage = parser.parse_args(), os.environ["JURYBOX_STAGE"]
    session = Session(Random(f"{options.model} {options.seed} {stage}"), sys.stdin.read())
    status = work(session, stage, RISK_AT_WEAK_STAGE if stage == options.weak_at else USUAL_RISK)
    session.save(options.model)
    return status


if __name__ == "__main__":
    sys.exit(main())
