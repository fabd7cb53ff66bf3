from allauth.account.utils import perform_login
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from compliance import accounts, projects, tokens
from compliance.access import acting_user, nda_readers, visible_projects
from compliance.forms import AccountForm, InvitationForm, NewAccountForm, SignatureForm, TokenForm
from compliance.webhooks import managing
from core.forms import refusals_shown_on


@login_not_required
def first_account(request: HttpRequest, token: str) -> HttpResponse:
    accounts.check_first_account_token(token)
    form = NewAccountForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            return perform_login(request, accounts.create_first_account(token=token, **form.cleaned_data))
    intro = "This first account starts projects, invites everyone else and looks after accounts."
    return render(request, "compliance/welcome.html", {"form": form, "intro": intro})


@login_not_required
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    invited = accounts.access_invitation(token)
    form = InvitationForm(request.POST or None, initial={"name": invited.user.name})
    if form.is_valid():
        with refusals_shown_on(form):
            return perform_login(request, accounts.accept_invitation(token=token, **form.cleaned_data))
    intro = f"{invited.invited_by} invited you. You will sign in as {invited.user.email}."
    return render(request, "compliance/welcome.html", {"form": form, "intro": intro, "invited": invited.user})


def account(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    form = AccountForm(request.POST or None, initial={"name": user.name, "time_zone": user.time_zone})
    if form.is_valid():
        with refusals_shown_on(form):
            accounts.update_own_account(actor=user, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("account")
    has_webhooks = visible_projects(user, *managing.ROLES).exists()
    return render(request, "compliance/account.html", {"form": form, "has_webhooks": has_webhooks})


def token_list(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        with refusals_shown_on(form):
            secret = tokens.create_token(actor=user, **form.cleaned_data)
            form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": tokens.live_tokens().filter(user=user).order_by("-pk")}
    return render(request, "compliance/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    tokens.revoke_token(actor=acting_user(request), token_id=token_id)
    messages.success(request, "The token no longer works.")
    return redirect("tokens")


def nda(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    terms = projects.access_nda(user, project_id)
    if not all(may_read(user, terms.project) for may_read in nda_readers):
        raise Http404
    form = SignatureForm(request.POST or None, initial={"version": terms.version})
    if form.is_valid():
        with refusals_shown_on(form):
            projects.sign_nda(actor=user, project_id=project_id, **form.cleaned_data)
            messages.success(request, "You signed the NDA.")
            return redirect("home")
    context = {"form": form, "nda": terms, "signature": terms.signatures.filter(user=user).first()}
    return render(request, "compliance/nda.html", context)
