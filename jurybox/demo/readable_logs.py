"""A client uploads a ZIP of longer conversations, to read beside their signals. It holds a copy and a stray file."""

import io
import json
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from random import Random
from typing import Any

from django.core.files.base import ContentFile
from django.utils import timezone

from analytics.logs.intake import receive_logs
from compliance.models import User
from core.tables import csv_lines
from jurybox.demo.conversations import SCRIPTS, Line
from jurybox.demo.daily_use import DEVELOPERS, SKILLS
from jurybox.demo.scenarios import SCENARIOS, THINGS
from jurybox.demo.simulation import KEYS
from jurybox.demo.stories import diff_of, tell
from jurybox.demo.world import Demo
from traces.formats.atif_writer import to_atif
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace

SEED = 3
APPROVALS = ["That fixed it, thanks.", "Looks good, ship it.", "Works now. Nice."]
COMPLAINTS = ["It still fails on my machine.", "That doesn't work, the test is still red."]


def add_logs(demo: Demo) -> None:
    """After `daily_use.add_logs`, whose arms these share."""
    chance, packed, manifest = Random(SEED), io.BytesIO(), []
    arms = [f"{name} {version}" for name, version in SKILLS]  # the best first
    with zipfile.ZipFile(packed, "w") as archive:
        for number, (rank, repository, steps) in enumerate([*_coding(chance), *_scripted(chance)], 1):
            text = json.dumps(to_atif(_trace(chance, steps)))
            archive.writestr(name := f"week/{number:02}.json", text)
            manifest.append([name, arms[rank], f"developer-{chance.randrange(DEVELOPERS)}", repository, 3])
        archive.writestr("week/copy of the last.json", text)
        archive.writestr("week/notes.txt", "Exported on Friday.")
        archive.writestr(
            "manifest.csv", "".join(csv_lines(["file", "arm", "user", "repository", "difficulty"], manifest))
        )
    client = User.objects.get(email=demo.sign_ins["Client"])
    receive_logs(
        actor=client, project_id=demo.project.pk, file=ContentFile(packed.getvalue(), "week.zip"), arm=arms[-1]
    )


def _coding(chance: Random) -> Iterator[tuple[int, str, list[Step]]]:
    for number, scenario in enumerate([scenario for scenario in SCENARIOS if scenario.prompt.isascii()] * 2):
        rank = number % len(SKILLS)
        quality = {key: chance.gauss(4.2 - 0.8 * rank, 0.9) for key in KEYS}
        story = tell(chance, scenario.about(chance.choice(THINGS)), quality)
        closing = chance.choice(APPROVALS if story.test_output == story.scenario.passing else COMPLAINTS)
        yield rank, "shop/backend", [*story.steps, _step(("user", closing))]


def _scripted(chance: Random) -> list[tuple[int, str, list[Step]]]:
    told = []
    for script in SCRIPTS:
        corrected: list[Line] = [("user", script.correction), *script.second_try]
        endings: list[list[Line]] = [
            [("user", script.pleased)],
            [*corrected, ("user", script.mended)],
            [*corrected, ("user", script.displeased)],
        ]
        told += [(rank, script.repository, list(map(_step, script.opening + end))) for rank, end in enumerate(endings)]
    return chance.sample(told, len(told))


def _step(line: Any) -> Step:
    match line:
        case ("user", text):
            return Step(0, 0, StepKind.USER, text, Origin.HUMAN)
        case ("agent", text):
            return Step(0, 0, StepKind.AGENT, text)
        case ("shell", command, output, code):
            status = Status.ERROR if code else Status.OK
            call = ToolCall("shell", ToolKind.SHELL, subject=command, output=output, status=status, exit_code=code)
        case ("edit", path, before, after):
            diff = diff_of(path, f"{before}\n", f"{after}\n")
            call = ToolCall("edit_file", ToolKind.EDIT, None, {}, path, [path], diff, "Edited.", Status.OK)
        case ("missing", name, refusal):
            call = ToolCall(name, ToolKind.OTHER, output=refusal, status=Status.ERROR)
    return Step(0, 0, StepKind.TOOL, tool=call)


def _trace(chance: Random, steps: list[Step]) -> Trace:
    clock, turn = timezone.now() - timedelta(minutes=10), 0
    for number, step in enumerate(steps, 1):
        clock += timedelta(seconds=chance.randint(2, 25))
        turn += step.origin is Origin.HUMAN
        step.number, step.turn, step.time = number, turn, clock
    failures = [step.tool.status is Status.ERROR for step in steps if step.tool]
    return Trace(
        "atif", steps, harness="simulator", human_turns=turn, tool_calls=len(failures), failed_tool_calls=sum(failures)
    )
