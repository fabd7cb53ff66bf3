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
    mix = defaultdict(list)
    groups = Task.objects.live_work().filter(round__in=rounds).values_list("round", "stack", "category", "difficulty")
    for round_id, *kind, count in groups.annotate(Count("pk")).order_by():
        mix[round_id].append((kind, count))

    def want(label: str, target: RoundTarget) -> Want:
        asked = (target.stack_id, target.category, target.difficulty)
        matching = (n for kind, n in mix[target.round_id] if all(a == b for a, b in zip(asked, kind, strict=True) if a))
        return Want(label, target.count, sum(matching))

    found = {round.pk: [want("Any task", RoundTarget(round=round, count=round.target_tasks))] for round in rounds}
    for target in RoundTarget.objects.filter(round__in=rounds).select_related("stack").order_by("pk"):
        found[target.round_id].append(want(str(target), target))
    return found
