"""The kinds of work that `qa` itself puts in the review queue. Nobody is offered what is about their own work."""

from django.db.models import Model, QuerySet
from django.urls import reverse

from compliance.access import visible_projects
from compliance.models import Role, User
from experts.models import Expert
from qa.access import managed
from qa.exclusion import corrections_due
from qa.models import Appeal, Exclusion, Firing, Flag, Gold, SpotCheck
from qa.queue import Item, Source
from qa.rules import pauses_to_review
from qa.spot_checks import waiting_checks
from qa.verdicts import awaiting_manager
from tasks.models import Task


def heavy_fields(task_path: str) -> list[str]:
    return [f"{task_path}__{name}" for name in Task.HEAVY_FIELDS]


def page_of(row: Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def _pauses(user: User) -> QuerySet[Firing]:
    pauses = managed(user, pauses_to_review(), "rule__project").exclude(expert__user=user)
    return pauses.select_related("expert__user", "rule__project").order_by("pk")


def _pause(firing: Firing) -> Item:
    who, where = str(firing.expert), str(firing.rule.project)
    return Item("Paused by a rule", page_of(firing), firing.summary, who, where, firing.fired_at)


def _ruling(task: Task) -> Item:
    return Item(task.title, reverse("rule_on_task", args=[task.pk]), where=str(task.round))


def _appeals(user: User) -> QuerySet[Appeal]:
    appeals = managed(user, Appeal.objects.filter(outcome=""), "spot_check__project")
    return (
        appeals.exclude(spot_check__judgment__expert__user=user)
        .select_related("spot_check__judgment__expert__user", "spot_check__judgment__task__round__study")
        .defer(*heavy_fields("spot_check__judgment__task"))
        .order_by("pk")
    )


def _appeal(appeal: Appeal) -> Item:
    check = appeal.spot_check
    title, judgment = f"{check.get_outcome_display()}: {check.judgment.task}", check.judgment
    return Item(
        title, page_of(appeal), appeal.reason, str(judgment.expert), str(judgment.task.round), appeal.created_at
    )


def _flags(user: User) -> QuerySet[Flag]:
    flags = managed(user, Flag.objects.filter(status=Flag.Status.OPEN)).exclude(expert__user=user)
    related = flags.select_related("expert__user", "round__study", "judgment__task__round__study")
    return related.defer(*heavy_fields("judgment__task")).order_by("pk")


def _flag(flag: Flag) -> Item:
    return Item(str(flag), page_of(flag), flag.evidence, str(flag.expert), str(flag.in_round), flag.raised_at)


def _checks(user: User) -> QuerySet[SpotCheck]:
    checks = managed(user, waiting_checks()).exclude(judgment__expert__in=Expert.objects.filter(user=user))
    related = checks.select_related("judgment__expert__user", "judgment__task__round__study")
    return related.defer(*heavy_fields("judgment__task")).order_by("pk")


def _check(check: SpotCheck) -> Item:
    task = check.judgment.task
    return Item(task.title, page_of(check), check.why, str(check.judgment.expert), str(task.round), check.created_at)


def _suspect_gold(user: User) -> QuerySet[Gold]:
    suspect = managed(user, Gold.objects.filter(status=Gold.Status.SUSPECT))
    return suspect.select_related("source", "project").defer(*heavy_fields("source")).order_by("suspected_at", "pk")


def _gold(gold: Gold) -> Item:
    return Item(str(gold), page_of(gold), gold.note, where=str(gold.project), since=gold.suspected_at)


def _corrections(user: User) -> QuerySet[Exclusion]:
    due = corrections_due(visible_projects(user, Role.MANAGER))
    return due.select_related("expert__user", "round__study").order_by("pk")


def _correction(exclusion: Exclusion) -> Item:
    title = "Release the round again" if exclusion.carried_out_at else "Reopen the round"
    who, where = str(exclusion.expert), str(exclusion.round)
    return Item(title, page_of(exclusion), exclusion.reason, who, where, exclusion.decided_at)


SOURCES = [
    Source("pauses", "Paused experts", "A rule stopped their work until you have looked.", _pauses, _pause, 10),
    Source(
        "rulings",
        "Tasks awaiting a ruling",
        "The experts disagree, and no adjudicator is at hand.",
        lambda user: awaiting_manager(user).select_related("round__study"),
        _ruling,
        20,
    ),
    Source("appeals", "Appeals", "An expert contests a rejection, or a return for rework.", _appeals, _appeal, 30),
    Source("flags", "Flags", "A flag is a reason to look. By itself it changes nothing.", _flags, _flag, 40),
    Source("checks", "Spot checks", "Accept each judgment, return it for rework or reject it.", _checks, _check, 50),
    Source(
        "gold",
        "Suspect gold",
        "Its answer may be wrong. Until you decide, it is not served and counts against nobody.",
        _suspect_gold,
        _gold,
        60,
    ),
    Source(
        "corrections",
        "Releases to correct",
        "A release holds work that has since been excluded.",
        _corrections,
        _correction,
        110,
    ),
]
