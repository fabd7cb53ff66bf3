from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import Project, User
from tasks.models import Arm
from tasks.services import arms


class ArmForm(forms.ModelForm):
    key = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text="Stored encrypted and never shown here. Empty keeps it, but a new endpoint clears it.",
    )


@admin.register(Arm)
class ArmAdmin(ProjectAdmin):
    about = "An arm is what is tested: model, version, harness and settings together."
    when_empty = "Add one arm for each agent that a study will test."
    form = ArmForm
    list_display = ["name", "codename", "project", "model", "version", "harness", "has_key"]
    list_filter = [("project", VisibleFilter)]
    list_select_related = ["project"]
    search_fields = ["name", "codename", "model"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        key = ["key"] if obj is None or self.has_change_permission(request, obj) else []
        return [
            (None, {"fields": ["project", "name", "codename", *arms.IDENTITY, "replaces", "allows_training"]}),
            (
                "How an owner reaches it",
                {
                    "description": "Only an owner who holds a seat sees these, and each look is audited.",
                    "fields": ["instructions", "endpoint", "model_alias", *key, *(["has_key"] if obj else [])],
                },
            ),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["project", "has_key"] if obj else []

    @admin.display(boolean=True, description="Key stored")
    def has_key(self, arm: Arm) -> bool:
        return bool(arm.encrypted_key)

    def create(self, actor: User, project: Project, **values: Any) -> Arm:
        return arms.create_arm(actor=actor, project_id=project.pk, **values)

    def update(self, actor: User, arm: Arm, **changes: Any) -> None:
        arms.update_arm(actor=actor, arm_id=arm.pk, **changes)
