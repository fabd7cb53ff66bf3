"""Reads the starter items. Their traces are simulated, and their reference answers are model-labelled."""

import difflib
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qa.references import Expected
from scoring.default_rubric import DIMENSIONS
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace

FOLDER = Path(__file__).with_name("starter")
TOOLS = {"shell": ToolKind.SHELL, "read": ToolKind.READ, "search": ToolKind.SEARCH}
TOOLS |= {"edit": ToolKind.EDIT, "write": ToolKind.EDIT}


@dataclass(frozen=True)
class StarterItem:
    key: str
    purpose: str
    stack: str
    description: dict[str, str]
    trace: Trace
    diff: str
    scores: list[Expected]
    explanation: str


def _diff(path: str, before: str, after: str) -> str:
    old_name = f"a/{path}" if before else "/dev/null"
    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), old_name, f"b/{path}"))


def _call(entry: dict[str, Any], versions: dict[str, list[str]]) -> ToolCall:
    """`versions` gathers each file's texts, so that an edit gives a real diff."""
    name = next(name for name in TOOLS if name in entry)
    subject, code = entry[name], entry.get("exit", 0)
    call = ToolCall(name, TOOLS[name], subject=subject, output=entry.get("output", ""))
    call.status, call.exit_code = Status.ERROR if code else Status.OK, code if name == "shell" else None
    if name == "read":
        call.paths, versions[subject] = [subject], [entry["output"]]
    elif call.kind == ToolKind.EDIT:
        texts = versions.setdefault(subject, [""])
        texts.append(texts[-1].replace(entry.get("old", ""), entry["new"], 1))
        call.paths, call.diff = [subject], _diff(subject, *texts[-2:])
    return call


def _read(path: Path) -> StarterItem:
    item = tomllib.loads(path.read_text(encoding="utf-8"))
    versions: dict[str, list[str]] = {}
    steps, turn = [], 0
    for number, entry in enumerate([{"person": item["prompt"]}, *item["steps"]], 1):
        if "person" in entry:
            turn += 1
            steps.append(Step(number, turn, StepKind.USER, entry["person"], Origin.HUMAN))
        elif "say" in entry:
            steps.append(Step(number, turn, StepKind.AGENT, entry["say"]))
        else:
            steps.append(Step(number, turn, StepKind.TOOL, tool=_call(entry, versions)))
    answers = [(dimension, answer) for dimension in DIMENSIONS if (answer := item["answer"].get(dimension["key"]))]
    return StarterItem(
        key=f"starter:{path.stem}",
        purpose=item["purpose"],
        stack=item["stack"],
        description={"title": item["title"], "prompt": item["prompt"], "acceptance_criteria": item["criteria"]},
        trace=Trace("atif", steps, human_turns=turn),
        diff="".join(_diff(name, texts[0], texts[-1]) for name, texts in versions.items()),
        scores=[Expected(1, d["key"], answer["value"], answer.get("tolerance", 1)) for d, answer in answers],
        explanation="\n".join(f"{d['name']}: {answer['why']}" for d, answer in answers),
    )


def starter_items() -> list[StarterItem]:
    return [_read(path) for path in sorted(FOLDER.glob("*.toml"))]
