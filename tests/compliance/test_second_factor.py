import io
import json
import re

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import CommandError, call_command
from django.http import Http404
from django.test import Client as Browser
from django.urls import reverse

from compliance import accounts
from compliance.models import AuditEvent, Webhook
from compliance.sign_in.adapters import SIGNED_IN_AT
from compliance.sign_in.second_factor import reset_second_factor
from core.encryption import decrypt, encrypt
from core.errors import RuleError
from releases.services import keys
from tests.factories import PASSWORD, api_for, browser_for, make_arm, make_manager, with_second_factor
from tests.sign_in import code_for, give_code, give_password, is_signed_in

NEW_PASSWORD = "another long password"


def enrol(browser):
    key = browser.get(reverse("mfa_activate_totp")).context["form"].secret
    page = browser.post(reverse("mfa_activate_totp"), {"code": code_for(key)}, follow=True)
    return key, page.context["unused_codes"]


def grow_stale(browser):
    session = browser.session
    session[SIGNED_IN_AT] -= 600
    session.save()


def test_after_enrolling_a_password_is_not_enough(manager):
    key, _ = enrol(give_password(manager))

    browser = give_password(manager)

    assert not is_signed_in(browser)
    assert browser.get("/admin/", follow=True).redirect_chain[-1][0].startswith(reverse("account_login"))
    assert not is_signed_in(give_code(give_password(manager), "000000"))
    assert is_signed_in(give_code(give_password(manager), code := code_for(key)))
    assert not is_signed_in(give_code(give_password(manager), code)), "a code works once"


def test_enrolling_ends_what_the_password_alone_opened(manager):
    elsewhere, script, here = give_password(manager), api_for(manager), give_password(manager)

    enrol(here)

    assert is_signed_in(here)
    assert not is_signed_in(elsewhere)
    assert script.get("/api/v1/projects/").status_code == 401


def test_recovery_codes_are_shown_once_and_work_once(manager):
    browser = give_password(manager)
    _, codes = enrol(browser)

    assert len(codes) == 10
    assert codes[0] not in browser.get(reverse("mfa_view_recovery_codes")).text
    assert is_signed_in(give_code(give_password(manager), codes[0]))
    assert not is_signed_in(give_code(give_password(manager), codes[0]))
    assert AuditEvent.objects.filter(action="account.recovery_code_used").count() == 1


def test_the_database_holds_no_key_in_the_clear(manager):
    browser = give_password(manager)
    key, _ = enrol(browser)

    stored = {row.type: row.data for row in Authenticator.objects.all()}

    assert key not in json.dumps([stored, dict(browser.session)])
    assert decrypt(stored["totp"]["secret"]) == key
    assert decrypt(stored["recovery_codes"]["seed"]) != stored["recovery_codes"]["seed"]


def test_an_old_session_must_give_the_password_to_enrol(manager):
    browser = give_password(manager)
    grow_stale(browser)

    asked = browser.get(reverse("mfa_activate_totp")).url

    assert asked.startswith(reverse("account_reauthenticate"))
    assert browser.post(asked, {"password": PASSWORD}, follow=True).context["form"].secret


def test_an_old_session_needs_a_code_to_turn_it_off(manager):
    browser = give_password(manager)
    _, codes = enrol(browser)
    grow_stale(browser)

    browser.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    asked = browser.post(reverse("mfa_deactivate_totp")).url

    assert asked.startswith(reverse("mfa_reauthenticate"))
    assert Authenticator.objects.exists()
    browser.post(asked, {"code": codes[0]})
    assert not Authenticator.objects.exists()
    assert AuditEvent.objects.filter(action="account.second_factor_removed").count() == 1


def test_guessing_passwords_is_limited(manager):
    for _ in range(5):
        give_password(manager, "a wrong password")

    browser = give_password(manager)

    assert not is_signed_in(browser)
    assert "Too many" in browser.last.text


