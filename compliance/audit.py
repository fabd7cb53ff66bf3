"""The audit log. Services insert events; a periodic job seals them into a hash chain, so writers never queue."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC
from typing import Any, NamedTuple

from django.core.cache import cache
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.db.models import Max, Model

from compliance.models import AuditEvent, AuditHead, Project, User

SEAL_BATCH = 500
ONE_READ_SECONDS = 600


def record(
    action: str, *, actor: User | None, target: Model | None, project_id: int | None = None, **details: Any
) -> None:
    """Call this inside the transaction that makes the change. `details` are ids, numbers and codes, never free text.

    `actor` is None for the system. The project is the target's `project_id` unless one is given.
    """
    if project_id is None:
        project_id = target.pk if isinstance(target, Project) else getattr(target, "project_id", None)
    AuditEvent.objects.create(
        action=action,
        actor=actor,
        project_id=project_id,
        target_type=target._meta.label_lower if target else "",
        target_id=str(target.pk) if target else "",
        details=json.loads(json.dumps(details, cls=DjangoJSONEncoder)),
    )


def record_read(action: str, *, actor: User, target: Model, **details: Any) -> None:
    """Scrolling and paging make many requests, which count as one read for ten minutes."""
    key = ":".join(map(str, ["read", action, actor.pk, target._meta.label, target.pk, *details.values()]))
    if not cache.get(key):
        record(action, actor=actor, target=target, **details)
        cache.set(key, True, ONE_READ_SECONDS)


def _digest(event: AuditEvent, previous: str) -> str:
    content = [
        previous,
        event.sequence,
        event.at.astimezone(UTC).isoformat(),
        event.actor_id,
        event.project_id,
        event.action,
        event.target_type,
        event.target_id,
        event.details,
    ]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def seal() -> AuditHead:
    """Chain every event that is not yet sealed, and return the chain's head."""
    AuditHead.objects.get_or_create(pk=1)
    while True:
        with transaction.atomic():
            head = AuditHead.objects.select_for_update().get()
            events = list(AuditEvent.objects.filter(sequence=None).order_by("pk")[:SEAL_BATCH])
            for event in events:
                event.sequence = head.sequence = head.sequence + 1
                event.digest = head.digest = _digest(event, head.digest)
            # An upsert is several times quicker than bulk_update's CASE for each row.
            AuditEvent.objects.bulk_create(
                events, update_conflicts=True, unique_fields=["id"], update_fields=["sequence", "digest"]
            )
            head.save()
        if len(events) < SEAL_BATCH:
            return head


@dataclass(frozen=True)
class ChainCheck:
    sealed: int
    unsealed: int
    digest: str
    problem: str | None


class KnownHead(NamedTuple):
    """Where the chain once ended, from a record that whoever can write to the log may not reach."""

    source: str
    sequence: int
    digest: str


def verify_chain(known: Iterable[KnownHead] = ()) -> ChainCheck:
    waiting = sorted((head for head in known if head.sequence), key=lambda head: -head.sequence)
    # Read first: sealing moves the head and its events together, so none can be seen past a head that is read later.
    last = AuditEvent.objects.aggregate(last=Max("sequence"))["last"] or 0
    head = AuditHead.objects.first() or AuditHead()
    count, digest, problem = 0, "", None
    for event in AuditEvent.objects.filter(sequence__lte=max(head.sequence, last)).order_by("sequence").iterator():
        if event.sequence != count + 1:
            problem = f"Event {count + 1} was removed."
        elif event.digest != _digest(event, digest):
            problem = f"Event {event.sequence} was edited or moved."
        while not problem and waiting and waiting[-1].sequence == event.sequence:
            if (witness := waiting.pop()).digest != event.digest:
                problem = f"The chain to event {event.sequence} was rewritten: {witness.source} holds another digest."
        if problem:
            break
        count, digest = count + 1, event.digest
    if problem is None and waiting:
        problem = f"It was cut off after event {count}: {waiting[0].source} holds event {waiting[0].sequence}."
    if problem is None and (count, digest) != (head.sequence, head.digest):
        problem = f"The chain should end at event {head.sequence}, but it ends differently, at event {count}."
    return ChainCheck(count, AuditEvent.objects.filter(sequence=None).count(), digest, problem)
