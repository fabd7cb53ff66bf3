"""Checks and encodes what callers pass: parallel sequences with one entry for each rating."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

Values = Sequence[Any] | NDArray[Any]
"""A list, array or Series. Ids may be anything hashable. None and NaN mean "no rating"."""

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


class StatsError(ValueError):
    """Input that a method cannot take. The message is fit to show to a user."""


def same_length(*columns: Values | None) -> None:
    if len({len(column) for column in columns if column is not None}) > 1:
        raise StatsError("The columns differ in length. Give one entry in each for every rating.")


def check_share(name: str, share: float) -> None:
    if not 0 < share < 1:
        raise StatsError(f"The {name} must be between 0 and 1.")


def as_array(column: Values) -> NDArray[Any]:
    if isinstance(column, np.ndarray | pd.Series):
        return np.asarray(column)
    return np.fromiter(column, dtype=object, count=len(column))  # Keeps tuples whole, as ids.


def encode(ids: Values, keep: NDArray[np.bool_] | None = None) -> tuple[Codes, list[Any]]:
    """Number the ids from 0 in order of appearance, and return the numbers with the distinct ids."""
    array = ids if isinstance(ids, pd.Series) else as_array(ids)  # A Series of text is slow to convert.
    codes, distinct = pd.factorize(array if keep is None else array[keep])
    if (codes < 0).any():
        raise StatsError("An id is missing. Every rating needs one.")
    return codes, distinct.tolist()


def as_numbers(values: Values) -> Floats:
    """The values as floats, with NaN for the missing ones."""
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise StatsError("This method needs values that are numbers.") from None
    if (np.abs(numbers) > 1e100).any():
        raise StatsError("A value is infinite or too large to square.")
    return numbers


def as_outcomes(outcomes: Values) -> Floats:
    numbers = as_numbers(outcomes)
    if not ((numbers == 1) | (numbers == 0) | (numbers == -1)).all():
        raise StatsError("An outcome must be 1 (the first arm won), 0 (a tie) or -1 (the second arm won).")
    return numbers


def encode_scored(values: Values, *ids: Values) -> tuple[Floats, list[tuple[Codes, list[Any]]]]:
    """The numbers that are present, and each column of ids encoded over those rows."""
    same_length(values, *ids)
    numbers = as_numbers(values)
    present = ~np.isnan(numbers)
    return numbers[present], [encode(column, present) for column in ids]


def group_means(codes: Codes, numbers: Floats) -> Floats:
    return np.bincount(codes, numbers) / np.bincount(codes)


def cross_count(rows: Codes, columns: Codes, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)


@dataclass(frozen=True)
class Labels:
    """The ratings that have a value, as numbers that index `items` and `categories`."""

    present: NDArray[np.bool_]
    item_codes: Codes
    value_codes: Codes
    items: list[Any]
    categories: list[Any]

    def counts(self) -> sparse.csr_array:
        """How often each item got each value."""
        return cross_count(self.item_codes, self.value_codes, (len(self.items), len(self.categories)))


def encode_labels(items: Values, values: Values, categories: Values | None = None) -> Labels:
    """Without `categories`, the values seen are taken, sorted."""
    same_length(items, values)
    codes, distinct = pd.factorize(as_array(values))
    seen = distinct.tolist()
    ordered = sorted(seen, key=lambda value: (isinstance(value, str), value)) if categories is None else [*categories]
    places = {category: place for place, category in enumerate(ordered)}
    if len(places) < len(ordered):
        raise StatsError("A category is listed twice.")
    if strangers := [value for value in seen if value not in places]:
        raise StatsError(f"The value {strangers[0]!r} is not among the categories.")
    present = codes >= 0
    item_codes, item_ids = encode(items, present)
    value_codes = np.array([places[value] for value in seen], dtype=np.intp)[codes[present]]
    return Labels(present, item_codes, value_codes, item_ids, ordered)
