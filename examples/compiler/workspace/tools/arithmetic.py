"""What both machines share: Pebble's 32-bit arithmetic."""

from collections.abc import Callable


class MachineError(Exception):
    """The code is malformed, or did something that the machine does not allow."""


def wrap(value: int) -> int:
    return (value + 2**31) % 2**32 - 2**31


def divide(a: int, b: int) -> int:
    if b == 0:
        return 0
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": lambda a, b: wrap(a + b),
    "sub": lambda a, b: wrap(a - b),
    "mul": lambda a, b: wrap(a * b),
    "div": lambda a, b: wrap(divide(a, b)),
    "mod": lambda a, b: wrap(a - b * divide(a, b)),
    "eq": lambda a, b: int(a == b),
    "ne": lambda a, b: int(a != b),
    "lt": lambda a, b: int(a < b),
    "le": lambda a, b: int(a <= b),
    "gt": lambda a, b: int(a > b),
    "ge": lambda a, b: int(a >= b),
}
