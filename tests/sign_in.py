"""Signing in through the real pages."""

import base64
import time

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.test import Client as Browser
from django.urls import reverse

from tests.factories import PASSWORD, TOTP_KEY


def code_for(key=TOTP_KEY):
    """What an authenticator app shows, by another implementation than allauth's."""
    return TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time()).decode()


def is_signed_in(browser):
    return browser.get(reverse("account")).status_code == 200


def give_password(user, password=PASSWORD, browser=None):
    browser = browser or Browser()
    browser.last = browser.post(reverse("account_login"), {"login": user.email, "password": password})
    return browser


def give_code(browser, code):
    browser.last = browser.post(reverse("mfa_authenticate"), {"code": code})
    return browser
