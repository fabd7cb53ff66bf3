from collections.abc import Iterator
from typing import Any

from django import forms

from compliance.access import visible_clients
from compliance.models import Client, Role, Sensitivity, User
from core.forms import DateTimeInput, ReasonForm, reason_field
from experts.models import LEVEL_CHOICES, LEVELS, Appeal, Expert, Policy, Stack, TierRule, Work
from experts.services.admission import NEXT
from experts.services.policy import POLICY_FIELDS, RULE_FIELDS

Status = Expert.Status
READ_BY_THEM = "They will read this, and so can every manager."
STARTS = {
    Status.SCREENING.value: "Screening",
    Status.EXAM.value: "Exam (waive screening)",
    Status.NDA.value: "NDA (waive screening and the exam)",
}


def _start_field() -> forms.ChoiceField:
    hint = "An applicant is screened, takes an exam and signs an NDA. Start someone whom you already trust at the NDA."
    return forms.ChoiceField(label="Start at", choices=STARTS, initial=Status.SCREENING, help_text=hint)


def _level_field(label: str = "Tier") -> forms.TypedChoiceField:
    return forms.TypedChoiceField(label=label, choices=LEVEL_CHOICES, coerce=int)


class InviteForm(forms.ModelForm):
    email = forms.EmailField(label="E-mail", widget=forms.EmailInput({"class": "vTextField"}))
    name = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"class": "vTextField"}))
    start = _start_field()
    tier = forms.TypedChoiceField(
        choices=[("", "Decide later"), *LEVEL_CHOICES],
        coerce=int,
        empty_value=None,
        required=False,
        help_text="The hardest task that they may take, in each stack ticked above. They get no task without one.",
    )

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("tier") and not self.cleaned_data.get("stacks"):
            self.add_error("stacks", "Tick the stacks that this tier is for.")


class RosterForm(forms.Form):
    file = forms.FileField(widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx,.jsonl"}))
    start = _start_field()


def reason_form(initial: str = "") -> type[forms.Form]:
    class Form(forms.Form):
        reason = reason_field(initial=initial, help_text=READ_BY_THEM)

    return Form


class MoveForm(forms.Form):
    status = forms.ChoiceField(label="Move to")
    reason = reason_field(help_text=READ_BY_THEM)

    def prepare(self, actor: User, rows: list[Expert]) -> None:
        possible = {status for expert in rows for status in NEXT[expert.status]}
        choices = [(status.value, status.label) for status in Status if status in possible]
        self.fields["status"].choices = [("", "Choose…"), *choices]  # type: ignore[attr-defined]


class TierForm(forms.Form):
    stack = forms.ModelChoiceField(Stack.objects.all())
    level = _level_field()
    reason = reason_field(help_text=READ_BY_THEM)
    expires_at = forms.DateTimeField(
        label="Expires", required=False, widget=DateTimeInput, help_text="Empty: as the admission policy says."
    )


class WithdrawalForm(forms.Form):
    stack = forms.ModelChoiceField(Stack.objects.all())
    reason = reason_field(help_text=READ_BY_THEM)

    def prepare(self, actor: User, rows: list[Expert]) -> None:
        held = rows[0].tiers.current().values("stack")
        self.fields["stack"].queryset = Stack.objects.filter(pk__in=held)  # type: ignore[attr-defined]


class ClearanceForm(forms.Form):
    clearance = forms.TypedChoiceField(choices=Sensitivity.choices, coerce=int)


class ConflictsForm(forms.Form):
    clients = forms.ModelMultipleChoiceField(
        Client.objects.none(), label="Keep them away from", required=False, widget=forms.CheckboxSelectMultiple
    )

    def prepare(self, actor: User, rows: list[Expert]) -> None:
        field = self.fields["clients"]
        field.queryset = visible_clients(actor, Role.MANAGER).order_by("name")  # type: ignore[attr-defined]
        field.help_text = f"They declared: {rows[0].declared_conflicts or 'nothing'}"
        self.initial = {"clients": list(rows[0].conflicts.all())}


class NoteForm(forms.Form):
    note = reason_field("Note", required=False, help_text="They will read this, with the evidence.")


class UpholdForm(ReasonForm):
    level = _level_field("The tier that they should have")
    reason = reason_field(help_text=READ_BY_THEM)
    field_order = ["level", "reason"]

    def prepare(self, actor: User, rows: list[Appeal]) -> None:
        if tier := rows[0].tier:
            self.initial = {"level": tier.level if tier.is_withdrawal else min(tier.level + 1, LEVELS[-1])}
        else:
            del self.fields["level"]


class GridForm(forms.Form):
    """A table of numbers, with a field for each row and column."""

    row_titles: dict[Any, str]
    columns: dict[Any, str]

    def __init__(self, data: Any, values: dict[tuple[Any, Any], Any]) -> None:
        super().__init__(data, initial={f"{row}-{column}": value for (row, column), value in values.items()})
        for row, row_title in self.row_titles.items():
            for column, column_title in self.columns.items():
                field = self.fields[f"{row}-{column}"] = self.cell(column, values.get((row, column)))
                field.widget.attrs["aria-label"] = f"{row_title}, {column_title}"

    def cell(self, column: Any, value: Any) -> forms.Field:
        raise NotImplementedError

    def column_titles(self) -> list[str]:
        return list(self.columns.values())

    def grid(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        return ((title, [self[f"{row}-{column}"] for column in self.columns]) for row, title in self.row_titles.items())

    def values(self) -> dict[Any, dict[Any, Any]]:
        return {
            row: {column: self.cleaned_data[f"{row}-{column}"] for column in self.columns} for row in self.row_titles
        }


class RatesForm(GridForm):
    row_titles = {work.value: str(work.label) for work in Work}
    columns = {level: f"difficulty {level}" for level in LEVELS}

    def cell(self, column: Any, value: Any) -> forms.Field:
        emptied = {"required": "Enter 0 for unpaid work."}
        return forms.DecimalField(
            min_value=0, max_digits=10, decimal_places=2, required=value is not None, error_messages=emptied
        )


class RulesForm(GridForm):
    row_titles = {level: f"Tier {level}" for level in LEVELS}
    columns = {field.name: str(field.verbose_name) for field in TierRule._meta.fields if field.name in RULE_FIELDS}

    def cell(self, column: Any, value: Any) -> forms.Field:
        return forms.IntegerField(min_value=0, max_value={"min_years": 60, "min_accepted": 10**6}.get(column, 100))


class PolicyForm(forms.ModelForm):
    class Meta:
        model = Policy
        fields = POLICY_FIELDS
        widgets = {"introduction": forms.Textarea({"rows": 3})}
