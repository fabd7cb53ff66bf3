from experts.models import Expert, Stack
from tests import factories
from tests.routes.entries import MANAGERS, Row


def shared(get):
    """The workforce belongs to no project, so all managers share it."""
    return Row(get, sees=MANAGERS, lists=MANAGERS, changes=MANAGERS)


ROWS = {
    Stack: shared(lambda w: factories.stack()),
    Expert: shared(lambda w: w.expert),
}
