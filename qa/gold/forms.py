from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from compliance.models import Project, User
from core.errors import RuleError
from core.forms import reason_field
from core.validation import refuse_field
from qa.gold.authoring import Ranks
from qa.references import Expected
from scoring.models import Dimension
from tasks.models import Round, Run, Study, Task
from tasks.services.intake import FinishedRun
from traces.models import Trace
from traces.services import import_file

TOLERANCES = [(0, "exactly"), (1, "within 1"), (2, "within 2")]


def _number_choice(label: str, choices: Sequence[tuple[Any, str]], **options: Any) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(label=label, choices=choices, coerce=int, empty_value=None, **options)


class AnswerForm(forms.Form):
    explanation = reason_field("Why this is the answer", required=False, help_text="For other managers.")

    def __init__(self, data: Any, runs: list[Run], dimensions: list[Dimension]) -> None:
        super().__init__(data)
        self.positions, self.dimensions = [run.position for run in runs], dimensions
        for at in self.positions:
            for dimension in dimensions:
                levels = [(value, f"{value} {level['label']}") for value, level in enumerate(dimension.levels, 1)]
                label, choices = f"{dimension.name}, run {at}", [("", "Not graded"), *levels]
                self.fields[f"score-{at}-{dimension.key}"] = _number_choice(label, choices, required=False)
                tolerance = _number_choice(f"Tolerance on {label}", TOLERANCES, initial=1)
                self.fields[f"tolerance-{at}-{dimension.key}"] = tolerance
            if len(runs) > 1:
                places = [("", "Not graded"), *((place, f"Place {place}") for place in range(1, len(runs) + 1))]
                self.fields[f"rank-{at}"] = _number_choice(f"Preference, run {at}", places, required=False)

    def start_from(self, scores: Sequence[Expected], ranks: Ranks, explanation: str = "") -> None:
        self.initial = {"explanation": explanation} | {f"rank-{at}": rank for at, rank in ranks.items()}
        for score in scores:
            self.initial[f"score-{score.position}-{score.dimension}"] = score.value
            self.initial[f"tolerance-{score.position}-{score.dimension}"] = score.tolerance

    def rows(self) -> list[tuple[str, list[list[forms.BoundField]]]]:
        """A name, then for each run the fields of that cell."""
        rows = [
            (d.name, [[self[f"score-{at}-{d.key}"], self[f"tolerance-{at}-{d.key}"]] for at in self.positions])
            for d in self.dimensions
        ]
        if len(self.positions) > 1:
            rows.append(("Preference (place 1 is best)", [[self[f"rank-{at}"]] for at in self.positions]))
        return rows

    def answer(self) -> dict[str, Any]:
        given = self.cleaned_data
        scores = [
            Expected(at, d.key, value, given[f"tolerance-{at}-{d.key}"])
            for at in self.positions
            for d in self.dimensions
            if (value := given[f"score-{at}-{d.key}"])
        ]
        places = {at: place for at in self.positions if (place := given.get(f"rank-{at}"))}
        ranks = {at: 1 + sum(other < place for other in places.values()) for at, place in places.items()}
        return {"scores": scores, "ranks": ranks, "explanation": given["explanation"]}


class GoldTaskForm(forms.ModelForm):
    class Meta:
        model = Task
        fields = ["prompt", "acceptance_criteria", "stack", "difficulty", "category"]
        widgets = {"prompt": forms.Textarea({"rows": 6}), "acceptance_criteria": forms.Textarea({"rows": 3})}
        help_texts = {
            "prompt": "Write it as the round's own tasks are written. Its first words become its title.",
            "difficulty": "Gold is mixed in only among reviews of its own stack and difficulty.",
        }

    def __init__(self, round: Round, *args: Any) -> None:
        super().__init__(*args)
        self.round, self.pins = round, list(round.pinned_arms.select_related("arm"))
        for pin in self.pins:
            is_extra = pin.is_anchor and round.study.mode == Study.Mode.SINGLE
            self.fields[f"trace-{pin.pk}"] = forms.FileField(label=f"Trace of {pin}", required=not is_extra)

    def description(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.Meta.fields}

    def read_runs(self, actor: User) -> list[FinishedRun]:
        files = [(pin, f"trace-{pin.pk}") for pin in self.pins if self.cleaned_data[f"trace-{pin.pk}"]]
        return [
            FinishedRun(pin.arm, read_one_trace(actor, self.round.project, field, self.cleaned_data[field]))
            for pin, field in files
        ]


def read_one_trace(actor: User, project: Project, field: str, file: UploadedFile) -> Trace:
    if (file.size or 0) > settings.MAX_TRACE_BYTES:
        raise refuse_field(field, f"The file is over the limit of {settings.MAX_TRACE_BYTES // settings.MEGABYTE} MB.")
    with TemporaryDirectory() as folder:
        path = Path(folder, "trace")
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        try:
            traces = import_file(actor=actor, project=project, path=path)
        except RuleError as refusal:
            raise refuse_field(field, refusal.message) from None
    if len(traces) != 1:
        raise refuse_field(field, f"This file holds {len(traces)} conversations. Choose a file with just one.")
    return traces[0]
