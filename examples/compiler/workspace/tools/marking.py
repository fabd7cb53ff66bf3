"""How one program is marked. The visible and the hidden tests follow the same rules."""

import json
from itertools import zip_longest
from typing import Any

from tools import ir_machine, register_machine
from tools.arithmetic import MachineError

STAGES = ("lexer", "parser", "ir", "optimiser", "codegen")
CREDIT_FOR_STAYING_RIGHT = 0.4

Case = dict[str, Any]
Mark = tuple[float, str]  # credit from 0 to 1, and why it is not more


def applies(stage: str, case: Case) -> bool:
    """A program with a mistake has no runs, and only the first two stages see it."""
    return stage in ("lexer", "parser") or "runs" in case


def mark(stage: str, output: str, case: Case) -> Mark:
    if stage == "lexer":
        return mark_tokens(output, case["tokens"])
    if stage == "parser":
        return mark_tree(output, case["tree"])
    execute = register_machine.execute if stage == "codegen" else ir_machine.execute
    cost = 0
    for run in case["runs"]:
        try:
            printed, instructions = execute(output, run["input"])
        except MachineError as error:
            return 0, str(error)
        if printed != run["output"]:
            return 0, f"for the input {run['input']} it printed {printed[:20]}, not {run['output']}"
        cost += instructions
    if stage != "optimiser" or cost <= case["target_cost"]:
        return 1, ""
    saved = max(case["plain_cost"] - cost, 0) / (case["plain_cost"] - case["target_cost"])
    credit = CREDIT_FOR_STAYING_RIGHT + (1 - CREDIT_FOR_STAYING_RIGHT) * saved
    return credit, f"it costs {cost}; a plain translation costs {case['plain_cost']}, the target {case['target_cost']}"


def mark_tokens(output: str, expected: str) -> Mark:
    for got, wanted in zip_longest(output.strip().splitlines(), expected.strip().splitlines(), fillvalue=""):
        if got.split() != wanted.split():
            return 0, f"it wrote {got!r} in place of {wanted!r}"
    return 1, ""


def mark_tree(output: str, expected: str) -> Mark:
    try:
        return (1, "") if json.loads(output) == json.loads(expected) else (0, "the tree differs")
    except (ValueError, RecursionError):
        return 0, "it is not JSON"
