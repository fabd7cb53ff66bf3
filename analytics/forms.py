from typing import Any

from django import forms

from analytics.models import Thresholds
from analytics.results import THRESHOLDS
from core.forms import reason_field
from tasks.models import Study

USUAL_CHANGE = {Study.Mode.SINGLE.value: 0.5, Study.Mode.GSB.value: 0.2, Study.Mode.RANKING.value: 0.3}


class NoteForm(forms.Form):
    note = reason_field("Note", required=False, help_text="What was done about it. Clients do not see this.")


class ThresholdsForm(forms.ModelForm):
    new_series = forms.BooleanField(
        label="Start a new series with the next round",
        required=False,
        help_text="It makes a new promise. Without an anchor, the last closed round becomes the baseline.",
    )

    class Meta:
        model = Thresholds
        fields = THRESHOLDS


class PlanForm(forms.Form):
    """Its prefix is that of the study's form in the guided set-up, so that it reads the mode chosen there."""

    prefix = "study"

    mode = forms.ChoiceField(choices=Study.Mode.choices, required=False)
    change = forms.FloatField(
        label="Change to detect",
        min_value=0.01,
        max_value=9,
        required=False,
        widget=forms.NumberInput({"step": "any"}),
        help_text="In rubric points for a single arm, and otherwise as a GSB score from 0 to 1.",
    )
    tasks_each = forms.IntegerField(label="Tasks for each expert", min_value=1, max_value=1000, required=False)
    anchor_percent = forms.IntegerField(label="Tasks anchored (%)", min_value=1, max_value=100, required=False)
    spread = forms.FloatField(
        min_value=0.01,
        max_value=9,
        required=False,
        help_text="The standard deviation of a score less the anchor's on the same task.",
    )
    tie_share = forms.FloatField(label="Share of ties", min_value=0, max_value=0.99, required=False)
    correlation = forms.FloatField(
        min_value=0, max_value=1, required=False, help_text="How alike one expert's judgments are, from 0 to 1."
    )

    def filled(self, usual: dict[str, Any]) -> dict[str, Any]:
        """The answers, with `usual` values where there is none. Those also show in the empty fields."""
        values = usual | {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        values.setdefault("change", USUAL_CHANGE[values["mode"]])
        for name, field in self.fields.items():
            field.widget.attrs["placeholder"] = values[name]
        return values
