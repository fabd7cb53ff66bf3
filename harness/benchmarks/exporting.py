"""A benchmark as SWE-bench instances or Harbor tasks. Both carry our own grader, so all three agree on a solution."""

import base64
import io
import json
import re
import shlex
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from core import errors
from core.errors import RuleError
from harness.benchmarks.history import History
from harness.curation import junit
from harness.curation.git import ATTRIBUTES
from harness.curation.grading import lay_out
from harness.curation.paths import is_test
from harness.curation.running import LOCAL_PROGRAMS, PROBES, invocation
from harness.curation.task import TaskSpec
from harness.sandbox import WORKSPACE, trees

KIT = Path(__file__).with_name("kit")
AGENT_SECONDS = 1800
PYTHON_IMAGE = "FROM python:3.12-bookworm\nRUN pip install --no-cache-dir pytest"
NODE_IMAGE = "FROM node:22-bookworm"
DOCKERFILE = """\
# Add whatever else the tests need. The grader needs python3 (3.11 or later), GNU tar and GNU find.
{image}
COPY start.bundle prepare.sh /tmp/
RUN sh /tmp/prepare.sh && rm /tmp/start.bundle /tmp/prepare.sh && ln -s {workspace} /testbed
WORKDIR {workspace}
"""
PREPARE = """\
set -e
mkdir -p {workspace} && cd {workspace}
git init --quiet
echo {attributes} > .git/info/attributes
git pull --quiet "$(dirname "$0")/start.bundle" main
{local_programs}
sh -c {install}
"""
HARBOR_TEST = "#!/bin/bash\nmkdir -p /jurybox && tar -xzf /tests/grader.tar.gz -C /jurybox\n"
HARBOR_TEST += "python3 -I /jurybox/judge.py /logs/verifier/reward.txt\n"
HARBOR_SOLUTION = f"#!/bin/bash\ncd {WORKSPACE} && git apply --whitespace=nowarn /solution/reference.patch\n"
HARBOR_SETTINGS = """\
schema_version = "1.4"

[task]
name = "jurybox/{name}"

[metadata]
benchmark = {benchmark}
revision = "{revision}"

[agent]
timeout_sec = {agent_seconds}

[verifier]
timeout_sec = {test_seconds}

[environment]
workdir = "{workspace}"
"""
SWE_BENCH_TEST = """\
#!/bin/bash
set -uxo pipefail
mkdir -p /jurybox
base64 -d <<'GRADER' | tar -xz -C /jurybox
{grader}GRADER
echo '>>>>> Start Test Output'
python3 -I /jurybox/judge.py
echo '>>>>> End Test Output'
"""


@dataclass(frozen=True)
class Exported:
    task: TaskSpec
    key: int  # the same in every benchmark that holds the task
    repository: str
    benchmark: int
    created_at: datetime

    @property
    def repo(self) -> str:
        return "-".join(re.findall(r"[a-z0-9]+", self.repository.lower()))[:60].rstrip("-") or "repository"

    @property
    def name(self) -> str:
        return f"{self.repo}-{self.key}"


