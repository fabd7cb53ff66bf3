"""The vocabulary of the route tables. Each app has a module in `tables/` with `build(world)`, `ROUTES` and `ROWS`."""

from collections.abc import Callable
from dataclasses import dataclass

# Planted in the text of the world's project. It may never reach someone from another project.
MARKER = "PLANTED"

INSIDERS = {"manager", "auditor", "client", "expert", "colleague"}  # the colleague is in the pool, with no seat
OUTSIDERS = {"other_manager", "other_auditor", "other_client", "other_expert", "superuser", "anonymous"}
EVERYONE = INSIDERS | OUTSIDERS
SIGNED_IN = EVERYONE - {"anonymous"}
MANAGERS = {"manager", "other_manager", "superuser"}
STAFF = MANAGERS | {"auditor", "other_auditor"}
EXPERTS = {"expert", "colleague", "other_expert"}


@dataclass(frozen=True)
class Route:
    """Who gets through to a named URL. `args` gives its arguments, from the world's project."""

    allowed: set[str]
    args: Callable = lambda world: []
    method: str = "get"


@dataclass(frozen=True)
class Row:
    """The admin pages of one model: who opens this sample row, its list, and who may change it."""

    get: Callable
    sees: frozenset | set = frozenset({"manager", "auditor"})
    lists: frozenset | set = frozenset(STAFF)
    changes: frozenset | set = frozenset({"manager"})
