import zoneinfo

from django import forms

from compliance.models import Scope
from compliance.tokens import MAX_DAYS


def time_zone_choices() -> list[tuple[str, str]]:
    names = sorted(name for name in zoneinfo.available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [(name, name.replace("_", " ")) for name in ["UTC", *names]]


class InvitationForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=200, widget=forms.TextInput({"autocomplete": "name"}))
    password = forms.CharField(
        strip=False,
        help_text="At least 10 characters.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class NewAccountForm(InvitationForm):
    email = forms.EmailField(label="E-mail", widget=forms.EmailInput({"autocomplete": "email"}))
    field_order = ["name", "email", "password"]


class AccountForm(forms.Form):
    name = forms.CharField(max_length=200)
    time_zone = forms.ChoiceField(choices=time_zone_choices, help_text="Deadlines and leases are shown in this zone.")


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What it is for, such as the script that will use it.")
    scopes = forms.MultipleChoiceField(choices=Scope.choices, widget=forms.CheckboxSelectMultiple)
    days = forms.IntegerField(label="Days until it expires", min_value=1, max_value=MAX_DAYS, initial=90)


class SignatureForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    signed_name = forms.CharField(label="Your full name", max_length=200, help_text="Typing it signs these terms.")
