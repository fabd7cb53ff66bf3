import sys

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from core.errors import RuleError
from core.middleware import HeldBack, error_body, refusal_response, wants_json
from core.outages import outage_behind

BUG = (
    "Something went wrong on our side, and this request was not completed. Go back and try again. "
    "If it keeps happening, tell whoever runs this installation."
)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "This form is from an earlier sign-in, so it was not saved. Go back, copy what you typed, and reload."
    return refusal_response(request, RuleError(message, code="stale_form"), 403)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // settings.MEGABYTE
        message = f"Apart from its files, a request holds at most {limit} MB. Nothing was stored."
        return refusal_response(request, RuleError(message, code="too_large"), 413)
    message = "This request could not be read."
    if isinstance(exception, DisallowedHost):
        message = "Jurybox does not serve this host name. Whoever runs it sets the name in JURYBOX_BASE_URL."
    return refusal_response(request, RuleError(message, code="invalid"), 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, HeldBack):
        return refusal_response(request, RuleError(str(exception), code="held_back"), 404)
    message = "There is no such page, or you do not have access to it."
    return refusal_response(request, RuleError(message, code="not_found"), 404)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal_response(request, RuleError("Your role does not allow this.", code="forbidden"), 403)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the exception. The page reads nothing, not even who is signed in."""
    outage = outage_behind(sys.exception())
    error = RuleError(outage, code="unavailable") if outage else RuleError(BUG, code="server_error")
    status, headers = (503, {"Retry-After": "10"}) if outage else (500, {})
    if wants_json(request):
        return JsonResponse(error_body(error), status=status, headers=headers)
    context = {"message": error.message, "can_resend": outage and request.method == "POST"}
    return HttpResponse(render_to_string("refused.html", context), status=status, headers=headers)
