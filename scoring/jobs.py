import scoring.moving_in.services  # noqa: F401 (registers its job)
from core.events import subscribe
from scoring.judgments import empty_draft
from scoring.models import Draft, Judgment
from scoring.rubrics import rubric_of
from tasks.models import Round
from tasks.services.notices import pay_for_judgment
from tasks.services.stations import after_judgment


@subscribe("round.opened")
def pin_rubric(round_id: int) -> None:
    rubric_of(Round.objects.get(pk=round_id))


@subscribe("judgment.submitted")
def move_task_on(judgment_id: int) -> None:
    judgment = Judgment.objects.select_related("assignment").get(pk=judgment_id)
    after_judgment(judgment.assignment)
    pay_for_judgment(judgment.assignment)
    # A later draft belongs to a rework.
    empty_draft(Draft.objects.filter(assignment=judgment.assignment_id, saved_at__lte=judgment.submitted_at))
