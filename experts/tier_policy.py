"""What the policy makes of one expert's record in one stack. Nothing here touches the database."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from experts.models import Tier, TierProposal, TierRule

Kind = TierProposal.Kind


@dataclass(frozen=True)
class Record:
    years: int
    exam: int | None  # the best score in percent; None when the exam was waived
    accepted: int = 0
    right: int = 0
    checked: int = 0

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """Wilson's 95% interval for the share that was right, in percent."""
        if not self.checked:
            return 0, 100
        from stats.intervals import wilson

        interval = wilson(self.right, self.checked)
        return 100 * (interval.low or 0), 100 * (interval.high or 0)

    @property
    def quality(self) -> str:
        if not self.checked:
            return "not measured yet"
        low, high = self.bounds
        share = f"{100 * self.right / self.checked:.0f}%"
        return f"{share} ({self.right} of {self.checked} checked judgments; 95% interval {low:.0f} to {high:.0f})"


@dataclass(frozen=True)
class Requirement:
    name: str
    wanted: str
    held: str
    is_met: bool

    def __str__(self) -> str:
        return f"{self.name}: {self.held}; {'the tier takes' if self.is_met else 'short of'} {self.wanted}."


def requirements(rule: TierRule, record: Record, *, is_proven: bool) -> list[Requirement]:
    """With `is_proven` the whole interval must reach the quality asked. Without, it need only touch it."""
    low, high = record.bounds
    exam = "waived" if record.exam is None else f"{record.exam}%"
    passes_exam = record.exam is None or record.exam >= rule.min_exam
    asked = [
        (rule.min_years, "Years of experience", "", str(record.years), record.years >= rule.min_years),
        (rule.min_exam, "Exam", "%", exam, passes_exam),
        (rule.min_accepted, "Accepted judgments", "", str(record.accepted), record.accepted >= rule.min_accepted),
        (rule.min_quality, "Quality", "%", record.quality, (low if is_proven else high) >= rule.min_quality),
    ]
    return [Requirement(name, f"{least}{unit}", held, met) for least, name, unit, held, met in asked if least]


def promotion_requirements(rule: TierRule, record: Record, tier: Tier, min_sample: int) -> list[Requirement]:
    fresh = max(record.checked - tier.sample, 0)
    sample = Requirement("Judgments checked since the last change", str(min_sample), str(fresh), fresh >= min_sample)
    return [*requirements(rule, record, is_proven=True), sample]


@dataclass(frozen=True)
class Advice:
    kind: Kind
    level: int
    evidence: str


def _advice(kind: Kind, level: int, needs: list[Requirement], opening: str = "") -> Advice:
    lines = [opening, *map(str, needs)] if needs else [opening, f"Tier {level} has no requirements."]
    return Advice(kind, level, "\n".join(filter(None, lines)))


def _first_tier(rules: Mapping[int, TierRule], record: Record) -> Advice | None:
    advice = None
    for level in sorted(rules):
        needs = requirements(rules[level], record, is_proven=False)
        if not all(need.is_met for need in needs):
            break
        advice = _advice(Kind.FIRST, level, needs)
    return advice


def advise(
    rules: Mapping[int, TierRule], record: Record, tier: Tier | None, *, min_sample: int, now: datetime
) -> Advice | None:
    """`tier` is their newest in the stack, expired or not. A tier moves one step at a time.

    Only measured quality leads down: a manager who set a tier above someone's years or exam score meant to.
    """
    if tier is None:
        return _first_tier(rules, record)
    if tier.is_withdrawal:
        return None
    if rule := rules.get(tier.level + 1):
        needs = promotion_requirements(rule, record, tier, min_sample)
        if all(need.is_met for need in needs):
            return _advice(Kind.PROMOTION, rule.level, needs)
    rule = rules[tier.level]
    if tier.level > 1 and record.checked - tier.sample >= min_sample and record.bounds[1] < rule.min_quality:
        evidence = f"Quality: {record.quality}. All of that interval is below tier {tier.level}'s {rule.min_quality}%."
        return Advice(Kind.DEMOTION, tier.level - 1, evidence)
    if tier.expires_at and tier.expires_at <= now + Tier.RENEWAL_NOTICE:
        needs = requirements(rule, record, is_proven=False)
        return _advice(Kind.RENEWAL, tier.level, needs, f"The tier's last day is {tier.expires_at:%d %b %Y}.")
    return None
