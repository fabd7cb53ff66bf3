"""How a round's tasks measure up to its targets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count

from tasks.models import Round, RoundTarget, Task


@dataclass(frozen=True)
class Want:
    kind: str
    wanted: int
    present: int

    @property
    def missing(self) -> int:
        return max(0, self.wanted - self.present)


def wants(rounds: Sequence[Round]) -> dict[int, list[Want]]:
    """By round id: its overall target, then each narrower one."""
    targets = list(RoundTarget.objects.filter(round__in=rounds).select_related("stack").order_by("pk"))
    kinds = ("stack", "category", "difficulty") if targets else ()  # grouping doubles the time of counting
    mix = defaultdict(list)
    groups = Task.objects.live_work().filter(round__in=rounds).values_list("round", *kinds)
    for round_id, *kind, count in groups.annotate(number=Count("*")).order_by():
        mix[round_id].append((kind, count))

    found = {round.pk: [Want("Any task", round.target_tasks, sum(n for _, n in mix[round.pk]))] for round in rounds}
    for target in targets:
        asked = (target.stack_id, target.category, target.difficulty)
        matching = (n for kind, n in mix[target.round_id] if all(a == b for a, b in zip(asked, kind, strict=True) if a))
        found[target.round_id].append(Want(str(target), target.count, sum(matching)))
    return found
