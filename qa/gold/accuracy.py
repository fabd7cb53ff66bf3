from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Count, Q

from qa.models import Gold, GoldResult
from tasks.models import Round, Task

if TYPE_CHECKING:
    from stats.intervals import Interval


@dataclass(frozen=True)
class GoldAccuracy:
    right: int
    total: int
    is_on: bool  # gold was judged in the round, or can be: the rate is above 0 and some gold fits

    @property
    def interval(self) -> "Interval":
        from stats.intervals import wilson  # only on demand, so that a release's build does without SciPy

        return wilson(self.right, self.total)


def gold_accuracy(round: Round) -> GoldAccuracy:
    results = GoldResult.objects.counted().filter(judgment__task__round=round)
    counts = results.aggregate(total=Count("pk"), right=Count("pk", filter=Q(is_right=True)))
    on_offer = round.tasks.filter(
        purpose=Task.Purpose.GOLD, source__gold__status=Gold.Status.IN_USE, project__check_rates__gold_percent__gt=0
    )
    right, total = counts["right"], counts["total"]
    return GoldAccuracy(right, total, is_on=total > 0 or on_offer.exists())
