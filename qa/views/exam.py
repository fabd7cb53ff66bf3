"""The applicant's exam page, and the pages on which managers add items."""

from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from compliance.access import acting_user
from compliance.models import User
from core.admin import admin_page
from core.errors import RuleError
from core.forms import refusals_shown_on
from experts.access import own_expert
from experts.models import Policy
from qa.exams import attempts, items, practice
from qa.gold.authoring import graded_dimensions
from qa.gold.forms import AnswerForm, read_one_trace
from qa.gold.sheet import counted_runs
from qa.models import ExamItem
from qa.references import expected_scores
from tasks.models import Assignment, Task
from traces.viewer import TraceView, serve


@require_safe
def exam(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    attempts.settle_attempt(own_expert(user).pk)  # an applicant gets here sooner than the job that follows a submit
    items.exam_round()
    expert, policy = own_expert(user), Policy.current()
    attempt = attempts.attempt_under_way(expert.pk)
    entries = attempt.entries.select_related("assignment__task") if attempt else []
    own = Assignment.objects.filter(expert=expert, task=OuterRef("pk"), status=Assignment.Status.COUNTED)
    for_practice = items.items_in_use(Task.Purpose.PRACTICE).defer(*Task.HEAVY_FIELDS).annotate(is_done=Exists(own))
    context = {
        "expert": expert,
        "policy": policy,
        "attempt": attempt,
        "assignments": [entry.assignment for entry in entries],
        "obstacle": attempts.obstacle_to_exam(expert, policy),
        "attempts_left": policy.max_attempts - expert.failed_exams,
        "result": expert.exam_results.order_by("pk").last(),
        "may_practise": practice.may_practise(expert),
        "practice": for_practice.select_related("stack"),
    }
    return render(request, "qa/exam.html", context)


@require_POST
def start_exam(request: HttpRequest) -> HttpResponse:
    try:
        attempts.start_attempt(actor=acting_user(request))
    except RuleError as refusal:
        messages.warning(request, refusal.message)
    return redirect("exam")


@require_POST
def practise(request: HttpRequest, task_id: int) -> HttpResponse:
    return redirect("workbench", practice.open_practice(actor=acting_user(request), task_id=task_id).pk)


class ItemForm(forms.ModelForm):
    purpose = forms.ChoiceField(
        label="For", choices=[(purpose, purpose.label) for purpose in items.PURPOSES], initial=Task.Purpose.EXAM
    )
    trace = forms.FileField(help_text="One conversation, in any format that Jurybox reads.")
    is_public = forms.BooleanField(label="Neither the task nor the trace holds a client's data")

    class Meta:
        model = Task
        fields = ["purpose", "prompt", "acceptance_criteria", "stack"]
        widgets = {"prompt": forms.Textarea({"rows": 6}), "acceptance_criteria": forms.Textarea({"rows": 3})}


def _crumbs() -> list[tuple[str, str]]:
    return [("Exam items", reverse("admin:qa_examitem_changelist"))]


def add_exam_item(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    items.require_examiner(user)
    form = ItemForm(*((request.POST, request.FILES) if request.POST else ()))
    if form.is_valid():
        with refusals_shown_on(form):
            trace = read_one_trace(user, items.exam_round().project, "trace", form.cleaned_data["trace"])
            values = {name: form.cleaned_data[name] for name in ItemForm.Meta.fields}
            item = items.add_item(actor=user, trace=trace, **values)
            messages.success(request, "The item is stored. It comes into use once you have given its answer.")
            return redirect("exam_item_answer", item.pk)
    context = {
        "form": form,
        "explanation": "First the task and its trace, then its answer. Applicants read it before they sign any NDA.",
        "back": reverse("admin:qa_examitem_changelist"),
        "crumbs": _crumbs(),
    }
    return admin_page(request, "admin/qa/form_page.html", "Add an item", **context)


def _trace_view(user: User, item: ExamItem) -> TraceView:
    """Blind, as an applicant sees it."""
    run = counted_runs(item.task)[0]
    return TraceView(run.trace, reader=user, url=reverse("exam_item_trace", args=[item.pk]), blind=True, run=run)


@require_safe
def exam_item_trace(request: HttpRequest, item_id: int) -> HttpResponse:
    user = acting_user(request)
    return serve(request, _trace_view(user, items.access_item(user, item_id)))


def exam_item_answer(request: HttpRequest, item_id: int) -> HttpResponse:
    user = acting_user(request)
    item = items.access_item(user, item_id)
    task, reference = item.task, getattr(item.task, "reference", None)
    form = AnswerForm(request.POST or None, counted_runs(task), graded_dimensions(task))
    if task.purpose == Task.Purpose.PRACTICE:
        form.fields["explanation"].required = True
        form.fields["explanation"].help_text = "Experts read it once they have submitted."
    if reference:
        form.start_from(expected_scores(reference), {}, reference.explanation)
    if form.is_valid():
        with refusals_shown_on(form):
            answer = form.answer()
            items.answer_item(actor=user, item_id=item.pk, scores=answer["scores"], explanation=answer["explanation"])
            messages.success(request, "The answer is saved.")
            return redirect("admin:qa_examitem_changelist")
    context = {"form": form, "task": task, "reference": reference, "view": _trace_view(user, item), "crumbs": _crumbs()}
    return admin_page(request, "admin/qa/exam_item.html", task.title, **context)
