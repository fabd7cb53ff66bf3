"""Marks what inputs/exercise.py printed, which arrives on standard input. It never runs the agent's code."""

import json
import sys
import tomllib
from pathlib import Path

WORKFLOW = Path(__file__).resolve().parents[1]
# The machines and the rules come from the workflow's own folder, which no agent has touched.
sys.path[:0] = [str(WORKFLOW / "workspace"), str(WORKFLOW / "reference" / "compiler")]

import ir  # noqa: E402
import lexer  # noqa: E402
import optimiser  # noqa: E402
import parser  # noqa: E402
from tools.ir_machine import execute  # noqa: E402
from tools.marking import Case, applies, mark  # noqa: E402


def read_results(lines: list[bytes]) -> dict[str, dict[str, str]]:
    results = {}
    for line in lines:
        try:
            result = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(result, dict) and all(isinstance(value, str) for value in result.values()):
            results[result.get("program", "")] = result
    return results


def with_expectations(stage: str, program: Path, case: Case) -> Case:
    tokens = lexer.run(program.read_text(encoding="utf-8"))
    case = case | {"tokens": tokens, "tree": parser.run(tokens)}
    if stage == "optimiser":
        plain = ir.run(case["tree"])
        for name, code in (("plain_cost", plain), ("target_cost", optimiser.run(plain))):
            case[name] = sum(execute(code, run["input"])[1] for run in case["runs"])
    return case


def main(stage: str) -> None:
    results = read_results(sys.stdin.buffer.readlines())
    credits = []
    for name, case in tomllib.loads((WORKFLOW / "grader" / "cases.toml").read_text()).items():
        if not applies(stage, case):
            continue
        result = results.get(name, {})
        if "output" in result:
            program = WORKFLOW / "inputs" / "programs" / f"{name}.pebble"
            credit, why = mark(stage, result["output"], with_expectations(stage, program, case))
        else:
            credit, why = 0, result.get("error", "the compiler stopped before it gave a result")
        if credit < 1:
            print(f"{name}: {credit:.0%}, {why[:200].encode('unicode_escape').decode()}")
        credits.append(credit)
    print(f"{credits.count(1)} of {len(credits)} programs earned full credit.")
    print(round(100 * sum(credits) / len(credits), 2))


if __name__ == "__main__":
    main(sys.argv[1])
