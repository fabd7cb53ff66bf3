"""How an app tells the apps above it that something happened."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from celery import shared_task

from core.outbox import enqueue

Subscriber = Callable[..., None]
_subscribers: dict[str, list[Subscriber]] = defaultdict(list)


def subscribe(*names: str) -> Callable[[Subscriber], Subscriber]:
    """Register a function, in an app's `jobs.py`, to get an event's payload as keyword arguments, at least once."""

    def register(subscriber: Subscriber) -> Subscriber:
        for name in names:
            _subscribers[name].append(subscriber)
        return subscriber

    return register


def publish(name: str, /, **payload: Any) -> None:
    enqueue(deliver, event=name, payload=payload)


# Batched: the sweep runs these in bulk, since a Celery message for each submit would cost more than the submit.
@shared_task(batched=True)
def deliver(event: str, payload: dict[str, Any]) -> None:
    for subscriber in _subscribers[event]:
        subscriber(**payload)
