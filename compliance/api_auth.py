"""How the API knows its caller. The base classes of views are in `endpoints`."""

from time import time
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.cache import cache
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from compliance.models import Scope, Token, User
from compliance.tokens import find_token

if TYPE_CHECKING:
    from rest_framework.views import APIView


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = find_token(secret.strip())
        if token is None:
            raise AuthenticationFailed("This token is unknown, expired or revoked. Make one on your account page.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


def needed_scope(view: "APIView", method: str | None) -> Scope:
    return getattr(view, "scope", None) or (Scope.READ if method in SAFE_METHODS else Scope.MANAGE)


class HasScope(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.auth, Token):
            return False
        scope, held = needed_scope(view, request.method), request.auth.scopes
        if scope not in held and not (scope == Scope.READ and Scope.MANAGE in held):
            raise PermissionDenied(f'This call needs a token with the scope "{scope}".')
        return True


class TokenThrottle(BaseThrottle):
    """Counts in whole minutes. The framework's own throttle stores a list as long as the limit on every request."""

    def allow_request(self, request: Request, view: "APIView") -> bool:
        if not isinstance(request.auth, Token):
            return True
        key = f"api-requests:{request.auth.digest}:{int(time() // 60)}"
        count = 1 if cache.add(key, 1, 120) else cache.incr(key)
        return count <= settings.API_REQUESTS_PER_MINUTE

    def wait(self) -> float:
        return 60 - time() % 60


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = "compliance.api_auth.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer"}
