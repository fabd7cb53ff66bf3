from typing import Any

from django import forms

from analytics.improvement.draws import MOST_WEIGHT
from analytics.improvement.question import Method
from analytics.models import Allocation, MinedTrace
from core.forms import DateInput
from tasks.models import Arm


class QuestionForm(forms.Form):
    method = forms.ChoiceField(choices=Method.choices, required=False)
    category = forms.ChoiceField(choices=MinedTrace.Category.choices, required=False)
    since = forms.DateField(label="First day", required=False, widget=DateInput)
    until = forms.DateField(label="Last day", required=False, widget=DateInput)
    reference = forms.TypedChoiceField(label="Reference arm", coerce=int, empty_value=None, required=False)
    arms = forms.TypedMultipleChoiceField(
        label="Only these arms", coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, data: Any, arms: list[Arm]) -> None:
        super().__init__(data)
        choices = [(arm.pk, arm.name) for arm in arms]
        self.fields["arms"].choices = choices  # type: ignore[attr-defined]
        self.fields["reference"].choices = [("", "None"), *choices]  # type: ignore[attr-defined]


class AllocationForm(forms.Form):
    """A weight for each arm, in a field named by its id."""

    prefix = "weight"

    def __init__(self, data: Any, arms: list[Arm], current: Allocation | None) -> None:
        super().__init__(data, initial=current.weights if current else None)
        for arm in arms:
            self.fields[str(arm.pk)] = forms.IntegerField(
                label=arm.name, min_value=0, max_value=MOST_WEIGHT, required=False
            )

    @property
    def weights(self) -> dict[int, int]:
        return {int(arm): weight for arm, weight in self.cleaned_data.items() if weight}
