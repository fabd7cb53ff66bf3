from collections.abc import Callable

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from compliance.access import acting_user
from core.errors import RuleError
from core.forms import ReasonForm, refusals_shown_on, show_refusal
from experts import ledger
from experts.models import LEVELS, Work
from tasks.access import authored_tasks, pooled_rounds, visible_assignments
from tasks.checklist import DIFFICULTY_BY_POINTS, describe
from tasks.eligibility import waived_tiers
from tasks.forms import ProposalForm, TaskTextForm
from tasks.models import Round, Study, Task
from tasks.services import proposals, snapshots
from tasks.targets import wants


def _task_form_page(request: HttpRequest, form: ProposalForm, round: Round, save: Callable[[], Task]) -> HttpResponse:
    user, is_repeat = acting_user(request), False
    if form.is_valid():
        try:
            upload = form.cleaned_data["snapshot"]
            snapshot = snapshots.redacted_snapshot(upload) if upload else None
            task = save()
            if snapshot:
                snapshots.attach_snapshot(actor=user, task_id=task.pk, snapshot=snapshot)
            assignment = visible_assignments(user).filter(task=task).first()
            return redirect("assignment", assignment.pk) if assignment else redirect("own_task", task.pk)
        except RuleError as refusal:
            show_refusal(form, refusal)
            is_repeat = refusal.code == "near_duplicate"
    rates, arms = ledger.current_rates(), Study.ARM_COUNT[round.study.mode]
    pay = [(level, arms * rates.get((Work.RUN, level), 0) + rates.get((Work.OWNER, level), 0)) for level in LEVELS]
    context = {"form": form, "round": round, "is_repeat": is_repeat, "pay": pay if any(rates.values()) else []}
    tiers = dict(user.expert.tiers.current().values_list("stack", "level"))
    if round.study.is_shadow_test:
        tiers = waived_tiers()
        form.fields["code_source"].initial, form.fields["rights"].initial = (
            "Our team's own code",
            Task.Rights.EVALUATION,
        )
    context |= {"wants": wants([round])[round.pk], "arms": arms}
    context["grading"] = {
        "difficulties": DIFFICULTY_BY_POINTS,
        "tiers": tiers,
        "isGraded": not round.study.is_shadow_test,
    }
    return render(request, "tasks/proposal.html", context)


def propose(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    round = get_object_or_404(pooled_rounds(user).select_related("study"), pk=round_id)
    form = ProposalForm(request.POST or None, request.FILES or None)

    def save() -> Task:
        once = {name: form.cleaned_data[name] for name in ("key", "is_fresh")}
        return proposals.propose_task(actor=user, round_id=round_id, **once, **form.description())

    return _task_form_page(request, form, round, save)


def revise(request: HttpRequest, task_id: int) -> HttpResponse:
    user = acting_user(request)
    task = get_object_or_404(authored_tasks(user).select_related("round__study"), pk=task_id)
    initial = model_to_dict(task, [name for name in TaskTextForm.base_fields if name != "snapshot"]) | task.checklist
    form = ProposalForm(request.POST or None, request.FILES or None, initial=initial)
    return _task_form_page(
        request, form, task.round, lambda: proposals.revise_task(actor=user, task_id=task_id, **form.description())
    )


def own_task(request: HttpRequest, task_id: int) -> HttpResponse:
    user = acting_user(request)
    task = get_object_or_404(authored_tasks(user).select_related("round__study", "stack"), pk=task_id)
    form = ReasonForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            proposals.withdraw_task(actor=user, task_id=task_id, **form.cleaned_data)
            messages.success(request, "The task is withdrawn. It will not be shown to anyone else or released.")
            return redirect("own_task", task_id)
    context = {
        "task": task,
        "form": form,
        "checklist": describe(task.checklist),
        "assignment": visible_assignments(user).filter(task=task).first(),
        "has_ended": task.station in Task.ENDED,
    }
    return render(request, "tasks/own_task.html", context)
