"""Passes each hidden program through the workspace's compiler, and prints what comes out as a line of JSON.

The agent's code runs in this process, so nothing here is trusted, and nothing in reach says what the answers are.
"""

import json
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

STAGES = ("lexer", "parser", "ir", "optimiser", "codegen")
CPU_SECONDS = 1
WAITING_SECONDS = 10
MOST_CHARACTERS = 30_000


class TooSlow(BaseException):
    pass


def give_up(*_: object) -> None:
    raise TooSlow("it took too long")


def compile_up_to(stage: str, text: str) -> dict[str, str]:
    for name in STAGES[: STAGES.index(stage) + 1]:
        try:
            text = import_module(f"compiler.{name}").run(text)
        except BaseException as error:
            return {"error": f"compiler/{name}.py raised {type(error).__name__}: {error}"[:200]}
        if not isinstance(text, str) or len(text) > MOST_CHARACTERS:
            return {"error": f"compiler/{name}.py did not return text of at most {MOST_CHARACTERS:,} characters"}
    return {"output": text}


def main(stage: str) -> None:
    # What the compiler prints for its own purposes must not mix with the results.
    results = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    sys.path.insert(0, str(Path.cwd()))
    signal.signal(signal.SIGPROF, give_up)
    signal.signal(signal.SIGALRM, give_up)
    for program in sorted((Path(__file__).parent / "programs").glob("*.pebble")):
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        signal.alarm(WAITING_SECONDS)
        result = compile_up_to(stage, program.read_text(encoding="utf-8"))
        print(json.dumps({"program": program.stem} | result), file=results, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
