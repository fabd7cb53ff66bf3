"""Reads what the tier policy needs to know of many experts, in a fixed number of queries."""

from collections.abc import Collection
from dataclasses import dataclass

from experts.models import ExamResult, Expert, Quality, Tier
from experts.tier_policy import Record

Place = tuple[int, int]  # an expert's id and a stack's


@dataclass(frozen=True)
class StackRecord:
    record: Record
    tier: Tier | None  # the newest, expired or not


def stack_records(expert_ids: Collection[int]) -> dict[Place, StackRecord]:
    """For each stack that an expert lists or has had a tier in."""
    years = dict(Expert.objects.filter(pk__in=expert_ids).values_list("pk", "years_of_experience"))
    exams: dict[int, int] = {}
    for result in ExamResult.objects.filter(expert__in=expert_ids):
        exams[result.expert_id] = max(result.percent, exams.get(result.expert_id, 0))
    qualities = {
        (row.expert_id, row.stack_id): (row.accepted, row.right, row.checked)
        for row in Quality.objects.filter(expert__in=expert_ids)
    }
    tiers = {(row.expert_id, row.stack_id): row for row in Tier.objects.filter(expert__in=expert_ids, ended_at=None)}
    listed = Expert.stacks.through.objects.filter(expert__in=expert_ids).values_list("expert", "stack")
    return {
        place: StackRecord(Record(years[place[0]], exams.get(place[0]), *qualities.get(place, ())), tiers.get(place))
        for place in sorted({*listed, *tiers})
    }