@contextmanager
def writing_export(path: Path, format: str, top: str) -> Iterator[Callable[[Exported], None]]:
    """Yield a function that adds one task to the ZIP."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, trees.scratch() as folder:
        instances = folder / "instances.jsonl"

        def put(name: str, content: str | bytes) -> None:
            member = zipfile.ZipInfo(f"{top}/{name}", (2020, 1, 1, 0, 0, 0))
            member.external_attr = (0o100755 if name.endswith(".sh") else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)

        def add(exported: Exported) -> None:
            commit, environment = _environment(exported.task)
            if format == "harbor":
                files = _harbor_files(exported) | {f"environment/{name}": text for name, text in environment.items()}
                for name, content in files.items():
                    put(f"{exported.name}/{name}", content)
                return
            instance = _instance(exported, commit)
            for name, content in environment.items():
                put(f"images/{instance['instance_id']}/{name}", content)
            with instances.open("a") as lines:
                lines.write(json.dumps(instance) + "\n")

        yield add
        if instances.exists():
            archive.write(instances, f"{top}/{instances.name}")
        put("README.md", (KIT / f"{format}.md").read_bytes())


def _environment(task: TaskSpec) -> tuple[str, dict[str, str | bytes]]:
    """The starting tree was never a commit of the repository, so it becomes the only commit of a new one."""
    with trees.scratch() as workspace, trees.scratch() as folder:
        lay_out(task, workspace, install=False)
        history = History(workspace, folder)
        commit = history.commit(everything=True)
        bundle = history.bundle().read_bytes()
    is_node = re.search(r"\b(node|npm|npx|yarn|pnpm|jest|vitest|mocha|tsx)\b", task.commands.test)
    return commit, {
        "Dockerfile": DOCKERFILE.format(image=NODE_IMAGE if is_node else PYTHON_IMAGE, workspace=WORKSPACE),
        "prepare.sh": PREPARE.format(
            workspace=WORKSPACE,
            attributes=shlex.quote(ATTRIBUTES.decode().strip()),
            local_programs=LOCAL_PROGRAMS,
            install=shlex.quote(task.commands.install),
        ),
        "start.bundle": bundle,
    }


def _harbor_files(exported: Exported) -> dict[str, str | bytes]:
    task = exported.task
    return {
        "instruction.md": task.prompt,
        "task.toml": HARBOR_SETTINGS.format(
            name=exported.name,
            benchmark=exported.benchmark,
            revision=task.revision,
            agent_seconds=AGENT_SECONDS,
            test_seconds=task.commands.seconds,
            workspace=WORKSPACE,
        ),
        "solution/solve.sh": HARBOR_SOLUTION,
        "solution/reference.patch": task.reference_patch,
        "tests/test.sh": HARBOR_TEST,
        "tests/grader.tar.gz": _grader(task),
    }


def _instance(exported: Exported, commit: str) -> dict[str, str]:
    task = exported.task
    try:
        patch = task.reference_patch.decode()
    except UnicodeDecodeError:
        message = f"The change of {exported.name} is not UTF-8, which SWE-bench's JSON needs. Export it for Harbor."
        raise RuleError(message) from None
    return {
        "repo": f"jurybox/{exported.repo}",
        "instance_id": f"jurybox__{exported.name}",
        "base_commit": commit,
        "patch": patch,
        "test_patch": task.test_patch.decode(errors="replace"),  # only read by people: the grader has the tests
        "problem_statement": task.prompt,
        "hints_text": "",
        "created_at": exported.created_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "version": str(exported.benchmark),
        "FAIL_TO_PASS": json.dumps(_one_line_each(task.fail_to_pass)),
        "PASS_TO_PASS": json.dumps(_one_line_each(task.pass_to_pass)),
        "environment_setup_commit": commit,
        "image": f"localhost/jurybox__{exported.name}:{commit[:12]}",  # so that it is never pulled from a public hub
        "eval_script": SWE_BENCH_TEST.format(grader=base64.encodebytes(_grader(task)).decode()),
        "log_parser": "parse_log_tap",
        "eval_type": "pass_and_fail",
    }


def _one_line_each(tests: list[str]) -> list[str]:
    return [" ".join(test.splitlines()).strip() for test in tests]


def _grader(task: TaskSpec) -> bytes:
    """What our sandbox has under /jurybox when it grades, with the snapshot cut down to its tests."""
    call = invocation(task)
    plan = {"workspace": WORKSPACE, "command": call.command, "variables": call.variables}
    plan |= {"fail_to_pass": task.fail_to_pass, "pass_to_pass": task.pass_to_pass}
    tests = io.BytesIO()
    with tarfile.open(task.snapshot.path) as whole, tarfile.open(fileobj=tests, mode="w:gz") as part:
        for member in (member for member in whole if not member.isdir() and is_test(member.name)):
            part.addfile(member, whole.extractfile(member) if member.isfile() else None)
    files = {
        "judge.py": (KIT / "judge.py").read_bytes(),
        "judge.json": json.dumps(plan).encode(),
        "junit.py": Path(junit.__file__).read_bytes(),
        "core/__init__.py": b"",
        "core/errors.py": Path(errors.__file__).read_bytes(),
        "snapshot.tar.gz": tests.getvalue(),
        **{f"in/{name}": content for name, content in call.files.items()},
        **{f"probes/{probe.name}": probe.read_bytes() for probe in PROBES.iterdir() if probe.is_file()},
    }
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()
