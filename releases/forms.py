from datetime import datetime, time, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from compliance.models import User
from core.forms import DateInput, DateTimeInput, reason_field
from qa.models import ClientDispute
from releases.archive.tables import Row
from releases.models import RoundRequest
from releases.services.requests import replaceable_pins
from releases.wording import label


class SignOffForm(forms.Form):
    note = reason_field("Note for the client", required=False)

    def __init__(self, *args: Any, is_correction: bool) -> None:
        super().__init__(*args)
        if is_correction:
            self.fields["note"] = reason_field("Why it is corrected", help_text="The client reads this.")


class DisputeForm(forms.Form):
    about = forms.ChoiceField(label="What is wrong")
    reason = reason_field("Why", help_text="Name the run and the step, if you can. A manager will answer here.")

    def __init__(self, *args: Any, judgments: list[Row]) -> None:
        super().__init__(*args)
        whole = [(about.value, about.label) for about in ClientDispute.About if about != ClientDispute.About.JUDGMENT]
        single = [(str(row["judgment_id"]), f"The judgment of {row['expert']} ({row['role']})") for row in judgments]
        self.fields["about"].choices = whole + single  # type: ignore[attr-defined]

    def values(self) -> dict[str, Any]:
        about = self.cleaned_data["about"]
        named = {"about": ClientDispute.About.JUDGMENT, "judgment_id": int(about)} if about.isdecimal() else {}
        return self.cleaned_data | named


class RoundRequestForm(forms.Form):
    replaces = forms.TypedChoiceField(label="Study, and the arm to replace", coerce=int)
    name = forms.CharField(label="New version", max_length=200, help_text="As you want it named in the results.")
    details = reason_field("What changed, and how to reach it", required=False, help_text="Do not paste keys here.")
    wanted_by = forms.DateField(label="Results wanted by", required=False, widget=DateInput)

    def __init__(self, *args: Any, project_id: int) -> None:
        super().__init__(*args)
        self.pins = {pin.pk: pin for pin in replaceable_pins(project_id)}
        choices = [(pk, f"{pin.round.study}: {pin.arm}") for pk, pin in self.pins.items()]
        self.fields["replaces"].choices = choices  # type: ignore[attr-defined]

    def values(self) -> dict[str, Any]:
        values = dict(self.cleaned_data)
        pin = self.pins[values.pop("replaces")]
        return values | {"study_id": pin.round.study_id, "arm_id": pin.arm_id}


class AcceptRequestForm(forms.Form):
    deadline = forms.DateTimeField(widget=DateTimeInput)
    answer = reason_field("Answer to the client", required=False)

    def prepare(self, actor: User, requests: list[RoundRequest]) -> None:
        day = requests[0].wanted_by or timezone.localdate() + timedelta(days=14)
        self.initial["deadline"] = datetime.combine(day, time(12))


class TaskFilterForm(forms.Form):
    q = forms.CharField(label="Title or number", required=False, max_length=200)
    stack = forms.ChoiceField(required=False)
    category = forms.ChoiceField(required=False)
    difficulty = forms.ChoiceField(required=False)
    changed = forms.BooleanField(label="Changed in this version", required=False)

    def __init__(self, *args: Any, mix: dict[str, list[dict[str, Any]]]) -> None:
        super().__init__(*args)
        for name in ("stack", "category", "difficulty"):
            found = [(row["value"], f"{label(name, row['value'])} ({row['tasks']:,})") for row in mix[name]]
            self.fields[name].choices = [("", "Any"), *found]  # type: ignore[attr-defined]
