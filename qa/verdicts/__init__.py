"""From a task's judgments to its verdict: by consensus, an added reviewer, an adjudicator or a manager."""

from qa.verdicts.rulings import adjudicate, awaiting_manager
from qa.verdicts.settling import settle_task
from qa.verdicts.waiting import settle_waiting_tasks

__all__ = ["adjudicate", "awaiting_manager", "settle_task", "settle_waiting_tasks"]
