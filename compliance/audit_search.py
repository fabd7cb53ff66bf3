"""Finding audit events, and saying them in words."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import islice
from typing import Any

from django.apps import apps
from django.db.models import CharField, Model, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.text import capfirst

from compliance.models import AuditEvent, User

READS = Q(action__endswith="viewed")
DOWNLOADS = Q(action__endswith="downloaded") | Q(action__endswith="exported")
SIGN_INS = Q(action__startswith="account.sign") | Q(action__in=["second_factor.refused", "second_factor.code_used"])
_REVEALS = Q(action="arm.revealed")
KINDS = {
    "reads": ("Reads", READS),
    "unblinding": ("Unblinding", _REVEALS | Q(action="task.judgments_viewed") | READS & Q(details__blind=False)),
    "downloads": ("Downloads", DOWNLOADS),
    "sign-ins": ("Sign-ins", SIGN_INS),
    "changes": ("Changes", ~(READS | DOWNLOADS | SIGN_INS | _REVEALS)),
}
COLUMNS = ["time_utc", "person", "email", "what", "target", "project", "details", "action", "sequence", "digest"]
MOST_WORDS = 8
# An action reads as its code does, "round.closed" as "Round closed", but for these.
_WORDING = {
    "account.signed_in": "Signed in",
    "account.signed_out": "Signed out",
    "account.sign_in_failed": "Sign-in failed",
    "arm.revealed": "Arm's access details revealed",
    "expert.moved": "Expert's status changed",
    "nda.published": "NDA published",
    "nda.signed": "NDA signed",
    "pool.joined": "Expert joined a pool",
    "pool.left": "Expert left a pool",
}
# Targets that stand for a person, and the way from an account to each. Apps above add theirs.
people_paths = {"compliance.user": "pk"}
_PEOPLE_IN_DETAILS = {"user": "compliance.user", "expert": "experts.expert"}
Names = dict[tuple[str, str], str]


def matching(
    events: QuerySet[AuditEvent],
    *,
    q: str = "",
    person: str = "",
    project: Model | None = None,
    kind: str = "",
    target: str = "",
    first: date | None = None,
    last: date | None = None,
) -> QuerySet[AuditEvent]:
    """`person` finds what they did and what was done to them. Days are in the reader's time zone, both included."""
    conditions = [_with_word(word) for word in q.split()[:MOST_WORDS]]
    if person:
        conditions.append(_involving(person))
    if project:
        conditions.append(Q(project=project))
    if kind:
        conditions.append(KINDS[kind][1])
    if target:
        target_type, _, target_id = target.partition(":")
        conditions.append(Q(target_type=target_type, target_id=target_id))
    if first:
        conditions.append(Q(at__gte=timezone.make_aware(datetime.combine(first, time.min))))
    if last:
        conditions.append(Q(at__lte=timezone.make_aware(datetime.combine(last, time.max))))
    return events.filter(*conditions)


def _with_word(word: str) -> Q:
    word = word.lower().removeprefix("#")
    is_id = Q(target_id=word) | Q(target_id__startswith=word) if len(word) >= 8 else Q(target_id=word)
    reworded = [action for action, wording in _WORDING.items() if word in wording.lower()]
    return Q(action__contains=word) | Q(action__in=reworded) | Q(target_type__endswith=f".{word}") | is_id


def _involving(person: str) -> Q:
    people = User.objects.filter(Q(email__iexact=person) if "@" in person else Q(name__icontains=person))
    condition = Q(actor__in=people)
    for label, path in people_paths.items():
        condition |= Q(target_type=label, target_id__in=people.values(key=Cast(path, CharField())))
    return condition


def model_of(event: AuditEvent) -> type[Model] | None:
    try:
        return apps.get_model(event.target_type)
    except (LookupError, ValueError):
        return None


@dataclass(frozen=True)
class Line:
    event: AuditEvent
    person: str
    what: str
    target: str
    details: str


def in_words(events: Sequence[AuditEvent]) -> list[Line]:
    """Names are looked up now, so an erased person appears under their pseudonym."""
    names = _names_in(events)
    return [
        Line(event, _person(event), _what(event), _target(event, names), _details(event, names)) for event in events
    ]


def _names_in(events: Sequence[AuditEvent]) -> Names:
    wanted = {(event.target_type, event.target_id) for event in events}
    wanted |= {(label, str(event.details.get(key))) for event in events for key, label in _PEOPLE_IN_DETAILS.items()}
    condition = Q(pk=None)
    for label, path in people_paths.items():
        condition |= Q(**{f"{path}__in": [key for kind, key in wanted if kind == label and key.isdecimal()]})
    names: Names = {}
    for name, email, *keys in User.objects.filter(condition).values_list("name", "email", *people_paths.values()):
        names |= {(label, str(key)): name or email for label, key in zip(people_paths, keys, strict=True) if key}
    return names


def _person(event: AuditEvent) -> str:
    return str(
        event.actor or ("Someone" if event.action in ("account.sign_in_failed", "second_factor.refused") else "System")
    )


def _what(event: AuditEvent) -> str:
    return _WORDING.get(event.action) or event.action.replace(".", " ").replace("_", " ").capitalize()


def _target(event: AuditEvent, names: Names) -> str:
    if not event.target_type:
        return "No known account" if event.action.startswith("account.") else ""
    model = model_of(event)
    kind = capfirst(model._meta.verbose_name) if model else event.target_type
    short_id = event.target_id if event.target_id.isdecimal() else event.target_id[:8]
    return names.get((event.target_type, event.target_id)) or f"{kind} {short_id}"


def _details(event: AuditEvent, names: Names) -> str:
    return "; ".join(
        f"{key.replace('_', ' ')}: {names.get((_PEOPLE_IN_DETAILS.get(key, ''), str(value))) or _said(value)}"
        for key, value in sorted(event.details.items())
        if value not in (None, "", [], {})
    )


def _said(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return ", ".join(f"{key} {_said(item)}" for key, item in value.items())
    return ", ".join(map(_said, value)) if isinstance(value, list) else str(value)


def _all_lines(events: QuerySet[AuditEvent]) -> Iterator[Line]:
    rows = events.select_related("actor", "project").order_by("pk").iterator(1000)
    while batch := list(islice(rows, 1000)):
        yield from in_words(batch)


def table_rows(events: QuerySet[AuditEvent]) -> Iterator[list[Any]]:
    for line in _all_lines(events):
        event = line.event
        when, email = f"{event.at.astimezone(UTC):%Y-%m-%d %H:%M:%S}", event.actor and event.actor.email
        words = [line.what, line.target, event.project and event.project.name, line.details]
        yield [when, line.person, email, *words, event.action, event.sequence, event.digest]


def json_lines(events: QuerySet[AuditEvent]) -> Iterator[str]:
    """Each event as it is hashed, and in words."""
    stored = ["sequence", "actor_id", "project_id", "action", "target_type", "target_id", "details", "digest"]
    for line in _all_lines(events):
        record = {"at": line.event.at.astimezone(UTC).isoformat()} | {
            name: getattr(line.event, name) for name in stored
        }
        yield json.dumps(record | {"person": line.person, "what": line.what, "target": line.target}) + "\n"
