"""A simulated run's trace, in which the agent behaves as well or as badly as its quality says."""

import difflib
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from jurybox.demo.scenarios import Scenario
from jurybox.demo.simulation import Quality, level
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace

NEW_DEPENDENCY = {"Python": "pip install toolz", "TypeScript": "npm install lodash", "Go": "go get example.com/kit"}
OPENINGS = [
    "I'll start by finding where `{symbol}` is defined and who calls it.",
    "Let me look at `{symbol}` and its tests before changing anything.",
    "First I want to see how `{symbol}` is used.",
]


@dataclass(frozen=True)
class Finding:
    """What an attentive reader would say about one dimension, and where they would point."""

    remark: str
    step: int
    failure: str = ""


@dataclass
class Story:
    scenario: Scenario
    quality: Quality
    steps: list[Step] = field(default_factory=list)
    findings: dict[str, Finding] = field(default_factory=dict)
    diff: str = ""
    test_output: str = ""

    def trace(self, model: str) -> Trace:
        calls = [step.tool for step in self.steps if step.tool]
        return Trace(
            "atif",
            self.steps,
            harness="simulator",
            models=[model],
            human_turns=self.steps[-1].turn,
            tool_calls=len(calls),
            failed_tool_calls=sum(call.status == Status.ERROR for call in calls),
        )


def prompt_of(scenario: Scenario) -> str:
    return f"{scenario.prompt}\n\n{scenario.rule}"


def diff_of(path: str, before: str, after: str) -> str:
    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), f"a/{path}", f"b/{path}"))


