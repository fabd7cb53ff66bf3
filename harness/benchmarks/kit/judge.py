"""Grades an exported task inside its container: restore the tests, run them, and read their JUnit reports.

It prints one TAP line for each deciding test. Given a path, it also writes 1 there for a solution, or else 0.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent


def read_outcomes(out: Path, workspace: str) -> dict[str, str]:
    sys.path.insert(0, str(HERE))
    junit, errors = import_module("junit"), import_module("core.errors")
    named = [path for path in (out / "probe.xml", out / "junit.xml") if path.is_file() and path.stat().st_size]
    others = sorted(out.glob("junit.xml/*")) or sorted(out.glob("found/*"))
    reports = named[:1] or [path for path in others if path.is_file() and b"<testsuite" in path.read_bytes()]
    cases: dict = {}
    try:
        for report in reports:
            for test, case in junit.read_junit(report.read_bytes(), workspace).items():
                junit.add_case(cases, test, case)
    except errors.RuleError as refusal:
        print(f"# {refusal}")
        return {}
    return {test: case.outcome for test, case in cases.items()}


def main() -> bool:
    plan, out = json.loads((HERE / "judge.json").read_text()), HERE / "out"
    shutil.rmtree(out, ignore_errors=True)
    (out / "found").mkdir(parents=True)
    (HERE / "in/plan.json").touch()  # reports are looked for among the files that are newer
    run = subprocess.run(
        plan["command"], cwd=plan["workspace"], env=os.environ | plan["variables"], capture_output=True
    )
    for line in (run.stdout + run.stderr).decode(errors="replace").splitlines():
        print(f"# {line}")  # so that nothing a test prints is taken for a result
    outcomes = read_outcomes(out, plan["workspace"])
    passed = {test: outcomes.get(test) == "passed" for test in plan["fail_to_pass"]}
    passed |= {test: outcomes.get(test, "failed") != "failed" for test in plan["pass_to_pass"]}
    for number, (test, is_ok) in enumerate(passed.items(), 1):
        print("ok" if is_ok else "not ok", number, " ".join(test.splitlines()).strip())
    return all(passed.values())


if __name__ == "__main__":
    solved = main()
    for reward in map(Path, sys.argv[1:]):
        reward.parent.mkdir(parents=True, exist_ok=True)
        reward.write_text(f"{int(solved)}\n")
