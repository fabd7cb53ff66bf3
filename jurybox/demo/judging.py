"""What a simulated expert fills in."""

from statistics import fmean

from jurybox.demo.simulation import Habit
from jurybox.demo.stories import Story
from jurybox.demo.world import Demo
from scoring.answers import Answers
from scoring.form import OVERALL, Form, form_of
from scoring.judgments import submit_judgment
from scoring.models import Judgment
from tasks.models import Assignment

SAME_WITHIN = 0.3  # of mean score


def _run_answers(form: Form, story: Story, scores: dict[str, int], is_careful: bool) -> Answers:
    findings = {key: story.findings[key] for key in scores}
    weakest = findings[min(scores, key=scores.__getitem__)]
    faults = [finding for finding in findings.values() if finding.failure]
    answers: Answers = {
        "scores": {key: {"value": value, "reason": "Looks fine."} for key, value in scores.items()},
        "reason": "Looks fine.",
    }
    if is_careful:
        answers = {
            "scores": {
                key: {"value": scores[key], "reason": finding.remark, "citations": [finding.step]}
                for key, finding in findings.items()
            },
            "reason": weakest.remark,
            "citations": [weakest.step],
            "labels": {str(f.step): f.failure or "good" for f in findings.values()},
        }
    if form.is_owner:
        result = "accepted" if story.findings["completeness"] not in faults else "after_edits"
        answers |= {"result": result, "interventions": story.steps[-1].turn - 1, "rework_rounds": 0}
    return answers


def _preference(means: dict[str, float]) -> Answers:
    ranks = {side: 1 + sum(other > own + SAME_WITHIN for other in means.values()) for side, own in means.items()}
    ranks = {side: 1 + sum(other < own for other in ranks.values()) for side, own in ranks.items()}
    is_tie = list(ranks.values()) == [1, 1]
    return {"ranks": ranks, "tie": ("both_good" if means["A"] >= 3 else "both_bad") if is_tie else ""}


def _criteria(stories: dict[str, Story]) -> list[Answers]:
    texts = {"completeness": "Leaves no test failing", "error_repair": "Reports test results truthfully"}
    texts["context"] = "Keeps to the constraint in the prompt"
    met = {key: {side: not story.findings[key].failure for side, story in stories.items()} for key in texts}
    return [{"text": text, "met": met[key]} for key, text in texts.items() if len(set(met[key].values())) > 1]


def judge(demo: Demo, assignment: Assignment, seconds: int | None = None) -> Judgment:
    form, rater = form_of(assignment), demo.raters[assignment.expert_id]
    is_careful = rater.habit == Habit.HONEST
    stories = {side: demo.stories[run.trace_id] for side, run in form.sides.items() if run.trace_id}
    scores = {
        side: {dimension.key: rater.score(demo.chance, story.quality[dimension.key]) for dimension in form.dimensions}
        for side, story in stories.items()
    }

    def merit(side: str, key: str) -> float:
        return fmean(scores[side].values()) if key == OVERALL else scores[side][key]

    answers = {
        "runs": {side: _run_answers(form, story, scores[side], is_careful) for side, story in stories.items()},
        "preferences": {key: _preference({s: merit(s, key) for s in stories}) for key in form.preference_keys},
        "criteria": _criteria(stories) if is_careful else [],
        "comment": f"I read the cited steps again. {stories['A'].findings['completeness'].remark}"
        * form.is_adjudicator,
    }
    # The careless raters take their time too, so that it is their scores that give them away.
    seconds = seconds or demo.chance.randint(150, 420) * len(stories)
    return submit_judgment(
        actor=assignment.expert.user, assignment_id=assignment.pk, answers=answers, active_seconds=seconds
    )
