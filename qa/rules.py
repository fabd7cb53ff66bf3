"""Rules that managers edit: a measure, a condition and an action. A rule acts once each time that it begins to hold."""

import math
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from compliance import audit
from compliance.access import access_project
from compliance.models import Role, User
from core.errors import RuleError
from core.events import publish
from core.prepared import prepared
from core.validation import refuse_field, save_valid
from experts.models import Expert
from qa import consequences
from qa.access import lock_managed, refuse_own_work
from qa.measures import Reading, read_measures
from qa.models import CheckRates, Firing, Flag, Rule
from tasks.models import PoolMember

Measure, Condition, Action = Rule.Measure, Rule.Condition, Rule.Action

RULE_FIELDS = ["measure", "condition", "limit", "min_sample", "action", "is_active"]
RATE_FIELDS = ["gold_percent", "probation_percent", "raised_percent", "spot_check_percent"]
DEFAULT_RULES = [
    (Measure.GOLD_ACCURACY, Condition.BELOW, 70, 3, Action.RAISE_GOLD),
    (Measure.GOLD_ACCURACY, Condition.BELOW, 40, 10, Action.PAUSE),
    (Measure.CONFIRMED_FLAGS, Condition.ABOVE, 10, 10, Action.RAISE_GOLD),
    (Measure.REJECTED, Condition.ABOVE, 50, 5, Action.PAUSE),
    (Measure.CORRELATION, Condition.BELOW, 0.2, 30, Action.PROPOSE_LOWER),
]


@transaction.atomic
def set_up_checks(project_id: int) -> None:
    """Give a project its rates and the default rules, the first time that it needs them."""
    rates, is_new = CheckRates.objects.get_or_create(project_id=project_id)
    if is_new:
        rules = [dict(zip(RULE_FIELDS, values, strict=False)) for values in DEFAULT_RULES]
        Rule.objects.bulk_create(Rule(project_id=project_id, **values) for values in rules)
        audit.record("checks.set_up", actor=None, target=rates)


@transaction.atomic
def set_rates(*, actor: User, project_id: int, **changes: int) -> CheckRates:
    set_up_checks(access_project(actor, project_id, Role.MANAGER).pk)
    rates = CheckRates.objects.select_for_update(no_key=True).get(project=project_id)
    changed = save_valid(rates, RATE_FIELDS, **changes)
    audit.record("checks.rates_set", actor=actor, target=rates, **{name: changes[name] for name in changed})
    return rates


def _save_rule(rule: Rule, actor: User, event: str, values: dict[str, Any]) -> Rule:
    low, high = (-1, 1) if values.get("measure", rule.measure) == Measure.CORRELATION else (0, 100)
    if not low <= values.get("limit", math.nan if rule.limit is None else rule.limit) <= high:
        raise refuse_field("limit", f"The limit for this measure lies between {low} and {high}.")
    save_valid(rule, RULE_FIELDS, **values)
    audit.record(event, actor=actor, target=rule, terms={name: getattr(rule, name) for name in RULE_FIELDS})
    pooled = PoolMember.objects.filter(study__project=rule.project_id).values_list("expert", flat=True)
    queue_review(rule.project_id, [*pooled, *rule.firings.filter(ended_at=None).values_list("expert", flat=True)])
    return rule


@transaction.atomic
def add_rule(*, actor: User, project_id: int, **values: Any) -> Rule:
    set_up_checks(access_project(actor, project_id, Role.MANAGER).pk)
    return _save_rule(Rule(project_id=project_id), actor, "rule.added", values)


@transaction.atomic
def update_rule(*, actor: User, rule_id: int, **changes: Any) -> Rule:
    return _save_rule(lock_managed(actor, Rule.objects.all(), rule_id), actor, "rule.updated", changes)


def queue_review(project_id: int, expert_ids: Iterable[int]) -> None:
    """Have the project's rules applied to these experts, once the caller's transaction commits."""
    for expert_id in sorted(set(expert_ids)):
        publish("measures.changed", project_id=project_id, expert_id=expert_id)


@prepared
def _confirmed_flag(project_id: int, expert_id: int) -> QuerySet[Flag]:
    return Flag.objects.filter(expert=expert_id, project=project_id, status=Flag.Status.CONFIRMED).order_by()[:1]


def review_if_flagged(project_id: int, expert_id: int) -> None:
    """Ordinary work moves one measure: it thins out confirmed flags, and adds to their sample."""
    if _confirmed_flag.first(project_id, expert_id):
        queue_review(project_id, [expert_id])


def holds(rule: Rule, reading: Reading) -> bool:
    if not rule.is_active or reading.value is None or reading.n < rule.min_sample:
        return False
    return reading.value < rule.limit if rule.condition == Condition.BELOW else reading.value > rule.limit


@transaction.atomic
def apply_rules(project_id: int, expert_id: int) -> None:
    """Safe to repeat."""
    expert = Expert.objects.select_for_update(no_key=True).get(pk=expert_id)
    readings = read_measures(project_id, expert_id)
    under_way = Firing.objects.filter(expert=expert, rule__project=project_id, ended_at=None)
    episodes = {firing.rule_id: firing for firing in under_way}
    for rule in Rule.objects.filter(project=project_id).order_by("pk"):
        reading, episode = readings[rule.measure], episodes.get(rule.pk)
        if episode and not (holds(rule, reading) and episode.action == rule.action):
            under_way.filter(pk=episode.pk).update(ended_at=timezone.now())
            audit.record("rule.ceased", actor=None, target=rule, expert=expert.pk)
            episode = None
        if episode is None and holds(rule, reading):
            _fire(rule, expert, reading)


def _fire(rule: Rule, expert: Expert, reading: Reading) -> None:
    summary = f"{rule.measure_name}: {reading}, which {rule.get_condition_display()} {rule.limit_text}."
    firing = Firing(rule=rule, expert=expert, summary=summary, action=rule.action)
    if rule.action == Action.RAISE_GOLD:
        firing.effect = "They meet more gold while this holds."
    elif rule.action != Action.PAUSE:
        step = 1 if rule.action == Action.PROPOSE_HIGHER else -1
        firing.effect = consequences.propose_tier_change(expert, rule.project_id, step, rule.measure_name, reading.n)
    elif expert.status in Expert.WORKING:
        firing.paused_from, firing.effect = expert.status, "They take no work until a manager has looked."
        consequences.pause(expert)
    else:
        firing.effect = "They were not working, so nothing changed."
    firing.save()
    audit.record("rule.fired", actor=None, target=rule, expert=expert.pk, firing=firing.pk, does=rule.action)


def pauses_to_review() -> QuerySet[Firing]:
    return Firing.objects.filter(reviewed_at=None, expert__status=Expert.Status.SUSPENDED).exclude(paused_from="")


@transaction.atomic
def review_pause(*, actor: User, firing_id: int, resume: bool) -> None:
    """Let a paused expert work again, or leave them suspended. The rule stays quiet until it has ceased to hold."""
    firing = lock_managed(actor, Firing.objects.select_related("expert", "rule"), firing_id, "rule__project")
    refuse_own_work(actor, firing.expert)
    if not pauses_to_review().filter(pk=firing.pk).exists():
        raise RuleError("This expert is not waiting for the review of a pause.", code="conflict")
    firing.reviewed_by, firing.reviewed_at = actor, timezone.now()
    firing.save(update_fields=["reviewed_by", "reviewed_at"])
    audit.record("pause.reviewed", actor=actor, target=firing, project_id=firing.rule.project_id, resumed=resume)
    if resume:
        consequences.resume(firing.expert, Expert.Status(firing.paused_from), actor=actor)
