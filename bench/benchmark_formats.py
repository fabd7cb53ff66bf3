"""Load a benchmark's exports with the real swebench and harbor, and grade doing nothing and the real change.

    python3.12 -m venv /opt/formats && /opt/formats/bin/pip install harbor swebench pytest
    PYTHONPATH=. /opt/formats/bin/python bench/benchmark_formats.py benchmark-1-swe-bench.zip benchmark-1-harbor.zip

Our sandbox stands in for Docker, so the Dockerfiles themselves are not built.
"""

import os
import sys
import zipfile
from pathlib import Path

from harness.sandbox import Mount, Sandbox, trees

os.environ.update(HARBOR_TELEMETRY="0", HF_HUB_OFFLINE="1", LITELLM_LOCAL_MODEL_COST_MAP="True")


def in_container(environment: Path, script: str, **folders: Path) -> bytes:
    with trees.scratch() as workspace, trees.scratch() as grader:
        mounts = [Mount(path, f"/{name}", writable=True) for name, path in (folders | {"jurybox": grader}).items()]
        sandbox = Sandbox(mounts=[*mounts, Mount(environment, "/build")])
        return sandbox.run(["bash", "-c", f"exec 2>&1; sh /build/prepare.sh\n{script}"], workspace=workspace).stdout


def swe_bench(folder: Path) -> dict[str, list[bool]]:
    from swebench.harness.grading import get_eval_report
    from swebench.harness.utils import load_swebench_dataset, make_test_spec

    found: dict[str, list[bool]] = {}
    for instance in load_swebench_dataset(str(folder / "instances.jsonl")):
        spec, name = make_test_spec(instance), instance["instance_id"]
        for patch in ("", instance["patch"]):
            with trees.scratch() as given:
                (given / "eval.sh").write_text(spec.eval_script)
                (given / "patch").write_bytes(patch.encode())
                script = "git apply --allow-empty /given/patch && bash /given/eval.sh"
                (given / "log").write_bytes(in_container(folder / "images" / name, script, given=given))
                prediction = {"instance_id": name, "model_name_or_path": "check", "model_patch": patch}
                found.setdefault(name, []).append(
                    get_eval_report(spec, prediction, given / "log", True)[name]["resolved"]
                )
    return found


def harbor(folder: Path) -> dict[str, list[bool]]:
    from harbor.models.task.task import Task

    found: dict[str, list[bool]] = {}
    for path in sorted(filter(Path.is_dir, folder.iterdir())):
        if not Task.is_valid_dir(path):
            sys.exit(f"Harbor refuses {path.name}.")
        task = Task(path)
        for agent in ("true", "bash /solution/solve.sh"):
            with trees.scratch() as logs:
                folders = {"tests": task.paths.tests_dir, "solution": task.paths.solution_dir, "logs": logs}
                in_container(task.paths.environment_dir, f"{agent}; bash /tests/test.sh", **folders)
                found.setdefault(task.name, []).append(float((logs / "verifier/reward.txt").read_text()) == 1)
    return found


def main() -> None:
    outcomes = {}
    for archive in sys.argv[1:]:
        with trees.scratch() as folder:
            zipfile.ZipFile(archive).extractall(folder)
            [top] = folder.iterdir()
            outcomes |= swe_bench(top) if (top / "instances.jsonl").exists() else harbor(top)
    for name, (nothing, real) in outcomes.items():
        print(f"{name}: solved by doing nothing: {nothing}; by the real change: {real}")
    sys.exit(not outcomes or any(pair != [False, True] for pair in outcomes.values()))


if __name__ == "__main__":
    main()
