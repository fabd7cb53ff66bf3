"""Sits the exam through the real services."""

from qa.exams.attempts import start_attempt
from qa.references import expected_scores
from tests.judging import judge


def reference_scores(task):
    return {score.dimension: score.value for score in expected_scores(task.reference)}


def sit_exam(expert, scores=reference_scores):
    """`scores` gives each task's scores, as `judge` takes them."""
    attempt = start_attempt(actor=expert.user)
    for entry in attempt.entries.all():
        judge(entry.assignment, scores(entry.assignment.task))
    attempt.refresh_from_db()
    expert.refresh_from_db()
    return attempt
