from collections.abc import Callable

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string

from core.errors import RuleError


class HeldBack(Http404):
    """A 404 whose message may be shown, because the user already knows that the thing exists."""


def error_body(refusal: RuleError) -> dict[str, object]:
    """The one shape in which scripts get an error."""
    return {"error": {"code": refusal.code, "message": refusal.message, "fields": refusal.fields}}


def wants_json(request: HttpRequest) -> bool:
    return request.path.startswith("/api/") or "text/html" not in request.headers.get("Accept", "text/html")


def refusal_response(request: HttpRequest, refusal: RuleError, status: int) -> HttpResponse:
    if wants_json(request):
        return JsonResponse(error_body(refusal), status=status)
    context = {"message": refusal.message, "code": refusal.code}
    return HttpResponse(
        render_to_string("refused.html", context, request if hasattr(request, "user") else None), status=status
    )


class Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        return self.get_response(request)


class RequestLimits(Middleware):
    """Refuse, before anything reads it, a request that is too large or whose address no database could look up."""

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > settings.MAX_REQUEST_BYTES:
            limit = max(settings.MAX_TRACE_BYTES, settings.MAX_TABLE_BYTES) // settings.MEGABYTE
            refusal = RuleError(f"The upload is over the limit of {limit} MB. Nothing was stored.", code="too_large")
            return refusal_response(request, refusal, 413)
        if failure := getattr(request.META.get("wsgi.input"), "failure", None):
            raise failure  # the embedded web server had no room for the body
        if "%00" in request.get_full_path():
            return refusal_response(request, RuleError("The address holds a NUL character."), 400)
        return self.get_response(request)


class RefusalPages(Middleware):
    """Show a refusal that no form caught as a page, instead of a server error."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return refusal_response(request, exception, 400) if isinstance(exception, RuleError) else None
