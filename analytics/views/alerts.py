from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from analytics.access import access_alert
from analytics.alerts import acknowledge_alert
from analytics.design import anchor_of
from analytics.evidence import Question, ranked_tasks, task_sheets
from analytics.exhibits.parts import evidence
from analytics.exhibits.scores import regression
from analytics.forms import NoteForm
from analytics.results import shown_result
from analytics.views.layout import Reader
from compliance import audit
from compliance.access import acting_user
from compliance.models import Role
from core.forms import refusals_shown_on

WORST_TASKS = 3


def alert(request: HttpRequest, alert_id: int) -> HttpResponse:
    user = acting_user(request)
    alert = access_alert(user, alert_id, *[Role.MANAGER] * (request.method == "POST"))
    reader, round = Reader.of(request, alert.project), alert.round
    form = NoteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_shown_on(form):
            acknowledge_alert(actor=user, alert_id=alert.pk, **form.cleaned_data)
            messages.success(request, "The alert is acknowledged.")
            return redirect(alert)
    result = shown_result(user, round)
    assert result, "a round with an alert has opened"
    question = Question(alert.arm_id, alert.dimension, anchor_of(result.data) if alert.is_anchored else None)
    ranked = ranked_tasks(result, question)
    worst = ranked[:WORST_TASKS]
    audit.record("results.evidence_viewed", actor=user, target=round, tasks=[entry.task_id for entry in worst])
    return reader.exhibits_page(
        "analytics/alert.html",
        str(alert),
        [regression(result.data | {"regression": alert.look.data})],
        [],
        crumbs=[*reader.crumbs(round.study), (f"Round {round.number}", reverse("round_results", args=[round.pk]))],
        alert=alert,
        form=form,
        is_provisional=result.is_provisional,
        sheets=task_sheets(result.data, question, worst),
        task_count=len(ranked),
        all_tasks=evidence(round.pk, arm=question.arm, dimension=question.dimension, against=question.against),
    )
