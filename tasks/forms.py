from typing import Any
from uuid import uuid4

from django import forms
from django.conf import settings

from core.forms import reason_field
from experts.models import Stack
from tasks.checklist import QUESTIONS
from tasks.models import Category, SkipReason, Task


def long_text(label: str, rows: int, **options: Any) -> forms.CharField:
    options.setdefault("required", False)
    return forms.CharField(label=label, widget=forms.Textarea({"rows": rows}), **options)


class TaskTextForm(forms.Form):
    """What describes a task, whoever writes it."""

    prompt = long_text("Prompt", 8, required=True, help_text="Exactly what each agent is given. Secrets are removed.")
    title = forms.CharField(max_length=200, required=False, help_text="Empty takes the start of the prompt.")
    acceptance_criteria = long_text("Acceptance criteria", 3, help_text="How a reviewer can tell that it was done.")
    stack = forms.ModelChoiceField(Stack.objects.all())
    category = forms.ChoiceField(choices=Category.choices)
    repository = forms.CharField(max_length=500, required=False)
    revision = forms.CharField(max_length=200, required=False, help_text="The commit that every run starts from.")
    code_source = forms.CharField(
        label="Where the code comes from",
        max_length=500,
        help_text="Such as your own project, an open-source licence, or your employer's written permission.",
    )
    rights = forms.ChoiceField(label="It may be used for", choices=Task.Rights.choices, widget=forms.RadioSelect)
    hidden_constraints = long_text(
        "Hidden constraints", 2, help_text="Makes the task adversarial. Reviewers see them, and the agents do not."
    )
    test_command = forms.CharField(max_length=1000, required=False)
    accepted_change = long_text("Accepted change", 3, strip=False, help_text="The diff that was merged, if one was.")
    snapshot = forms.FileField(
        required=False,
        widget=forms.FileInput({"accept": ".zip"}),
        help_text="A ZIP from git archive -o snapshot.zip HEAD. Seated experts can download it, with secrets removed.",
    )

    def clean_accepted_change(self) -> str:
        return self.cleaned_data["accepted_change"].replace("\r\n", "\n")  # browsers add the carriage returns

    def clean_prompt(self) -> str:
        if len(self.cleaned_data["prompt"]) > settings.MAX_PROMPT_CHARACTERS:
            raise forms.ValidationError(f"A prompt holds at most {settings.MAX_PROMPT_CHARACTERS:,} characters.")
        return self.cleaned_data["prompt"]


class ProposalForm(TaskTextForm):
    key = forms.CharField(widget=forms.HiddenInput, initial=lambda: uuid4().hex, max_length=64, required=False)
    is_fresh = forms.BooleanField(label="It is a different task, so propose it anyway", required=False)

    SECTIONS = {
        "The task": ["prompt", "title", "acceptance_criteria", "stack", "category"],
        "The code": ["repository", "revision", "code_source", "rights"],
        "How hard is it?": list(QUESTIONS),
        "More, if you have it": ["hidden_constraints", "test_command", "accepted_change", "snapshot"],
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, (label, options) in QUESTIONS.items():
            self.fields[name] = forms.TypedChoiceField(
                label=label, choices=list(enumerate(options)), coerce=int, widget=forms.RadioSelect
            )

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in self.SECTIONS.items()]

    def description(self) -> dict[str, Any]:
        values = {name: self.cleaned_data[name] for name in TaskTextForm.base_fields if name != "snapshot"}
        return values | {"checklist": {name: self.cleaned_data[name] for name in QUESTIONS}}


class SkipForm(forms.Form):
    reason = forms.ChoiceField(label="Why are you skipping it?", choices=SkipReason.choices, widget=forms.RadioSelect)
    note = reason_field("Anything that a manager should know", required=False)
