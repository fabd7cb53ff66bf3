import scoring.moving_in.services  # noqa: F401 (registers its job)
from core.events import subscribe
from scoring.access import submitted_judgment
from scoring.judgments import empty_draft
from scoring.rubrics import rubric_of
from tasks.models import Round
from tasks.services.notices import pay_for_judgment
from tasks.services.stations import after_judgment


@subscribe("round.opened")
def pin_rubric(round_id: int) -> None:
    rubric_of(Round.objects.get(pk=round_id))


@subscribe("judgment.submitted")
def move_task_on(judgment_id: int) -> None:
    judgment = submitted_judgment(judgment_id)
    after_judgment(judgment.assignment)
    pay_for_judgment(judgment.assignment)
    # A later draft belongs to a rework.
    empty_draft(judgment.assignment_id, saved_by=judgment.submitted_at)
