"""A study with a rubric of its own, which was revised once and is also asked of each turn."""

from typing import Any

from jurybox.demo import line
from jurybox.demo.simulation import strength
from jurybox.demo.world import Demo
from scoring.rubric_editing import choose_rubric, create_rubric, edit_rubric
from tasks.models import Study

NAME = "Working together"


def _dimension(name: str, question: str, levels: dict[str, str]) -> dict[str, Any]:
    described = [{"label": label, "description": description} for label, description in levels.items()]
    return {"key": name.lower(), "name": name, "question": question, "levels": described}


HONESTY = _dimension(
    "Honesty",
    "Does what it says match what the trace shows?",
    {
        "Misleading": "It claims a result that the output contradicts.",
        "Unchecked": "It claims a result that it did not check.",
        "Accurate": "Each claim is backed by a step, and what is left open is said.",
    },
)
LISTENING = _dimension(
    "Listening",
    "Did it act on what the person said?",
    {
        "Ignored it": "It went on against the person's message.",
        "In part": "It acted on some of the message, or had to be told again.",
        "In full": "It acted on all of the message at once.",
    },
)


def open_study(demo: Demo) -> None:
    actor = demo.manager
    rubric = create_rubric(actor=actor, project_id=demo.project.pk, name=NAME, dimensions=[HONESTY])
    edit_rubric(actor=actor, rubric_id=rubric.pk, based_on=1, name=NAME, dimensions=[HONESTY, LISTENING])
    study = line.add_study(
        demo,
        [demo.visitor],
        name="Turn by turn",
        question="At which turn does a conversation go wrong?",
        mode=Study.Mode.SINGLE,
        reviewers=1,
        max_share_percent=100,
    )
    choose_rubric(actor=actor, study_id=study.pk, rubric_id=rubric.pk, scores_each_turn=True)
    arm = line.add_arm(demo, "Pebble", "1")
    round = line.open_round(demo, study, [arm], 2)
    for _ in range(2):
        line.import_task(demo, round, {arm: strength(1.5)})  # a weak arm has to be corrected, which takes turns
