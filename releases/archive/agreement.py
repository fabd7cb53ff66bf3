"""Alpha from released score rows. `jurybox verify` compares it with the gate's, which was read from the database."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from releases.archive.tables import Row


class Ratings:
    """An item is one run on one dimension. Only independent scores of whole runs count."""

    def __init__(self) -> None:
        self._columns: dict[str, array[int]] = defaultdict(lambda: array("q"))

    def add(self, scores: Iterable[Row]) -> None:
        for row in scores:
            if row["is_independent"] and row["turn"] is None and row["value"] is not None:
                self._columns[row["dimension"]].extend((row["task_id"], row["run_id"], row["value"]))

    def alpha(self, dimension: str, *, draws: int = 1000) -> dict[str, Any]:
        import numpy as np

        from stats.alpha import alpha

        tasks, runs, values = np.array(self._columns[dimension], dtype=np.int64).reshape(-1, 3).T
        found = alpha(runs, values, level="ordinal", tasks=tasks, draws=draws)
        return {
            "level": found.level,
            "alpha": found.estimate,
            "alpha_low": found.low,
            "alpha_high": found.high,
            "items": found.items,
            "ratings": found.ratings,
            "raw_agreement": found.raw_agreement,
            "reason": found.reason,
        }
