"""What this app adds to the managers' review queue."""

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse

from compliance.models import User
from qa import queue
from qa.access import managed
from qa.models import ClientDispute
from releases.models import Release, RoundRequest


def uncorrected_disputes() -> QuerySet[ClientDispute]:
    """Those that were upheld, while the version that they are about is still the client's latest."""
    same_round = Release.objects.filter(round=OuterRef("task__round"))
    standing = same_round.filter(version=OuterRef("release_version"), status=Release.Status.PUBLISHED)
    later = same_round.filter(version__gt=OuterRef("release_version"), status__in=Release.DELIVERED)
    return ClientDispute.objects.filter(Exists(standing), ~Exists(later), outcome=ClientDispute.Outcome.UPHELD)


def _uncorrected(user: User) -> QuerySet[ClientDispute]:
    return managed(user, uncorrected_disputes()).select_related("task__round__study", "answered_by").order_by("pk")


def _describe_upheld(dispute: ClientDispute) -> queue.Item:
    task, path = dispute.task, reverse("round_release", args=[dispute.task.round_id])
    return queue.Item(
        task.title, path, dispute.answer[:200], str(dispute.answered_by), str(task.round), dispute.answered_at
    )


def _unsigned(user: User) -> QuerySet[Release]:
    waiting = Release.objects.filter(status=Release.Status.WAITING).exclude(requested_by=user)
    return managed(user, waiting).select_related("round__study", "project", "requested_by").order_by("pk")


def _describe_release(release: Release) -> queue.Item:
    path = reverse("round_release", args=[release.round_id])
    return queue.Item(
        str(release), path, release.note[:200], str(release.requested_by), str(release.project), release.requested_at
    )


def _unanswered(user: User) -> QuerySet[RoundRequest]:
    waiting = RoundRequest.objects.filter(status=RoundRequest.Status.OPEN)
    return managed(user, waiting).select_related("study", "project", "asked_by").order_by("pk")


def _describe_request(request: RoundRequest) -> queue.Item:
    path = reverse("admin:releases_roundrequest_change", args=[request.pk])
    return queue.Item(
        str(request), path, request.details[:200], str(request.asked_by), str(request.project), request.asked_at
    )


queue.add_source(
    queue.Source(
        "signatures", "Releases to sign", "Another manager has signed first.", _unsigned, _describe_release, order=4
    )
)
queue.add_source(
    queue.Source(
        "rounds",
        "Requests for a round",
        "A client wants a new version tested.",
        _unanswered,
        _describe_request,
        order=6,
    )
)
queue.add_source(
    queue.Source(
        "upheld",
        "Upheld disputes to correct",
        "Release a correction, or withdraw the release.",
        _uncorrected,
        _describe_upheld,
        order=7,
    )
)
