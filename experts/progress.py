"""Where an expert stands, shaped for their own pages and for the manager's."""

from dataclasses import dataclass
from decimal import Decimal

from experts import ledger
from experts.models import LEVELS, Expert, Policy, Stack, Tier, TierRule, Work
from experts.records import stack_records
from experts.tier_policy import Record, Requirement, promotion_requirements

PATH = [*Expert.APPLYING, *Expert.WORKING]


def admission_steps(expert: Expert) -> list[tuple[str, str]]:
    """Each step's label, and whether it is done, current or ahead. Empty for someone who has left the path."""
    if expert.status not in PATH:
        return []
    here = PATH.index(Expert.Status(expert.status))
    return [
        (str(step.label), "done" if place < here else "current" if place == here else "ahead")
        for place, step in enumerate(PATH)
    ]


@dataclass(frozen=True)
class StackProgress:
    stack: Stack
    tier: Tier | None
    record: Record
    next_level: int | None
    needs: list[Requirement]


def stack_progress(expert: Expert) -> list[StackProgress]:
    records = {stack_id: found for (_, stack_id), found in stack_records([expert.pk]).items()}
    rules, min_sample = {rule.level: rule for rule in TierRule.objects.all()}, Policy.current().min_sample
    progress = []
    for stack in Stack.objects.filter(pk__in=records):
        tier, record = records[stack.pk].tier, records[stack.pk].record
        rule = rules.get(tier.level + 1) if tier and tier.is_current else None
        needs = promotion_requirements(rule, record, tier, min_sample) if rule and tier else []
        progress.append(StackProgress(stack, tier, record, rule.level if rule else None, needs))
    return progress


def rate_table() -> list[tuple[str, list[Decimal | None]]]:
    """A row for each kind of work and a cell for each difficulty. Empty while no rate is set."""
    rates = ledger.current_rates()
    return [(str(work.label), [rates.get((work, level)) for level in LEVELS]) for work in Work] if rates else []
