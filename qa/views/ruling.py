"""The page on which a manager settles a dispute that no expert can."""

from collections.abc import Callable
from string import ascii_uppercase
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance import audit
from compliance.access import STAFF_ROLES, acting_user, visible_projects
from compliance.models import Role
from core.admin import admin_page
from core.forms import reason_field, refusals_shown_on
from qa.models import Verdict
from qa.policy import policy_of
from qa.verdicts import adjudicate, awaiting_manager
from qa.verdicts.comparison import render_comparison
from qa.verdicts.rulings import obstacle_to_ruling
from qa.verdicts.settling import Case, read_case
from scoring.models import Preference
from scoring.questions import PLACES
from scoring.rubrics import rubric_of
from tasks.access import access_task
from tasks.models import Run, Task


class RulingForm(forms.Form):
    """Asks only what is disputed."""

    def __init__(self, task: Task, case: Case, runs: dict[str, Run], data: Any) -> None:
        seen = ",".join(map(str, case.judgment_ids))
        super().__init__(data, initial={"seen": seen})
        self.runs, self.cells = runs, {}
        for dimension in rubric_of(task.round).version.dimensions.all():
            levels = [(value, f"{value} {level['label']}") for value, level in enumerate(dimension.levels, 1)]
            for side, run in runs.items():
                if (str(run.pk), dimension.key) in case.dispute.cells:
                    self.cells[f"score-{side}-{dimension.key}"] = run.pk, dimension.key
                    label = f"{dimension.name}, {side}" if len(runs) > 1 else dimension.name
                    self._ask(f"score-{side}-{dimension.key}", label, levels, int)
        if case.dispute.preference and len(runs) == 2:
            self._ask("better", "Overall", [("A", "A is better"), ("B", "B is better"), *Preference.Tie.choices], str)
        elif case.dispute.preference:
            for side in runs:
                self._ask(f"place-{side}", f"Place of {side}", list(enumerate(PLACES, 1)), int)
        self.fields["reason"] = reason_field("Reason for your verdict")
        self.fields["seen"] = forms.RegexField(r"^\d{1,18}(,\d{1,18})*$", widget=forms.HiddenInput)

    def _ask(self, name: str, label: str, choices: list[Any], kind: Callable[[Any], Any]) -> None:
        self.fields[name] = forms.TypedChoiceField(label=label, choices=choices, coerce=kind, widget=forms.RadioSelect)

    def ruling(self) -> dict[str, Any]:
        given, scores = self.cleaned_data, dict[int, dict[str, int]]()
        for name, (run_id, key) in self.cells.items():
            scores.setdefault(run_id, {})[key] = given[name]
        ranks = {run.pk: given[f"place-{side}"] for side, run in self.runs.items() if f"place-{side}" in given}
        tie = given["better"] if given.get("better") in Preference.Tie.values else ""
        if "better" in given:
            ranks = {run.pk: 1 if tie or side == given["better"] else 2 for side, run in self.runs.items()}
        seen = [int(pk) for pk in given["seen"].split(",")]
        return {"scores": scores, "ranks": ranks, "tie": tie, "reason": given["reason"], "seen": seen}


def rule_on_task(request: HttpRequest, task_id: int) -> HttpResponse:
    """Once the task is settled, and for an auditor, the page only shows the judgments and the verdict."""
    user = acting_user(request)
    task = access_task(user, task_id, *[Role.MANAGER] if request.method == "POST" else STAFF_ROLES)
    case = read_case(task, policy_of(task.project_id))
    counted = task.runs.filter(is_counted=True).defer("diff", "test_output").order_by("position")
    runs = dict(zip(ascii_uppercase, counted, strict=False))
    manages = visible_projects(user, Role.MANAGER).filter(pk=task.project_id).exists()
    obstacle, form = obstacle_to_ruling(user, task), None
    if request.method == "POST" or (manages and case.judgments and not obstacle):
        form = RulingForm(task, case, runs, request.POST if request.method == "POST" else None)
    if form and form.is_valid():
        with refusals_shown_on(form):
            adjudicate(actor=user, task_id=task.pk, **form.ruling())
            messages.success(request, f"Settled: {task}. The quality report will say that a manager did.")
            return redirect(f"{reverse('review_queue')}?kind=rulings")
    if form and form.is_bound:  # the page now shows today's judgments, so a second try may rest on them
        form.data = {**request.POST.dict(), "seen": form.initial["seen"]}
    traces = {run.pk: reverse("trace", args=[run.trace_id]) for run in runs.values() if run.trace_id}

    def step_path(run_id: int, step: int) -> str | None:
        return f"{traces[run_id]}#step-A-{step}" if run_id in traces else None

    audit.record("task.judgments_viewed", actor=user, target=task)
    verdict = task.verdicts.filter(is_current=True).select_related("manager").first()
    return admin_page(
        request,
        "admin/qa/ruling.html",
        task.title,
        crumbs=[(f"Quality of {task.round}", reverse("round_quality", args=[task.round_id]))],
        buttons=[("The task", reverse("admin:tasks_task_change", args=[task.pk]))],
        task=task,
        runs=runs,
        comparison=case.judgments and render_comparison(task, case, runs, step_path=step_path),
        form=form,
        obstacle=obstacle if task.station == Task.Station.ADJUDICATING else None,
        expert_may_take=form and not awaiting_manager(user).filter(pk=task.pk).exists(),
        verdict=verdict,
        verdict_lines=verdict and verdict_lines(task, verdict, runs),
        verdict_reason=verdict and (verdict.reason or (case.ruling and case.ruling.comment)),
    )


def verdict_lines(task: Task, verdict: Verdict, runs: dict[str, Run]) -> list[tuple[str, list[Any]]]:
    ids = [str(run.pk) for run in runs.values()]
    lines = [
        (dimension.name, [verdict.scores.get(run_id, {}).get(dimension.key) for run_id in ids])
        for dimension in rubric_of(task.round).version.dimensions.all()
    ]
    if verdict.preference:
        lines.append(("Place", [verdict.preference.get(run_id) for run_id in ids]))
    return [(name, values) for name, values in lines if any(values)]