def test_guessing_codes_is_limited_even_across_sign_ins(manager):
    with_second_factor(manager)
    for _ in range(5):
        give_code(give_password(manager), "000000")

    browser = give_code(give_password(manager), code_for())

    assert "Too many" in browser.last.text
    assert not is_signed_in(browser)


def test_the_admins_login_takes_no_password(manager):
    browser = Browser()

    response = browser.post("/admin/login/", {"username": manager.email, "login": manager.email, "password": PASSWORD})

    assert response.url.startswith(reverse("account_login"))
    assert not is_signed_in(browser)


def test_a_password_reset_still_asks_for_the_code(manager, mailoutbox):
    with_second_factor(manager)
    browser = Browser()
    browser.post(reverse("account_reset_password"), {"email": manager.email})
    form = browser.get(re.search(r"/accounts/\S+", mailoutbox[0].body)[0]).url

    browser.post(form, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})

    assert not is_signed_in(browser)
    assert not is_signed_in(give_password(manager, NEW_PASSWORD))
    assert is_signed_in(give_code(give_password(manager, NEW_PASSWORD), code_for()))


def test_a_reset_is_no_way_round_an_invitation(manager, mailoutbox):
    accounts.invite(actor=manager, email="late@example.com")

    Browser().post(reverse("account_reset_password"), {"email": "late@example.com"})

    assert not mailoutbox


def test_an_invitation_link_is_no_way_round_the_code(manager):
    user = accounts.invite(actor=manager, email="new@example.com")
    link, browser = accounts.invitation_path(user.invitation), Browser()
    browser.post(link, {"name": "New", "password": PASSWORD})
    enrol(browser)

    other = Browser()

    assert other.post(link, {"name": "Other", "password": NEW_PASSWORD}).status_code == 400
    assert not is_signed_in(other)


def test_the_operator_resets_a_lost_second_factor(manager):
    phone = browser_for(with_second_factor(manager))

    call_command("reset_second_factor", manager.email.upper(), stdout=io.StringIO())

    assert not is_signed_in(phone)
    assert is_signed_in(give_password(manager))
    with pytest.raises(CommandError, match="no second factor"):
        call_command("reset_second_factor", manager.email)


def test_in_the_admin_only_another_superuser_resets_it(manager):
    root = with_second_factor(make_manager(is_superuser=True))
    with_second_factor(manager)
    with pytest.raises(Http404):
        reset_second_factor(actor=manager, user_id=root.pk)
    with pytest.raises(RuleError, match="your own"):
        reset_second_factor(actor=root, user_id=root.pk)

    browser_for(root).post(
        reverse("admin:compliance_user_decide", args=[manager.pk, "reset_second_factor"]), {"confirm": "yes"}
    )

    assert [row.user for row in Authenticator.objects.all()] == [root]


def test_after_a_rotation_the_old_key_can_go(manager, project, settings):
    key, codes = enrol(give_password(manager))
    arm, signing = make_arm(project, key="arm-key"), keys.current_key()
    hook = Webhook.objects.create(project=project, owner=manager, events=[], encrypted_secret=encrypt("hook-key"))
    old, settings.SECRET_KEY = settings.SECRET_KEY, "new" * 20
    assert "another secret key" in give_code(give_password(manager), codes[0]).last.text
    with pytest.raises(CommandError, match=f"tasks.Arm {arm.pk}"):
        call_command("rotate_secrets")

    settings.SECRET_KEY_FALLBACKS = [old]
    call_command("rotate_secrets", stdout=io.StringIO())
    settings.SECRET_KEY_FALLBACKS = []

    for row in (arm, hook, signing):
        row.refresh_from_db()
    assert (decrypt(arm.encrypted_key), decrypt(hook.encrypted_secret)) == ("arm-key", "hook-key")
    assert keys.private_half(signing)
    assert is_signed_in(give_code(give_password(manager), code_for(key)))
    assert is_signed_in(give_code(give_password(manager), codes[1]))
