import io
import socket

import pytest
import requests
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.test import Client as Browser
from django.urls import reverse
from django.utils import timezone

from compliance import accounts
from compliance.models import Invitation, Role, User
from tests.compliance.test_second_factor import enrol, grow_stale
from tests.factories import PASSWORD, make_user, with_second_factor
from tests.oidc import add_identity, running_provider, settings_from, use_provider
from tests.sign_in import code_for, give_code, give_password, is_signed_in

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def provider():
    with running_provider() as issuer:
        yield issuer


@pytest.fixture
def issuer(provider, settings, db):
    use_provider(settings, provider)
    return provider


def answer_for(browser, form, query=""):
    """Start a sign-in and fill in the provider's form. Return where the provider sends the browser."""
    authorize = browser.get(reverse("openid_connect_login") + query).url
    return requests.post(authorize, data=form, allow_redirects=False).headers["Location"]


def sign_in(issuer, email, subject="subject", *, browser=None, query="", **claims):
    add_identity(issuer, subject, email, **claims)
    browser = browser or Browser()
    browser.last = browser.get(answer_for(browser, {"sub": subject}, query))
    return browser


def assert_refused(browser, words):
    assert words in browser.last.text
    assert not is_signed_in(browser)


def test_a_known_address_signs_in_and_keeps_its_password(issuer, manager):
    assert "Continue with Example SSO" in Browser().get(reverse("account_login")).text

    browser = sign_in(issuer, manager.email.upper(), query="?next=/accounts/tokens/")

    assert browser.last.url == "/accounts/tokens/"
    assert browser.get(reverse("account")).context["user"] == manager
    assert is_signed_in(sign_in(issuer, "renamed@example.com")), "from then on, the subject is what counts"
    assert is_signed_in(give_password(manager))
    assert manager.socialaccount_set.get().extra_data == {}


def test_the_client_secret_can_go_in_the_body(issuer, manager, settings):
    use_provider(settings, issuer, AUTH_METHOD="client_secret_post")

    assert is_signed_in(sign_in(issuer, manager.email))


def test_it_never_leads_to_another_site(issuer, manager):
    assert sign_in(issuer, manager.email, query="?next=https://elsewhere.example/").last.url == "/"


def test_a_stranger_gets_no_account(issuer):
    assert_refused(sign_in(issuer, "stranger@example.com"), "Ask a manager to invite")
    assert not User.objects.exists()


def test_an_invitee_joins_without_a_password(issuer, manager, project, mailoutbox):
    user = accounts.invite_to_project(
        actor=manager, project_id=project.pk, email="new@example.com", role=Role.CLIENT
    ).user
    link = accounts.invitation_path(user.invitation)

    browser = sign_in(issuer, user.email, name="New Person")

    user.refresh_from_db()
    assert project.name in browser.get("/portal/").text
    assert (user.name, user.has_joined, user.has_usable_password()) == ("New Person", True, False)
    assert Browser().post(link, {"name": "Other", "password": PASSWORD}).status_code == 400
    assert browser.get(reverse("account_change_password"), follow=True).status_code == 400
    Browser().post(reverse("account_reset_password"), {"email": user.email})
    assert not mailoutbox


def test_an_expired_invitation_lets_nobody_in(issuer, manager):
    accounts.invite(actor=manager, email="late@example.com")
    Invitation.objects.update(expires_at=timezone.now())

    assert_refused(sign_in(issuer, "late@example.com"), "expired")


def test_an_unverified_address_opens_nothing_unless_the_operator_trusts_it(issuer, manager, settings):
    assert_refused(sign_in(issuer, manager.email, email_verified=False), "no verified")

    use_provider(settings, issuer, TRUST_EMAIL="true")

    assert is_signed_in(sign_in(issuer, manager.email, email_verified=False))


def test_an_applicants_unproved_address_is_not_linked(issuer):
    assert_refused(sign_in(issuer, make_user(email_is_trusted=False).email), "Someone applied")


def test_a_closed_account_stays_closed(issuer, manager):
    sign_in(issuer, manager.email)
    User.objects.update(is_active=False)

    assert sign_in(issuer, manager.email).last.url == reverse("account_inactive")