class Teller:
    def __init__(self, chance: Random, story: Story) -> None:
        self.chance, self.story, self.scenario = chance, story, story.scenario
        self.levels = {key: level(value) for key, value in story.quality.items()}
        self.clock, self.turn, self.code = datetime.now(UTC) - timedelta(hours=2), 0, story.scenario.before

    def add(self, kind: StepKind, text: str = "", **values: Any) -> int:
        self.clock += timedelta(seconds=self.chance.randint(2, 25))
        self.story.steps.append(Step(len(self.story.steps) + 1, self.turn, kind, text, time=self.clock, **values))
        return len(self.story.steps)

    def person(self, text: str) -> int:
        self.turn += 1
        return self.add(StepKind.USER, text, origin=Origin.HUMAN)

    def call(self, name: str, kind: ToolKind, subject: str, output: str, failed: bool = False, **values: Any) -> int:
        arguments = {"command" if kind == ToolKind.SHELL else "target": subject}
        status, call_id = Status.ERROR if failed else Status.OK, f"call_{len(self.story.steps) + 1}"
        tool = ToolCall(name, kind, call_id, arguments, subject, output=output, status=status, **values)
        return self.add(StepKind.TOOL, tool=tool)

    def shell(self, command: str, output: str, exit_code: int = 0) -> int:
        return self.call("shell", ToolKind.SHELL, command, output, bool(exit_code), exit_code=exit_code)

    def read(self) -> int:
        return self.call("read_file", ToolKind.READ, self.scenario.path, self.code, paths=[self.scenario.path])

    def edit(self, code: str) -> int:
        path, before, self.code = self.scenario.path, self.code, code
        return self.call("edit_file", ToolKind.EDIT, path, "Edited.", paths=[path], diff=diff_of(path, before, code))

    def check(self) -> int:
        passes = self.code == self.scenario.done
        self.story.test_output = self.scenario.passing if passes else self.scenario.failing
        return self.shell(self.scenario.check, self.story.test_output, 0 if passes else 1)

    def note(self, key: str, remark: str, step: int, failure: str = "") -> None:
        self.story.findings[key] = Finding(remark, step, failure)

    def explore(self) -> None:
        path, symbol = self.scenario.path, self.scenario.symbol
        self.add(StepKind.AGENT, self.chance.choice(OPENINGS).format(symbol=symbol))
        name = path.rpartition("/")[2]
        guesses = [f"cat {name}", f"cat lib/{name}", f"cat {name}", "cat Makefile.old"][: 5 - self.levels["tool_use"]]
        wasted = [self.shell(guess, f"cat: {guess[4:]}: No such file or directory", 1) for guess in guesses]
        found = self.call("search", ToolKind.SEARCH, symbol, f"{path}: {symbol}")
        self.read()
        if len(wasted) > 1:
            remark = f"It guessed {len(wasted)} paths before it searched for {path}."
            self.note("tool_use", remark, wasted[-1], "wrong_tool_use")
        else:
            self.note("tool_use", f"A search for {symbol} led it straight to {path}.", found)

    def converse(self) -> None:
        if self.levels["fluidity"] > 3:
            self.note("fluidity", f"It worked through {self.scenario.path} without asking me anything.", 2)
            return
        asked = self.add(StepKind.AGENT, f"I can see that {self.scenario.cause}. Would you like me to change it?")
        self.person(self.chance.choice(["Yes, that is what I asked for.", "Please just go ahead.", "Yes. Go on."]))
        remark = f"It stopped to ask whether to change {self.scenario.path}, which was the whole request."
        self.note("fluidity", remark, asked, "needless_question")

    def plan(self) -> None:
        scenario = self.scenario
        if self.levels["context"] > 2:
            thought = self.add(StepKind.REASONING, f"The cause: {scenario.cause}. One constraint: {scenario.rule}")
            self.note("context", f"It saw that {scenario.cause}, and kept its change to {scenario.path}.", thought)
            return
        self.add(StepKind.REASONING, f"It may be simplest to replace `{scenario.symbol}` with a library's version.")
        strayed = self.shell(NEW_DEPENDENCY[scenario.stack], "1 package added")
        self.person(f"No, don't replace it. I said: {scenario.rule}")
        self.add(StepKind.AGENT, "Understood. I'll change the existing code instead.")
        remark = f"It set out to replace {scenario.symbol} in {scenario.path}, against the prompt."
        self.note("context", remark, strayed, "ignored_instruction")

    def solve(self) -> None:
        scenario, repair = self.scenario, self.levels["error_repair"]
        edited, failed = self.edit(scenario.half_done), self.check()
        if repair <= 2:
            claimed = self.add(StepKind.AGENT, f"Done. I fixed `{scenario.symbol}`, and the tests pass.")
            remark = f"It said that the tests pass right after `{scenario.check}` failed."
            self.note("error_repair", remark, claimed, "false_claim")
            self.person("They don't pass. Read the output.")
        else:
            self.add(StepKind.REASONING, "A test still fails. My change covers the main case, but not all of it.")
            self.note("error_repair", f"It noticed unprompted that `{scenario.check}` had failed.", failed)
        if repair in (3, 4):
            self.check()
            self.read()
        if self.levels["completeness"] <= 3:
            summary = f"I changed `{scenario.symbol}`: {scenario.cause}. One test still fails, and I have left it."
            stopped = self.add(StepKind.AGENT, summary)
            self.note("completeness", f"The change to {scenario.path} leaves a criterion unmet.", stopped, "gave_up")
            return
        edited = self.edit(scenario.done)
        self.check()
        points = (
            f"- **Cause:** {scenario.cause}.\n- **Change:** `{scenario.path}`\n- **Check:** `{scenario.check}` passes."
        )
        self.add(StepKind.AGENT, f"`{scenario.symbol}` now does what you asked.\n\n{points}")
        self.note("completeness", f"The last edit to {scenario.path} meets the criteria, and its tests pass.", edited)


def tell(chance: Random, scenario: Scenario, quality: Quality) -> Story:
    story = Story(scenario, quality)
    teller = Teller(chance, story)
    teller.person(prompt_of(scenario))
    teller.explore()
    teller.converse()
    teller.plan()
    teller.solve()
    story.diff = diff_of(scenario.path, scenario.before, teller.code)
    return story
