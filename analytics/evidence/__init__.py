"""The tasks, reasons and cited steps behind a figure."""

from analytics.evidence.question import Question, parse_question, ranked_tasks
from analytics.evidence.sheets import task_sheets

__all__ = ["Question", "parse_question", "ranked_tasks", "task_sheets"]
