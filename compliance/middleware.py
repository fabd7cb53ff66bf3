from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.cache import add_never_cache_headers

from core.middleware import Middleware


class UserTimeZone(Middleware):
    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        with timezone.override(getattr(request.user, "time_zone", None)):
            return self.get_response(request)


class PrivateResponses(Middleware):
    """Keep pages out of shared caches, and off the disk of a borrowed computer."""

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        if "Cache-Control" not in response.headers:
            add_never_cache_headers(response)
        return response
