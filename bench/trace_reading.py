"""Reads a generated Claude Code trace of 100 MB and 10,000 steps. Exits 1 below 20 MB/s or above 500 MB of memory.

Run it from the project's root: python -m bench.trace_reading
"""

import json
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from traces.formats import read_traces

STEPS = 10_000
LEAST_MB_PER_SECOND = 20
MOST_MEMORY_MB = 500


def records() -> Iterator[dict[str, Any]]:
    """Each round of ten steps has a prompt, a reply, and eight calls that read, run and edit."""
    chance = random.Random(1)
    code = [f'{n:6}→    total_{n} = compute("item", {chance.random()})  # keeps the running sum' for n in range(2000)]
    for step in range(STEPS):
        start = chance.randrange(1800)
        output = "\n".join(code[start : start + 126])
        reply = {"id": f"msg_{step}", "model": "simulated", "usage": {"input_tokens": 900, "output_tokens": 80}}
        if step % 10 == 0:
            yield {"type": "user", "message": {"content": f"Simulated request {step}"}}
        elif step % 10 == 9:
            yield {"type": "assistant", "message": reply | {"content": [{"type": "text", "text": output[:800]}]}}
        else:
            edit = {"file_path": "app.py", "old_string": output[:600], "new_string": output[:600].replace("1", "2")}
            tools = [("Bash", {"command": "pytest"}), ("Read", {"file_path": "app.py"}), ("Edit", edit)]
            name, arguments = tools[step % 3]
            call = {"type": "tool_use", "id": f"call_{step}", "name": name, "input": arguments}
            yield {"type": "assistant", "message": reply | {"content": [call]}}
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
            yield {"type": "user", "message": {"content": [result]}}


def write_trace(path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, record in enumerate(records()):
            links = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}", "sessionId": "simulated"}
            print(json.dumps(record | links | {"timestamp": "2026-03-02T09:00:00Z"}, ensure_ascii=False), file=file)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "session.jsonl"
        write_trace(path)
        megabytes = path.stat().st_size / 1e6
        started, cpu_started = time.perf_counter(), time.process_time()
        [trace] = read_traces(path)
        seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"{megabytes:.0f} MB, {len(trace.steps):,} steps, read in {seconds:.2f} s ({cpu_seconds:.2f} s of CPU)")
    print(f"Speed: {megabytes / seconds:.0f} MB/s (target: at least {LEAST_MB_PER_SECOND})")
    print(f"Peak memory: {memory:.0f} MB (target: at most {MOST_MEMORY_MB})")
    return int(len(trace.steps) != STEPS or megabytes / seconds < LEAST_MB_PER_SECOND or memory > MOST_MEMORY_MB)


if __name__ == "__main__":
    sys.exit(main())
