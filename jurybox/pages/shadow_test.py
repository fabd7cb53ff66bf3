"""Setting up a shadow test, and what its board adds."""

import re
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.validators import validate_email
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from compliance import accounts
from compliance.access import acting_user, require_manager, visible_clients, visible_projects
from compliance.models import Invitation, Role, User
from core.admin import admin_page
from core.errors import RuleError
from core.forms import DateTimeInput
from jurybox.pages.set_up import ProjectForm
from jurybox.shadow_test import start_shadow_test
from tasks.admin.studies import default_deadline
from tasks.models import Round

AGENT_TITLES = ["First agent", "Second agent", "Third agent (optional)"]
LARGEST_TEAM = 50


class AgentForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="As your team calls it.")
    model = forms.CharField(max_length=200, required=False, help_text="As traces spell it, to check uploads.")
    harness = forms.CharField(max_length=200, required=False, help_text="The IDE or CLI.")


class ShadowTestForm(ProjectForm):
    name = forms.CharField(label="Name of the test", max_length=200, initial="Shadow test")
    team = forms.CharField(
        label="E-mail addresses",
        max_length=LARGEST_TEAM * 300,
        widget=forms.Textarea({"rows": 3}),
        help_text="One a line, without you or the reader. Newcomers are invited, and need no exam or tier.",
    )
    is_reviewed = forms.BooleanField(label="A colleague also reviews each task, blind", required=False)
    target_tasks = forms.IntegerField(
        label="Tasks",
        min_value=1,
        max_value=100,
        initial=5,
        help_text="Three to five is usual. Each is run on every agent.",
    )
    deadline = forms.DateTimeField(widget=DateTimeInput, initial=default_deadline)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["client"].label = "Organisation"
        hint = "Of a new project. Newcomers get this clearance. Above internal, everyone needs two-factor sign-in."
        self.fields["sensitivity"].help_text = hint
        self.fields["client_email"].label = "Reader's e-mail"
        self.fields["client_email"].help_text = "They are invited to the portal, where shared results appear."

    def clean_team(self) -> list[str]:
        """Also as a mail program copies them: `Ann Lee <ann@example.com>; bo@example.com`."""
        named = re.sub(r'(?:"[^"\n]*"|[^<>,;\n@"])*<([^<>]*)>', r" \1 ", self.cleaned_data["team"])
        emails = re.findall(r"[^\s,;]+", named)
        if len(emails) > LARGEST_TEAM:
            raise forms.ValidationError(f"A shadow test takes at most {LARGEST_TEAM} people.")
        for email in emails:
            try:
                validate_email(email)
            except forms.ValidationError:
                raise forms.ValidationError(f"“{email[:80]}” is not an e-mail address.") from None
        return emails


def set_up_shadow_test(request: HttpRequest) -> HttpResponse:
    user, data = acting_user(request), request.POST or None
    require_manager(user)
    form, refusal = ShadowTestForm(data), ""
    agents = [
        AgentForm(data, prefix=f"agent{number}", empty_permitted=number > 2, use_required_attribute=number <= 2)
        for number in range(1, len(AGENT_TITLES) + 1)
    ]
    if all([part.is_valid() for part in (form, *agents)]):  # noqa: C419 (every form shows its errors)
        named = [agent.cleaned_data for agent in agents if agent.cleaned_data]
        try:
            round = start_shadow_test(actor=user, agents=named, **form.cleaned_data)
        except RuleError as error:
            refusal = error.message
        else:
            messages.success(request, "The shadow test is open.")
            return redirect("round_board", round.pk)
    elif data:
        refusal = "Some answers below are missing or not valid."
    return admin_page(
        request,
        "jurybox/set_up_shadow_test.html",
        "Set up a study",
        refusal=refusal,
        form=form,
        agents=list(zip(AGENT_TITLES, agents, strict=True)),
        clients=visible_clients(user, Role.MANAGER),
        projects=visible_projects(user, Role.MANAGER),
    )


def invitations_to_pass_on(user: User, round: Round) -> QuerySet[Invitation]:
    """This manager's open invitations to the project's people, when no mail server delivers them."""
    if settings.HAS_MAIL_SERVER:
        return Invitation.objects.none()
    sent = accounts.sent_invitations(user).filter(accepted_at=None, expires_at__gt=timezone.now())
    return sent.filter(user__in=round.project.grants.live().values("user"))


def links_to_pass_on(user: User, round: Round) -> list[tuple[str, str]]:
    theirs = invitations_to_pass_on(user, round).select_related("user").order_by("user__email")
    return [(invitation.user.email, accounts.invitation_link(invitation)) for invitation in theirs]
