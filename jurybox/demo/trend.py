"""A single-arm study over six rounds, each with a new version and the first one as its anchor."""

from collections.abc import Sequence
from dataclasses import dataclass

from analytics.results import share_results
from core.outbox import run_due_jobs
from jurybox.demo import line
from jurybox.demo.simulation import strength
from jurybox.demo.world import Demo
from tasks.models import Round, Study
from tasks.services import closing

TASKS = 10
LUCK = 0.2
REFERENCE = strength(3.4)


@dataclass(frozen=True)
class Version:
    name: str
    strength: dict[str, float]
    hardness: float = 0  # of its round's tasks


DROPPED_IN = "error_repair"
HARDER = Version("1.3", strength(3.6), hardness=0.9)
DROPPED = Version("1.5", strength(3.7) | {DROPPED_IN: 1.9})
VERSIONS = [
    Version("1.1", strength(3.4)),
    Version("1.2", strength(3.5)),
    HARDER,
    Version("1.4", strength(3.7)),
    DROPPED,
    Version("1.6", strength(3.9)),
]


def run_trend_study(demo: Demo, versions: Sequence[Version] = VERSIONS) -> list[Round]:
    study = line.add_study(
        demo,
        demo.honest,
        name="Weekly check",
        question="Is each new version at least as good as version 1.0?",
        mode=Study.Mode.SINGLE,
        reviewers=1,
        anchor_percent=100,
    )
    arm = anchor = line.add_arm(demo, "Orchard", "1.0")
    closed = []
    for version in versions:
        arm = line.add_arm(demo, "Orchard", version.name, replaces=arm)
        round = line.open_round(demo, study, [arm], TASKS, anchor)
        for _ in range(TASKS):
            line.import_task(demo, round, {arm: version.strength, anchor: REFERENCE}, version.hardness, LUCK)
        line.work_through(demo, round, demo.honest)
        closed.append(closing.close_round(actor=demo.manager, round_id=round.pk))
        run_due_jobs()
    return closed


def share_with_client(demo: Demo, rounds: list[Round]) -> None:
    """So that the client has a trend, an alert and a board to read before these rounds are released."""
    for round in rounds:
        share_results(actor=demo.manager, round_id=round.pk)
