from typing import Any

from django import forms
from django.db.models import QuerySet

from analytics.improvement.question import Method
from analytics.logs.facts import LONGEST
from analytics.models import LogUpload, MinedTrace
from analytics.reactions import Label
from analytics.signals.definitions import Signal
from compliance.models import Project
from core.forms import DateInput

LOW_SCORE = 0.5
LANGUAGES = {"en": "English", "zh": "Chinese", "other": "Other"}


class UploadForm(forms.Form):
    file = forms.FileField(help_text="A ZIP of trace files, or one trace file, as the agent's tool wrote it.")
    folders = forms.ChoiceField(label="What the ZIP's folders stand for", choices=LogUpload.Folders, required=False)
    arm = forms.ChoiceField(required=False, help_text="For the files whose folder or manifest names none.")
    user = forms.CharField(
        required=False, max_length=200, help_text="Your own id for whoever had these conversations. It is not stored."
    )
    date = forms.DateField(required=False, widget=DateInput, help_text="For traces that hold no time. Empty: today.")
    repository = forms.CharField(required=False, max_length=LONGEST["repository"])

    def __init__(self, *args: Any, project: Project) -> None:
        super().__init__(*args)
        names = project.arms.order_by("name").values_list("name", flat=True)
        self.fields["arm"].choices = [("", "Tell it from each trace's model"), *((name, name) for name in names)]  # type: ignore[attr-defined]


class FilterForm(forms.Form):
    source = forms.ChoiceField(label="Show", choices=[("", "Logs"), ("runs", "Experts' runs")], required=False)
    arm = forms.TypedChoiceField(coerce=int, required=False)
    method = forms.ChoiceField(
        label="Arm picked by",
        choices=[("", "Any"), (Method.RANDOMISED, "A draw"), (Method.ADJUSTED, "The user")],
        required=False,
    )
    category = forms.ChoiceField(choices=[("", "Any"), *MinedTrace.Category.choices], required=False)
    language = forms.ChoiceField(choices=[("", "Any"), *LANGUAGES.items()], required=False)
    low = forms.ChoiceField(
        label=f"Scores {LOW_SCORE} or less in",
        choices=[("", "No limit"), *((signal, signal.label) for signal in Signal)],
        required=False,
    )
    since = forms.DateField(label="From", required=False, widget=DateInput)
    until = forms.DateField(label="To", required=False, widget=DateInput)
    user = forms.CharField(required=False, widget=forms.HiddenInput)
    upload = forms.UUIDField(required=False, widget=forms.HiddenInput)

    LOOKUPS = {
        **{name: name for name in ("arm", "category", "language", "user")},
        **{"since": "date__gte", "until": "date__lte", "upload": "trace__upload"},
    }

    def __init__(self, *args: Any, project: Project, is_staff: bool) -> None:
        super().__init__(*args)
        self.fields["arm"].choices = [("", "Any"), *project.arms.order_by("name").values_list("pk", "name")]  # type: ignore[attr-defined]
        if not is_staff:
            del self.fields["source"]

    def applied_to(self, rows: QuerySet[MinedTrace]) -> QuerySet[MinedTrace]:
        if not self.is_valid():
            return rows.none()
        given = {name: value for name, value in self.cleaned_data.items() if value}
        lookups = {lookup: given[name] for name, lookup in self.LOOKUPS.items() if name in given}
        if "method" in given:
            lookups["draw__isnull"] = given["method"] == Method.ADJUSTED
        if "low" in given:
            lookups[f"{given['low']}__lte"] = LOW_SCORE
        return rows.filter(run__isnull="source" not in given, **lookups)


class LabelForm(forms.Form):
    step = forms.IntegerField()
    label = forms.TypedChoiceField(choices=[(label, label) for label in Label], required=False, empty_value=None)
