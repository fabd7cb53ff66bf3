"""Runs that are kept in folders, for the command line. Nothing counts as done until run.json says so."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from core.errors import RuleError
from harness.sandbox import Agent
from harness.workflows.definition import Workflow
from harness.workflows.results import StagePlan, StageResult, describe_run
from harness.workflows.runner import HOME_ARCHIVE, StageOutcome, run_stage, void_reason
from harness.workflows.validation import Validation, validate

RECORD = "run.json"


@dataclass
class RunRecord:
    workflow: str
    digest: str
    label: str
    mode: str
    plan: list[StagePlan]
    stages: list[StageResult] = field(default_factory=list)
    status: str = "running"  # then "finished" or "void"
    void_reason: str | None = None

    def describe(self) -> dict[str, Any]:
        facts = {name: getattr(self, name) for name in ("workflow", "label", "mode", "status", "void_reason")}
        return facts | describe_run(self.plan, self.mode, self.stages)


def read_record(folder: Path) -> RunRecord:
    try:
        data = json.loads((folder / RECORD).read_text())
        plan, stages = [StagePlan(**row) for row in data["plan"]], [StageResult(**row) for row in data["stages"]]
        return RunRecord(**data | {"plan": plan, "stages": stages})
    except (OSError, ValueError, TypeError, KeyError):
        raise RuleError(f"{folder / RECORD} is not the record of a workflow run.") from None


def kept_validation(workflow: Workflow, runs: Path, on_start: Callable[[], None]) -> Validation:
    """A workflow is tried once, and again whenever a file of it changes."""
    path = runs / f"{workflow.name}-{workflow.digest[:16]}.checked.json"
    with suppress(OSError, ValueError, TypeError, KeyError):
        return Validation.from_json(json.loads(path.read_text()))
    on_start()
    validation = validate(workflow)
    if not validation.problems:
        _write_whole(path, asdict(validation))
    return validation


@contextmanager
def claim_run(runs: Path, new: RunRecord, *, command: str, fresh: bool) -> Iterator[tuple[Path, RunRecord]]:
    """The unfinished run of this workflow, agent and mode that no process is working on, or else a new one."""
    key = hashlib.sha256(json.dumps([new.digest, new.label, command]).encode()).hexdigest()[:8]
    for number in count(1):
        folder = runs / f"{new.workflow}-{new.mode}-{key}-{number}"
        folder.mkdir(exist_ok=True)
        try:
            lock = FileLock(folder / "lock").acquire(blocking=False)
        except Timeout:
            continue
        with lock:
            record = read_record(folder) if (folder / RECORD).exists() else new
            if record is new or (record.status == "running" and not fresh):
                _write_whole(folder / RECORD, asdict(record))
                yield folder, record
                return


def finish_run(
    workflow: Workflow, agent: Agent, folder: Path, record: RunRecord, on_stage: Callable[[StageOutcome], None]
) -> None:
    folders = [folder / f"{number}-{stage.name}" for number, stage in enumerate(workflow.stages, 1)]
    try:
        for index in range(len(record.stages), len(folders)):
            shutil.rmtree(folders[index], ignore_errors=True)  # what a killed attempt left
            folders[index].mkdir()
            outcome = run_stage(
                workflow,
                agent,
                mode=record.mode,
                finished=record.stages,
                floor=record.plan[index].floor[record.mode],
                saved=folders[index - 1],
                save_to=folders[index],
                hidden=[folder.parent],
            )
            _keep(outcome, folders[index])
            record.stages.append(outcome.result)
            _write_whole(folder / RECORD, asdict(record))
            on_stage(outcome)
        record.status = "finished"
    except Exception as fault:
        record.status, record.void_reason = "void", void_reason(fault)
    _write_whole(folder / RECORD, asdict(record))
    for each in folders:
        (each / HOME_ARCHIVE).unlink(missing_ok=True)  # agents keep their credentials there


def _keep(outcome: StageOutcome, folder: Path) -> None:
    (folder / "agent.log").write_text(outcome.agent_log, encoding="utf-8")
    (folder / "grader.log").write_text(outcome.grader_log, encoding="utf-8")
    if outcome.trace:
        (folder / "trace.json").write_bytes(outcome.trace)
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())


def _write_whole(path: Path, data: dict[str, Any]) -> None:
    draft = path.with_suffix(f".{os.getpid()}.draft")
    with draft.open("w") as file:
        json.dump(data, file, indent=2)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
