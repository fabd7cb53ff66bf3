"""The simulated conversations of the shadow test, with times and token counts."""

from dataclasses import astuple, dataclass, replace
from datetime import timedelta
from random import Random
from typing import Any

from jurybox.demo.scenarios import Scenario
from jurybox.demo.simulation import strength
from jurybox.demo.stories import Story, Teller, diff_of, prompt_of
from traces.formats.model import StepKind, Trace, Usage
from traces.formats.values import total

COMPLAINTS = ["The tests still fail with the same error.", "Still broken. That didn't work."]
SLIPS = [
    "No, that's wrong. Put it above the function, not at the end.",
    "That's not what I asked for. Keep the old note and add the new one.",
    "No, you removed a note again. Put it back.",
]
TOPICS = [
    *["what it returns", "an empty input", "who calls it", "its time complexity", "the bug that you fixed"],
    *["thread safety", "very large inputs", "the tests that cover it", "the errors that it can raise"],
    *["backward compatibility", "logging", "what to check in a review"],
]


@dataclass(frozen=True)
class Style:
    pace: int  # seconds a step
    price: float  # dollars for a million output tokens; input costs a fifth


@dataclass(frozen=True)
class Plot:
    stops_early: bool = False
    false_claims: int = 0
    is_given_up: bool = False
    follow_ups: int = 0  # further requests, which are not interventions
    late_slips: int = 0  # among the last of them
    needs_edits: bool = False

    @property
    def interventions(self) -> int:
        return self.stops_early + self.false_claims + self.late_slips + self.is_given_up

    @property
    def remark(self) -> str:
        faults = {
            "It stopped halfway, and I had to tell it to go on.": self.stops_early,
            "It said that it was done while a test still failed.": self.false_claims,
            "Late in the conversation it lost track of the notes that it had written.": self.late_slips,
            "I finished the task myself.": self.is_given_up,
            "I reworded its notes by hand afterwards.": self.needs_edits,
        }
        return " ".join(text for text, happened in faults.items() if happened) or "It needed nothing from me."


class _Player(Teller):
    def __init__(self, chance: Random, story: Story, style: Style) -> None:
        super().__init__(chance, story)
        self.style = style

    def add(self, kind: StepKind, text: str = "", **values: Any) -> int:
        if kind != StepKind.USER:
            self.clock += timedelta(seconds=self.style.pace * self.chance.uniform(0.5, 1.5))
            read, written = 6000 + 400 * len(self.story.steps), self.chance.randint(80, 400)
            values["usage"] = Usage(read, None, written, (read / 5 + written) * self.style.price / 1e6)
        return super().add(kind, text, **values)

    def note_on(self, topic: str) -> None:
        mark = "#" if self.scenario.stack == "Python" else "//"
        self.edit(f"{mark} Note on {topic}.\n{self.code}")
        self.shell(self.scenario.check, self.scenario.passing)
        self.add(StepKind.AGENT, f"I added the note on {topic}.")


def play(chance: Random, scenario: Scenario, plot: Plot, style: Style) -> Story:
    story = Story(scenario, strength(4.6 if plot.false_claims == 0 else 3))
    player = _Player(chance, story, style)
    player.person(prompt_of(scenario))
    player.explore()
    if plot.stops_early:
        player.add(StepKind.AGENT, f"I found the cause: {scenario.cause}. Next I will change `{scenario.path}`.")
        player.person("Continue.")
    for attempt in range(plot.false_claims + plot.is_given_up):
        player.edit(scenario.half_done + "\n" * attempt)
        player.check()
        player.add(StepKind.AGENT, f"Done. `{scenario.symbol}` is fixed.")
        player.person(COMPLAINTS[attempt] if attempt < plot.false_claims else "Forget it, I'll fix it myself.")
    if not plot.is_given_up:
        player.edit(scenario.done)
        player.check()
        player.add(StepKind.AGENT, f"`{scenario.symbol}` is fixed: {scenario.cause}. `{scenario.check}` passes.")
        for number, topic in enumerate(TOPICS[: plot.follow_ups]):
            player.person(f"Now add a note about {topic}.")
            player.note_on(topic)
            if (left := plot.follow_ups - 2 - number) in range(plot.late_slips):
                player.person(SLIPS[left])
                player.note_on(f"{topic}, in the right place")
        player.person("That works, thanks.")
    story.diff = diff_of(scenario.path, scenario.before, player.code)
    return story


def billed_trace(story: Story, model: str) -> Trace:
    spent = zip(*(astuple(step.usage) for step in story.steps if step.usage), strict=True)
    return replace(story.trace(model), usage=Usage(*(total(*column) for column in spent)))
