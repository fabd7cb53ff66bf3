"""The ways to cut a round's tasks. A cut is written `facet:value`, as in `stack:Python`."""

from dataclasses import dataclass

from core.errors import RuleError
from tasks.models import Category

FACETS = {"stack": "Stack", "category": "Category", "difficulty": "Difficulty", "length": "Trace length"}
# By a task's longest trace, so that its runs stay together.
LENGTHS = {
    "short": (0, "Under 20 steps"),
    "medium": (20, "20 to 59 steps"),
    "long": (60, "60 to 199 steps"),
    "very_long": (200, "200 steps or more"),
}


def length_band(steps: int) -> str:
    return [band for band, (least, _) in LENGTHS.items() if steps >= least][-1]


@dataclass(frozen=True)
class Cut:
    facet: str
    value: str

    def __str__(self) -> str:
        return f"{self.facet}:{self.value}"

    @property
    def label(self) -> str:
        names = {
            "category": dict(Category.choices),
            "difficulty": {self.value: f"Difficulty {self.value}"},
            "length": {band: label for band, (_, label) in LENGTHS.items()},
        }
        return str(names.get(self.facet, {}).get(self.value, self.value))

    @property
    def order(self) -> tuple[int, int, str]:
        least = LENGTHS[self.value][0] if self.facet == "length" else 0
        return list(FACETS).index(self.facet), least, self.label.casefold()


def parse_cut(text: str | None) -> Cut | None:
    if not text:
        return None
    facet, _, value = text.partition(":")
    if facet not in FACETS or not value or (facet == "length" and value not in LENGTHS):
        raise RuleError(
            f"A cut is a facet and a value, as in stack:Python. The facets are {', '.join(FACETS)}.", code="invalid"
        )
    return Cut(facet, value)
