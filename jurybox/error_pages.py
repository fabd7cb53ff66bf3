from django.http import HttpRequest, HttpResponse

from core.errors import RuleError
from core.middleware import refusal_response


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "This form is from an earlier sign-in, so it was not saved. Go back, copy what you typed, and reload."
    return refusal_response(request, RuleError(message, code="stale_form"), 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "There is no such page, or you do not have access to it."
    return refusal_response(request, RuleError(message, code="not_found"), 404)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_response(request, RuleError("Your role does not allow this.", code="forbidden"), 403)
