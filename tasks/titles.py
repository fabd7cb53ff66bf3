"""Task titles for an expert's lists, which span tasks and so cannot ask `names_to_mask` for each."""

import re
from collections.abc import Callable

from compliance.models import User
from experts.access import workable_projects
from tasks.access import ARM_NAMES
from tasks.models import Arm
from traces.blinding import blind_text

Mask = Callable[[str], str]


def title_mask(user: User) -> Mask:
    """Hides the arms of all the expert's projects, at the cost of one query."""
    arms = Arm.objects.filter(project__in=workable_projects(user)).values_list(*ARM_NAMES)
    names = sorted({name for row in arms for name in row if name})

    def mask(title: str) -> str:
        # A title that was cut from its prompt may end in half of a name.
        return blind_text(re.sub(r"[!-~]+…$", "…", title), names=names)

    return mask
