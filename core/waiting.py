from typing import NamedTuple


class Waiting(NamedTuple):
    """One line of the admin home: so many things of one kind need a manager, and here they are."""

    label: str
    number: int
    path: str
