"""A finished shadow test: three people who are not experts compare three agents on five tasks of their own."""

from datetime import timedelta

from django.utils import timezone

from analytics.results import share_results
from compliance import projects
from core.outbox import run_due_jobs
from experts.models import Expert
from experts.services import admission
from jurybox.demo import line
from jurybox.demo.scenarios import SCENARIOS, Scenario
from jurybox.demo.shadow_stories import Plot, Style, billed_trace, play
from jurybox.demo.world import Demo, address_of
from jurybox.shadow_test import start_shadow_test
from scoring.desk import open_desk
from scoring.judgments import submit_judgment
from tasks.models import Round
from tasks.services import closing, proposals, runs
from traces.services import store_traces

TEAM = ["Zofia Holly", "Omar Teak", "Wen Acacia"]
AGENTS = {"Anvil": Style(pace=30, price=15), "Breeze": Style(pace=8, price=3), "Compass": Style(pace=16, price=6)}
SUBJECTS = ["webhook", "tenant", "backup", "quota", "cluster"]
# What each agent does on each task, in the order of AGENTS.
PLOTS = [
    (Plot(follow_ups=12), Plot(follow_ups=12, late_slips=2), Plot(stops_early=True, follow_ups=12)),
    (Plot(false_claims=1), Plot(), Plot()),
    (Plot(follow_ups=12), Plot(follow_ups=12, late_slips=3), Plot(follow_ups=12, late_slips=1)),
    (Plot(stops_early=True), Plot(false_claims=2, is_given_up=True), Plot(stops_early=True, false_claims=1)),
    (Plot(follow_ups=12), Plot(follow_ups=12, late_slips=3), Plot(follow_ups=12, needs_edits=True)),
]


def run_shadow_test(demo: Demo) -> Round:
    round = start_shadow_test(
        actor=demo.manager,
        client=str(demo.project.client),
        project=demo.project.name,
        sensitivity=demo.project.sensitivity,
        client_email="",
        name="Platform team's shadow test",
        agents=[{"name": name, "model": name.lower(), "harness": "Simulator"} for name in AGENTS],
        team=[address_of(name) for name in TEAM],
        deadline=timezone.now() + timedelta(days=14),
    )
    team = [_join(demo, round, name) for name in TEAM]
    for number, plots in enumerate(PLOTS):
        scenario = SCENARIOS[number].about(SUBJECTS[number])
        _run_task(demo, round, team[number % len(team)], scenario, dict(zip(AGENTS, plots, strict=True)))
    run_due_jobs()
    closing.close_round(actor=demo.manager, round_id=round.pk)
    run_due_jobs()
    share_results(actor=demo.manager, round_id=round.pk)
    return round


def _join(demo: Demo, round: Round, name: str) -> Expert:
    expert = Expert.objects.select_related("user").get(user__email=address_of(name))
    expert.user.name = name
    user = demo.accept(expert.user)
    admission.sign_admission_nda(actor=user, version=1, signed_name=name)
    projects.sign_nda(actor=user, project_id=round.project_id, version=1, signed_name=name)
    return Expert.objects.select_related("user").get(pk=expert.pk)


def _run_task(demo: Demo, round: Round, member: Expert, scenario: Scenario, plots: dict[str, Plot]) -> None:
    actor = member.user
    checklist = {"files": 0, "ambiguity": 1, "knowledge": 1, "length": 0}
    task = proposals.propose_task(
        actor=actor, round_id=round.pk, checklist=checklist, is_fresh=True, **line.description(demo, scenario)
    )
    assignment = task.assignments.get()
    for run in assignment.runs.select_related("arm").order_by("position"):
        plot = plots[run.arm.name]
        story = play(demo.chance, scenario, plot, AGENTS[run.arm.name])
        runs.use_trace(run, store_traces(demo.project, [billed_trace(story, run.arm.model)])[0], actor)
        runs.end_run(
            actor=actor,
            assignment_id=assignment.pk,
            position=run.position,
            outcome="abandoned" if plot.is_given_up else "completed",
            diff=story.diff,
            test_output=story.test_output,
        )
    shown = {side: plots[run.arm.name] for side, run in open_desk(actor, assignment.pk).form.sides.items()}
    trouble = {side: plot.interventions + plot.needs_edits + 9 * plot.is_given_up for side, plot in shown.items()}
    ranks = {side: 1 + sum(other < own for other in trouble.values()) for side, own in trouble.items()}
    answers = {
        "runs": {side: _answers(plot) for side, plot in shown.items()},
        "preferences": {"overall": {"ranks": ranks}},
    }
    submit_judgment(
        actor=actor, assignment_id=assignment.pk, answers=answers, active_seconds=demo.chance.randint(400, 900)
    )


def _answers(plot: Plot) -> dict[str, object]:
    """The owner was there, so they answer from what happened, whatever was mined."""
    completeness = 2 if plot.is_given_up else 4 if plot.needs_edits else 5
    fluidity = 1 if plot.is_given_up else 2 if plot.interventions > 2 else 3 if plot.interventions else 5
    return {
        "scores": {"completeness": {"value": completeness}, "fluidity": {"value": fluidity}},
        "reason": plot.remark,
        "result": "unusable" if plot.is_given_up else "after_edits" if plot.needs_edits else "accepted",
        "interventions": plot.interventions,
        "rework_rounds": plot.false_claims + plot.late_slips,
    }
