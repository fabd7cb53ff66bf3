"""A log that cites a draw counts as randomised, so it must be the one conversation that the draw was for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.db.models import Q

from analytics.logs.facts import FactChecker, LogFacts
from analytics.logs.storing import NewLog, new_log
from analytics.models import Draw, LogUpload, MinedTrace
from core.errors import RuleError
from traces.formats.model import Trace


def drawn_log(log_upload: LogUpload, trace: Trace, facts: LogFacts, position: int, checker: FactChecker) -> NewLog:
    """The draw supplies the arm and the user where they are not given."""
    try:
        draw = Draw.objects.select_related("arm").get(project=log_upload.project_id, pk=UUID(facts.draw))
    except (ValueError, Draw.DoesNotExist):
        raise RuleError("This project has no such draw. Send the id that the draw returned.") from None
    arm_id = facts.arm_id
    with suppress(RuleError):  # its model does not tell the arm
        arm_id = arm_id or checker.arm_of(trace)
    if arm_id not in (None, draw.arm_id):
        raise RuleError(f"Its draw gave {draw.arm}, and this log is of another arm.")
    if facts.user not in ("", draw.user):
        raise RuleError("Its draw was for another user. Send the same user id with the draw and the log.")
    log = new_log(log_upload, trace, replace(facts, arm_id=draw.arm_id, user=draw.user), position)
    if log.row.date < draw.drawn_at.date() - timedelta(days=1):  # the client's day may lag ours
        raise RuleError(f"It is dated {log.row.date}, before its draw on {draw.drawn_at.date()}.")
    log.row.draw = draw
    return log


def misused_draws(project_id: int, logs: Sequence[NewLog]) -> list[tuple[NewLog, str]]:
    """Each log that cannot have its draw, with the reason. A log may be sent again, or grow, under the same draw."""
    drawn = [log.row for log in logs if log.row.draw_id]
    if not drawn:
        return []
    same_draw = Q(draw__in=[row.draw_id for row in drawn])
    same_log = Q(project=project_id, identity__in=[row.identity for row in drawn]) & ~Q(identity="")
    stored = list(MinedTrace.objects.filter(same_draw | same_log).values_list("identity", "draw"))
    draw_of: dict[str, UUID | None] = dict(stored)
    log_of = {draw: identity for identity, draw in draw_of.items()}
    refused = []
    for log in logs:
        identity, draw = log.row.identity, log.row.draw_id
        if draw and log_of.get(draw, identity) != identity:
            refused.append((log, "Another log already has its draw. Draw once for each conversation."))
        elif draw and draw_of.get(identity, draw) != draw:
            refused.append((log, "It was already sent without this draw. Remove that upload, then send it again."))
        else:
            draw_of.setdefault(identity, draw)
            log_of[draw] = identity
    return refused
