"""The working experts, counted by stack, tier and experience. These are full counts, so they have no interval."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from core.charts import chart
from experts.models import LEVELS, Expert, Stack, Tier

EXPERIENCE_BANDS = [("0–2", 2), ("3–5", 5), ("6–9", 9), ("10–14", 14), ("15+", 60)]
Counts = list[tuple[str, int]]


@dataclass(frozen=True)
class Pool:
    size: int
    part_time: int
    part_time_hours: int
    away: int
    cover: list[tuple[Stack, list[int]]]  # how many hold at least each tier
    by_tier: Counts
    by_years: Counts

    @property
    def full_time(self) -> int:
        return self.size - self.part_time

    @property
    def by_stack(self) -> Counts:
        return sorted(((stack.name, counts[0]) for stack, counts in self.cover), key=lambda pair: -pair[1])


def working_pool() -> Pool:
    working = Expert.objects.filter(status__in=Expert.WORKING)
    experts = list(working.only("years_of_experience", "hours_a_week", "away_until"))
    tiers = list(Tier.objects.current().filter(expert__in=working).values_list("expert", "stack", "level"))
    held = Counter((stack, level) for _, stack, level in tiers)
    best = {expert: level for expert, _, level in sorted(tiers, key=lambda tier: tier[2])}
    highest = Counter(best.get(expert.pk, 0) for expert in experts)
    bands = Counter(next(name for name, most in EXPERIENCE_BANDS if e.years_of_experience <= most) for e in experts)
    hours = [expert.hours_a_week for expert in experts if expert.hours_a_week]
    return Pool(
        size=len(experts),
        part_time=len(hours),
        part_time_hours=sum(hours),
        away=sum(expert.is_away for expert in experts),
        cover=[
            (stack, [sum(held[stack.pk, level] for level in LEVELS if level >= least) for least in LEVELS])
            for stack in Stack.objects.all()
        ],
        by_tier=[(f"Tier {level}", highest[level]) for level in reversed(LEVELS)] + [("No tier", highest[0])],
        by_years=[(name, bands[name]) for name, _ in EXPERIENCE_BANDS],
    )


@chart
def count_bars(subject: str, counts: Counts) -> Any:
    import altair as alt

    data = alt.Data(values=[{"name": name, "experts": number} for name, number in counts])
    most = max([1, *(number for _, number in counts)])
    base = alt.Chart(data).encode(
        y=alt.Y("name:N", sort=None, title=None, axis=alt.Axis(ticks=False, domain=False, labelPadding=8)),
        x=alt.X("experts:Q", axis=None, scale=alt.Scale(domain=[0, most])),
    )
    layers = base.mark_bar(cornerRadiusEnd=3) + base.mark_text(align="left", dx=5).encode(text="experts:Q")
    description = f"Experts by {subject}: " + ", ".join(f"{name}: {number}" for name, number in counts)
    return layers.properties(width=200, height=alt.Step(26), description=description)
