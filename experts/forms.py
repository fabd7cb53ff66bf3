"""Forms that experts and applicants fill in."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from compliance.forms import NewAccountForm, time_zone_choices
from core.errors import RuleError
from core.forms import DateInput
from experts.models import Stack
from experts.statements import Period

MAX_PROFILE_CHARACTERS = 5000


def _text(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 3})
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=MAX_PROFILE_CHARACTERS, widget=widget
    )


class ProfileForm(forms.Form):
    stacks = forms.ModelMultipleChoiceField(
        Stack.objects.all(),
        widget=forms.CheckboxSelectMultiple({"class": "choice-grid"}),
        help_text="Those in which you could review a colleague's change.",
    )
    years_of_experience = forms.IntegerField(min_value=0, max_value=60, help_text="As a professional engineer.")
    employers = _text("Employers", "Present and past, one on each line.")
    background = _text("Background", "What you have built, and links to work that you can show.")
    languages = forms.CharField(max_length=200, required=False, help_text="Those you read well, such as English, 中文.")
    time_zone = forms.ChoiceField(choices=time_zone_choices, initial="UTC")
    hours_a_week = forms.IntegerField(min_value=1, max_value=80, required=False, help_text="Leave empty for full-time.")
    away_until = forms.DateField(required=False, widget=DateInput, help_text="No work comes to you before this day.")
    declared_conflicts = _text(
        "Conflicts of interest",
        "Organisations whose products you could not judge fairly: you work for, invest in or compete with them. "
        "You will be kept out of their projects.",
    )

    def clean_away_until(self) -> Any:
        day = self.cleaned_data["away_until"]
        if day and day > timezone.now().date() + timedelta(days=730):
            raise forms.ValidationError("That is over two years away. Check the year.")
        return day


class ApplicationForm(ProfileForm, NewAccountForm):
    away_until = None  # type: ignore[assignment]


class PeriodForm(forms.Form):
    first = forms.DateField(label="First day", widget=DateInput)
    last = forms.DateField(label="Last day", widget=DateInput)


def requested_period(request: HttpRequest) -> Period:
    form = PeriodForm(request.GET)
    if not form.is_valid() or form.cleaned_data["first"] > form.cleaned_data["last"]:
        raise RuleError("A statement needs a first day and a last day that is not before it, as YYYY-MM-DD.")
    return Period(**form.cleaned_data)
