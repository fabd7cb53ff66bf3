from celery import shared_task

from compliance.access import nda_readers
from core.events import subscribe
from core.outbox import every
from experts.access import may_read_nda
from experts.models import Expert
from experts.services import admission, proposals

nda_readers.append(may_read_nda)


@every(hours=6)
@shared_task
def review_tiers() -> None:
    proposals.review_all_tiers()


@subscribe("tier_policy.changed")
def apply_policy() -> None:
    proposals.review_all_tiers()


@subscribe("nda.signed")
def start_probation(user_id: int, **_: object) -> None:
    for expert in Expert.objects.filter(user=user_id, status=Expert.Status.NDA):
        admission.start_probation_if_signed(expert.pk)
