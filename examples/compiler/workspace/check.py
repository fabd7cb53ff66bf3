"""python check.py STAGE marks the visible tests. python check.py STAGE FILE prints what the stage returns."""

import sys
import tomllib
from importlib import import_module
from pathlib import Path

from tools.marking import STAGES, applies, mark

TESTS = Path(__file__).parent / "tests"


def compile_up_to(stage: str, program: Path) -> str:
    text = program.read_text(encoding="utf-8")
    for name in STAGES[: STAGES.index(stage) + 1]:
        text = import_module(f"compiler.{name}").run(text)
    return text


def check(stage: str) -> bool:
    credits = []
    for name, case in tomllib.loads((TESTS / "cases.toml").read_text()).items():
        if not applies(stage, case):
            continue
        expected = {kind: (TESTS / f"{name}.{kind}").read_text() for kind in ("tokens", "tree")}
        try:
            credit, why = mark(stage, compile_up_to(stage, TESTS / f"{name}.pebble"), case | expected)
        except Exception as error:
            credit, why = 0, f"{type(error).__name__}: {error}"
        print(f"{name:<16}{credit:>5.0%}  {why}".rstrip())
        credits.append(credit)
    print(f"{stage}: {100 * sum(credits) / len(credits):.0f} of 100")
    return min(credits) == 1


if __name__ == "__main__":
    match sys.argv[1:]:
        case [stage] if stage in STAGES:
            sys.exit(0 if check(stage) else 1)
        case [stage, file] if stage in STAGES:
            print(compile_up_to(stage, Path(file)))
        case _:
            sys.exit(f"{__doc__}\nThe stages are: {', '.join(STAGES)}.")
