"""How a round's experts appear to its client."""

import secrets
from collections.abc import Iterable

from django.db.models import Q

from experts.models import Expert
from releases.archive.masking import Masker
from releases.models import Pseudonym
from tasks.models import Assignment, Round, Task
from traces.blinding.people import Person

EXPERIENCE_BANDS = {10: "10+ years", 6: "6-9 years", 3: "3-5 years", 0: "0-2 years"}


def experience_band(years: int) -> str:
    return next(band for least, band in EXPERIENCE_BANDS.items() if years >= least)


class People:
    def __init__(self, round: Round) -> None:
        seated = Assignment.objects.filter(task__round=round).values("expert")
        authors = round.tasks.exclude(author=None).values("author")
        experts = Expert.objects.filter(
            Q(pk__in=seated) | Q(pk__in=authors) | Q(pk__in=round.study.pool.values("expert"))
        )
        found = list(experts.order_by("pk").values_list("pk", "user__name", "user__email", "years_of_experience"))
        self._people = {pk: Person(name, email) for pk, name, email, _ in found}
        self.experience = {pk: experience_band(years) for pk, _, _, years in found}
        imported = experts.filter(status=Expert.Status.IMPORTED).values_list("pk", flat=True)
        self.experience |= dict.fromkeys(imported, "unknown")
        client_id = round.project.client_id
        drawn = [
            Pseudonym(client_id=client_id, expert_id=pk, label=f"expert-{secrets.token_hex(5)}") for pk in self._people
        ]
        Pseudonym.objects.bulk_create(drawn, ignore_conflicts=True)  # those who have one keep it
        self.pseudonyms = dict(Pseudonym.objects.filter(client=client_id).values_list("expert", "label"))

    def masker(self, expert_ids: Iterable[int] | None = None) -> Masker:
        """For these experts, or else for everyone in the round."""
        return Masker(self._people[pk] for pk in sorted(self._people if expert_ids is None else expert_ids))


def masker_of(task: Task) -> Masker:
    """For one task, what a build masks in it."""
    experts = Expert.objects.filter(Q(pk__in=task.assignments.values("expert")) | Q(pk=task.author_id))
    return Masker(Person(*found) for found in experts.order_by("pk").values_list("user__name", "user__email"))
