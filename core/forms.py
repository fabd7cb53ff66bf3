from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.conf import settings
from django.forms.renderers import TemplatesSetting

from core.errors import RuleError


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


def show_refusal(form: forms.BaseForm, refusal: RuleError) -> None:
    placed = {name: message for name, message in refusal.fields.items() if name in form.fields}
    for name, message in placed.items():
        form.add_error(name, message)
    if refusal.message not in placed.values():
        form.add_error(None, refusal.message)


@contextmanager
def refusals_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """Turn a service's refusal into the form's error, so that the page comes back with what was typed."""
    try:
        yield
    except RuleError as refusal:
        show_refusal(form, refusal)


def reason_field(label: str = "Reason", **options: Any) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 3})
    return forms.CharField(label=label, max_length=settings.MAX_REASON_CHARACTERS, widget=widget, **options)


class ReasonForm(forms.Form):
    reason = reason_field()


class DateInput(forms.DateInput):
    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


class DateTimeInput(forms.DateTimeInput):
    input_type = "datetime-local"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%dT%H:%M")
