"""The pages on which managers make gold."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.access import acting_user, require_manager
from compliance.models import Role, User
from core.admin import admin_page
from core.errors import RuleError
from core.forms import refusals_shown_on
from qa.access import managed
from qa.gold import authoring
from qa.gold.forms import TOLERANCES, AnswerForm, GoldTaskForm
from qa.gold.sheet import counted_runs
from qa.models import Gold, Verdict
from qa.queue_sources import page_of
from qa.references import expected_scores
from tasks.access import access_task, visible_rounds
from tasks.models import Round, Task

PAGE_SIZE = 50


class RoundForm(forms.Form):
    round = forms.ModelChoiceField(Round.objects.none(), required=False)

    def __init__(self, request: HttpRequest, rounds: QuerySet[Round], empty_label: str | None) -> None:
        super().__init__(request.GET)
        self.fields["round"] = forms.ModelChoiceField(rounds.order_by("-pk"), required=False, empty_label=empty_label)

    def chosen(self) -> Round | None:
        return self.cleaned_data["round"] if self.is_valid() else None


class PromoteForm(forms.Form):
    tasks = forms.ModelMultipleChoiceField(Task.objects.none())
    tolerance = forms.TypedChoiceField(label="Scores must match", choices=TOLERANCES, coerce=int, initial=1)

    def __init__(self, request: HttpRequest, tasks: QuerySet[Task]) -> None:
        super().__init__(request.POST or None)
        refusals = {"required": "Tick the tasks to promote.", "invalid_choice": "One of those can no longer be gold."}
        self.fields["tasks"] = forms.ModelMultipleChoiceField(tasks, error_messages=refusals)


def _crumbs() -> list[tuple[str, str]]:
    return [("Gold tasks", reverse("admin:qa_gold_changelist"))]


def _promote(request: HttpRequest, user: User, tasks: list[Task], tolerance: int) -> None:
    refusals: Counter[str] = Counter()
    for task in tasks:
        try:
            authoring.promote_task(actor=user, task_id=task.pk, tolerance=tolerance)
        except RuleError as refusal:
            refusals[refusal.message] += 1
    if done := len(tasks) - refusals.total():
        messages.success(request, f"Promoted {done} of {len(tasks)} to gold.")
    for message, count in refusals.items():
        messages.error(request, f"{count} refused. {message}")


def gold_candidates(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    require_manager(user)
    round_form = RoundForm(request, visible_rounds(user, Role.MANAGER), "Every round")
    tasks = managed(user, authoring.candidates()).defer(*Task.HEAVY_FIELDS)
    if round := round_form.chosen():
        tasks = tasks.filter(round=round)
    agreed = Verdict.objects.filter(task=OuterRef("pk"), is_current=True, method=Verdict.Method.CONSENSUS)
    form = PromoteForm(request, tasks)
    if form.is_valid():
        _promote(request, user, list(form.cleaned_data["tasks"]), form.cleaned_data["tolerance"])
        return redirect("admin:qa_gold_changelist")
    listed = tasks.annotate(is_agreed=Exists(agreed)).select_related("round__study", "stack").order_by("purpose", "-pk")
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"form": form, "round_form": round_form, "page": page, "crumbs": _crumbs()}
    return admin_page(request, "admin/qa/gold_candidates.html", "Promote settled tasks", **context)


def write_gold(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    require_manager(user)
    rounds = visible_rounds(user, Role.MANAGER).filter(status=Round.Status.OPEN)
    round_form = RoundForm(request, rounds, None)
    round = round_form.chosen() or rounds.order_by("pk").last()
    form = GoldTaskForm(round, *((request.POST, request.FILES) if request.POST else ())) if round else None
    if round and form and form.is_valid():
        with refusals_shown_on(form):
            runs = form.read_runs(user)
            task = authoring.write_gold_task(actor=user, round_id=round.pk, runs=runs, **form.description())
            messages.success(request, "The task is stored. It becomes gold once you have given its answer.")
            return redirect("gold_answer", task.pk)
    context = {"form": form, "round": round, "round_form": round_form, "crumbs": _crumbs()}
    return admin_page(request, "admin/qa/write_gold.html", "Write gold", **context)


def gold_answer(request: HttpRequest, task_id: int) -> HttpResponse:
    user = acting_user(request)
    task = access_task(user, task_id)
    gold, runs = Gold.objects.filter(source=task).first(), counted_runs(task)
    if not gold and not authoring.candidates().filter(pk=task.pk).exists():
        raise RuleError("Only a settled task can be gold.")
    form = AnswerForm(request.POST or None, runs, authoring.graded_dimensions(task))
    verdict = Verdict.objects.current().filter(task=task).first()
    if gold:
        ranks = {int(position): rank for position, rank in gold.reference.ranks.items()}
        form.start_from(expected_scores(gold.reference), ranks, gold.reference.explanation)
    elif verdict:
        form.start_from(*authoring.answer_from_verdict(task, verdict))
    if form.is_valid():
        with refusals_shown_on(form):
            if gold:
                authoring.correct_gold(actor=user, gold_id=gold.pk, **form.answer())
                messages.success(request, "The answer is corrected, and everyone who met it is graded again.")
            else:
                gold = authoring.make_gold(actor=user, task_id=task.pk, **form.answer())
                messages.success(request, "The task is gold now.")
            return redirect(page_of(gold))
    context = {"form": form, "task": task, "runs": runs, "gold": gold, "verdict": verdict, "crumbs": _crumbs()}
    return admin_page(
        request, "admin/qa/gold_answer.html", "Correct the answer" if gold else "Give the answer", **context
    )
