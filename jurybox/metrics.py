"""Prometheus metrics. Requests are counted by each server; the rest is read from the database at each scrape.

Under gunicorn, the server's processes count in files that a scrape adds up. `prometheus_client` chooses that way as it
is imported, so only requests import this module.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from django.core.files.storage import default_storage
from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from compliance.models import AuditEvent
from core import outbox
from core.files import storage_problem
from core.models import Job
from harness.queue import QUEUE

_this_process = CollectorRegistry()
_requests = Counter("jurybox_requests", "Requests answered.", ["method", "route", "status"], registry=_this_process)
_durations = Histogram(
    "jurybox_request_seconds",
    "Time until the answer began.",
    ["route"],
    buckets=[0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registry=_this_process,
)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    _requests.labels(method, route, status).inc()
    _durations.labels(route).observe(seconds)


def exposition(services: dict[str, bool]) -> bytes:
    in_files = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    counted = MultiProcessCollector(None) if in_files else _this_process
    return generate_latest(counted) + generate_latest(_Installation(services))


@dataclass
class _Installation(Collector):
    services: dict[str, bool]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        services = self.services | {"storage": storage_problem(default_storage) is None}
        yield _gauge("service_up", "Whether this server reaches it.", "service", services)
        if not self.services["database"]:
            return
        now, none = timezone.now(), {"default": 0.0, QUEUE: 0.0}
        due = list(outbox.due_jobs().order_by().values_list("queue").annotate(Count("pk"), Min("run_at")))
        counts = {queue or "default": count for queue, count, _ in due}
        waits = {queue or "default": (now - oldest).total_seconds() for queue, _, oldest in due}
        failed = Job.objects.filter(status=Job.Status.FAILED).values_list("queue").annotate(Count("pk"))
        failures = {queue or "default": count for queue, count in failed}
        yield _gauge("jobs_waiting", "Jobs that are due, and that no worker has taken.", "queue", none | counts)
        yield _gauge("jobs_wait_seconds", "How long the oldest of them has waited.", "queue", none | waits)
        yield _gauge("jobs_failed", "Jobs that have used up their attempts.", "queue", none | failures)
        unsealed = AuditEvent.objects.filter(sequence=None).order_by("pk").values_list("at", flat=True).first()
        yield GaugeMetricFamily(
            "jurybox_audit_unsealed_seconds",
            "The age of the oldest audit event that is not sealed. It grows when beat or the workers have stopped.",
            (now - (unsealed or now)).total_seconds(),
        )


def _gauge(name: str, meaning: str, label: str, values: dict) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"jurybox_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