def test_an_address_given_to_someone_else_does_not_open_the_account(issuer, manager):
    first = sign_in(issuer, manager.email, "first")

    assert_refused(sign_in(issuer, manager.email, "second"), "linked to another")

    call_command("unlink_oidc", manager.email, stdout=io.StringIO())
    assert is_signed_in(sign_in(issuer, manager.email, "second"))
    assert not is_signed_in(first)


def test_the_same_subject_at_a_new_issuer_is_someone_else(issuer, manager, settings):
    sign_in(issuer, manager.email, "7")
    with running_provider() as other:
        use_provider(settings, other)

        assert_refused(sign_in(other, "stranger@example.com", "7"), "no active account")
        assert is_signed_in(sign_in(other, manager.email, "8"))


def test_the_second_factor_is_still_asked_for(issuer, manager):
    browser = sign_in(issuer, with_second_factor(manager).email)

    assert browser.last.url == reverse("mfa_authenticate")
    assert is_signed_in(give_code(browser, code_for()))


def test_someone_without_a_password_can_enrol(issuer, manager):
    email = accounts.invite(actor=manager, email="new@example.com").email
    browser = sign_in(issuer, email)
    grow_stale(browser)
    assert "Sign in again with Example SSO" in browser.get(reverse("mfa_activate_totp"), follow=True).text

    _, codes = enrol(sign_in(issuer, email, browser=browser))

    assert len(codes) == 10


def test_an_answer_works_only_in_the_browser_that_asked_and_only_once(issuer, manager):
    add_identity(issuer, "subject", manager.email)
    own, other = Browser(), Browser()
    answer = answer_for(own, {"sub": "subject"})

    assert other.get(answer).status_code == 400
    assert own.get(answer).status_code == 302
    assert own.get(answer).status_code == 400
    assert not is_signed_in(other)


def test_pkce_ties_a_code_to_its_own_request(issuer, manager):
    add_identity(issuer, "subject", manager.email)
    own, other = Browser(), Browser()
    answer = answer_for(own, {"sub": "subject"})
    state = other.get(reverse("openid_connect_login")).url.partition("state=")[2].partition("&")[0]
    code = answer.partition("code=")[2].partition("&")[0]

    assert other.get(reverse("openid_connect_callback"), {"code": code, "state": state}).status_code == 400
    assert own.get(answer).status_code == 302


def test_an_identity_cannot_be_attached_to_the_open_account(issuer, manager):
    browser = sign_in(issuer, "stranger@example.com", browser=give_password(manager), query="?process=connect")

    assert browser.last.status_code == 400
    assert not manager.socialaccount_set.exists()


def test_a_refusal_at_the_provider_is_explained(issuer):
    browser = Browser()

    assert "cancelled" in browser.get(answer_for(browser, {"action": "deny"})).text


def test_a_wrong_client_secret_is_explained(issuer, manager, settings):
    use_provider(settings, issuer, CLIENT_SECRET="wrong")

    assert_refused(sign_in(issuer, manager.email), "tell the operator")


def test_a_provider_that_is_down_is_explained(issuer, settings):
    with socket.socket() as ours:  # bound, and not listening
        ours.bind(("127.0.0.1", 0))
        use_provider(settings, issuer, ISSUER=f"http://127.0.0.1:{ours.getsockname()[1]}")

        assert "tell the operator" in Browser().get(reverse("openid_connect_login")).text


def test_a_domain_can_be_kept_to_oidc(issuer, manager, settings, mailoutbox):
    invited = accounts.invite(actor=manager, email="new@example.com")
    link = accounts.invitation_path(invited.invitation)
    use_provider(settings, issuer, ONLY_DOMAINS="Example.com")

    assert_refused(give_password(manager), "not with a password")
    assert 'type="password"' not in Browser().post(link, {"name": "New", "password": PASSWORD}).text
    assert not User.objects.get(pk=invited.pk).has_usable_password()
    Browser().post(reverse("account_reset_password"), {"email": manager.email})
    assert not mailoutbox
    assert is_signed_in(sign_in(issuer, invited.email))


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"ISSUER": "http://id.example.com", "CLIENT_ID": "a", "CLIENT_SECRET": "b"}, "https"),
        ({"ISSUER": "https://id.example.com"}, "CLIENT_ID"),
        ({"ONLY_DOMAINS": "example.com"}, "ISSUER"),
    ],
)
def test_unsafe_or_partial_settings_are_refused(variables, words):
    with pytest.raises(ImproperlyConfigured, match=words):
        settings_from(**variables)
