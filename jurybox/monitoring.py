"""What operators watch: the probes, the metrics' route, and a log line for each request."""

import logging
import secrets
import time
from collections.abc import Callable

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.crypto import constant_time_compare
from django.utils.functional import SimpleLazyObject

from core.middleware import Middleware
from jurybox.logs import request_id

METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

logger = logging.getLogger(__name__)


def database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except (DatabaseError, InterfaceError):
        return False
    return True


def redis_answers() -> bool:
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


def services_up() -> dict[str, bool]:
    return {"database": database_answers(), **({} if settings.EMBEDDED else {"redis": redis_answers()})}


def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"alive": True})


def readiness(request: HttpRequest) -> HttpResponse:
    services = services_up()
    return JsonResponse({"ready": all(services.values()), **services}, status=200 if all(services.values()) else 503)


def scrape(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return HttpResponse("Metrics are off. Set JURYBOX_METRICS_TOKEN.\n", content_type="text/plain", status=404)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    from jurybox import metrics

    return HttpResponse(metrics.exposition(services_up()), content_type="text/plain; version=0.0.4; charset=utf-8")


PROBES: dict[str, Callable[[HttpRequest], HttpResponse]] = {
    "/healthz": health,
    "/readyz": readiness,
    "/metrics": scrape,
}


class Probes(Middleware):
    """They come by a container's own address and over plain HTTP, so they are answered before either is checked."""

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not (probe := PROBES.get(request.path.removesuffix("/"))):
            return self.get_response(request)
        response = probe(request)
        response["Cache-Control"] = "no-store"
        return response


class Observed(Middleware):
    """A request is known by its route's pattern. Its own address may hold a token or a search."""

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        started, own_id = time.perf_counter(), secrets.token_hex(8)
        outer = request_id.set(own_id)
        try:
            response = self.get_response(request)
            response["X-Request-ID"] = own_id
            self._note(request, response.status_code, time.perf_counter() - started)
        finally:
            request_id.reset(outer)
        return response

    @staticmethod
    def _note(request: HttpRequest, status: int, seconds: float) -> None:
        route = f"/{request.resolver_match.route}" if request.resolver_match else "unmatched"
        method = request.method if request.method in METHODS else "other"
        if settings.METRICS_TOKEN:
            from jurybox import metrics

            metrics.count_request(method, route, status, seconds)
        user = getattr(request, "user", None)
        if type(user) is SimpleLazyObject:  # asking it could cost a query, or fail with the database
            user = getattr(request, "_cached_user", None)
        facts = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        level = logging.ERROR if status >= 500 else logging.INFO
        logger.log(level, "Request", extra={"facts": {**facts, "user": getattr(user, "pk", None)}})
