"""A file does not say what its raters could choose from, so the manager does."""

import re
from collections.abc import Hashable

from core.errors import RuleError
from core.tables import quoted
from scoring.rating_columns import label_key
from scoring.rubric_editing import MAX_NAME_CHARACTERS, MIN_LEVELS

USUAL_SCALE = "1-5"
MAX_LEVELS = 11  # more than a rubric written here has, since 0 to 10 is common elsewhere
_RANGE = re.compile(r"(-?\d{1,6})\s*(?:-|–|\.\.|to)\s*(-?\d{1,6})")


class Scale:
    """From a range such as `0-10`, or from labels in order, worst first: `Bad, Fair, Good`."""

    def __init__(self, text: str) -> None:
        if match := _RANGE.fullmatch(text.strip()):
            self.labels = [str(number) for number in range(int(match[1]), int(match[2]) + 1)[: MAX_LEVELS + 1]]
        else:
            self.labels = [label.strip() for label in text.split(";" if ";" in text else ",")]
        self._levels: dict[Hashable, int] = {label_key(label): level for level, label in enumerate(self.labels, 1)}
        is_sound = all(0 < len(label) <= MAX_NAME_CHARACTERS for label in self.labels)
        if not (is_sound and MIN_LEVELS <= len(self._levels) == len(self.labels) <= MAX_LEVELS):
            raise RuleError(
                f"{quoted(text)} is no scale. Give {MIN_LEVELS} to {MAX_LEVELS} different levels, worst first: "
                'a range such as "1-5", or labels such as "Bad, Fair, Good".'
            )

    def level(self, value: str) -> int | None:
        return self._levels.get(label_key(value))

    @property
    def is_renumbered(self) -> bool:
        return any(label != str(level) for level, label in enumerate(self.labels, 1))
