"""Logs of the client's own developers: first they choose their assistant, then it is drawn for them.

The strongest assistant is given the hardest work, so its raw mean misleads.
"""

import json
import math
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from django.utils import timezone

from analytics.improvement.draws import draw_arm, set_allocation
from analytics.logs.intake import import_logs
from core.tables import csv_lines
from jurybox.demo import line
from jurybox.demo.scenarios import SCENARIOS, THINGS, Scenario
from jurybox.demo.world import Demo
from traces.formats.atif_writer import to_atif
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace

SEED = 0
DEVELOPERS, CHOSEN_LOGS, DRAWN_LOGS = 24, 360, 90
SKILLS = {("Summit", "3"): 0.8, ("Valley", "2"): -0.1, ("Brook", "1"): -0.9}  # in log-odds
DIFFICULTY_COST = 1.4  # for each level
CHOICES = {1: [1, 2, 4], 2: [1, 2, 4], 3: [1, 1, 1], 4: [4, 2, 1], 5: [4, 2, 1]}  # the arms' odds at each difficulty
PLEASED = ["That fixed it, thanks!", "Works now. Perfect.", "Great, it works."]
CORRECTING = ["No, that is only half of it. Handle the other case too.", "Not like that. Read my request again."]
DISPLEASED = ["Still broken, same error as before.", "That didn't work.", "It still fails."]


@dataclass
class _Conversation:
    chance: Random
    scenario: Scenario
    clock: datetime
    steps: list[Step] = field(default_factory=list)
    turns: int = 0

    def add(self, kind: StepKind, text: str = "", **values: Any) -> None:
        self.turns += kind is StepKind.USER
        self.clock += timedelta(seconds=self.chance.randint(2, 25))
        self.steps.append(Step(len(self.steps) + 1, self.turns, kind, text, time=self.clock, **values))

    def shell(self, command: str, output: str, exit_code: int) -> None:
        status, call_id = Status.ERROR if exit_code else Status.OK, f"call_{len(self.steps) + 1}"
        ending: dict[str, Any] = {"output": output, "status": status, "exit_code": exit_code}
        self.add(
            StepKind.TOOL, tool=ToolCall("shell", ToolKind.SHELL, call_id, {"command": command}, command, **ending)
        )

    def told(self, success: float) -> Trace:
        scenario, chance = self.scenario, self.chance
        self.add(StepKind.USER, f"{scenario.prompt}\n\n`{scenario.symbol}`, {scenario.path}", origin=Origin.HUMAN)
        if chance.random() > (1 + success) / 2:
            name = scenario.path.rpartition("/")[2]
            self.shell(f"cat {name}", f"cat: {name}: No such file or directory", 1)
        self.shell(f"cat {scenario.path}", scenario.before, 0)
        is_solved = chance.random() < success
        code = scenario.done if is_solved else scenario.half_done
        self.add(StepKind.AGENT, f"The cause: {scenario.cause}. Use this in `{scenario.path}`:\n\n```\n{code}```")
        if not is_solved and chance.random() < 0.4:
            self.add(StepKind.USER, chance.choice(CORRECTING), origin=Origin.HUMAN)
            is_solved = chance.random() < success
            answer = f"Then use this:\n\n```\n{scenario.done}```" if is_solved else "The code above should cover it."
            self.add(StepKind.AGENT, answer)
        self.add(StepKind.USER, chance.choice(PLEASED if is_solved else DISPLEASED), origin=Origin.HUMAN)
        failures = [step.tool.status is Status.ERROR for step in self.steps if step.tool]
        counts: dict[str, Any] = {"tool_calls": len(failures), "failed_tool_calls": sum(failures)}
        return Trace("atif", self.steps, harness="simulator", human_turns=self.turns, **counts)


def conversation(chance: Random, began: datetime, *, skill: float, difficulty: int) -> Trace:
    success = 1 / (1 + math.exp(DIFFICULTY_COST * (difficulty - 3) - skill))
    return _Conversation(chance, chance.choice(SCENARIOS).about(chance.choice(THINGS)), began).told(success)


def write_logs(folder: Path, logs: Iterable[tuple[Trace, list[Any]]]) -> None:
    """Each trace comes with its arm, user, difficulty and draw, for the manifest."""
    manifest = []
    for number, (trace, facts) in enumerate(logs):
        (folder / f"{number}.json").write_text(json.dumps(to_atif(trace)))
        manifest.append([f"{number}.json", *facts])
    lines = csv_lines(["file", "arm", "user", "difficulty", "draw"], manifest)
    (folder / "manifest.csv").write_text("".join(lines), newline="")


def add_logs(demo: Demo) -> None:
    chance, midnight = Random(SEED), timezone.now().replace(hour=0, minute=0)
    access: dict[str, Any] = {"actor": demo.manager, "project_id": demo.project.pk}
    skills = {line.add_arm(demo, *name): skill for name, skill in SKILLS.items()}
    best, _, worst = skills
    set_allocation(**access, weights={best.pk: 1, worst.pk: 1})

    def log(*, is_drawn: bool) -> tuple[Trace, list[Any]]:
        user, difficulty = f"developer-{chance.randrange(DEVELOPERS)}", chance.randint(1, 5)
        draw = draw_arm(**access, user=user) if is_drawn else None
        arm = draw.arm if draw else chance.choices(list(skills), CHOICES[difficulty])[0]
        began = (
            timezone.now() if draw else midnight - timedelta(days=chance.randint(1, 14), hours=-chance.uniform(8, 18))
        )
        trace = conversation(chance, began, skill=skills[arm], difficulty=difficulty)
        return trace, [arm.name, user, difficulty, str(draw.pk) if draw else ""]

    with tempfile.TemporaryDirectory() as folder:
        write_logs(Path(folder), (log(is_drawn=number >= CHOSEN_LOGS) for number in range(CHOSEN_LOGS + DRAWN_LOGS)))
        import_logs(**access, path=Path(folder))
