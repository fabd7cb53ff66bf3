"""The workforce as a CSV file."""

from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from core.downloads import csv_download

_WORKFORCE_COLUMNS = {
    "email": lambda expert: expert.user.email,
    "name": lambda expert: expert.user.name,
    "status": lambda expert: expert.status,
    "stacks": lambda expert: ", ".join(stack.name for stack in expert.stacks.all()),
    "tiers": lambda expert: ", ".join(f"{tier.stack} {tier.level}" for tier in expert.held),
    "years": lambda expert: expert.years_of_experience,
    "accepted": lambda expert: expert.accepted_work,
    "clearance": lambda expert: expert.get_clearance_display().lower(),
    "employers": lambda expert: expert.employers,
    "languages": lambda expert: expert.languages,
    "time zone": lambda expert: expert.user.time_zone,
    "hours a week": lambda expert: expert.hours_a_week,
    "away until": lambda expert: expert.away_until,
}


def workforce_table(experts: QuerySet[Any]) -> StreamingHttpResponse:
    """For the rows of the admin's list, which come with their tiers and accepted work."""
    rows = ([read(expert) for read in _WORKFORCE_COLUMNS.values()] for expert in experts.iterator(500))
    return csv_download("experts", list(_WORKFORCE_COLUMNS), rows)
