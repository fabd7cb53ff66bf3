from typing import Any

from django.http import Http404
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response

from core.errors import RuleError
from core.middleware import error_body


class ErrorDetailSerializer(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()
    fields = serializers.DictField(child=serializers.CharField())  # type: ignore[assignment]


class ErrorSerializer(serializers.Serializer):
    error = ErrorDetailSerializer()


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    """Give every API error the same shape."""
    from rest_framework.views import exception_handler  # that module loads this one through the settings

    if isinstance(error, RuleError):
        return Response(error_body(error), status=409 if error.code == "conflict" else 400)
    response = exception_handler(NotFound() if isinstance(error, Http404) else error, context)
    if response is None:
        return None
    if isinstance(error, ValidationError):
        refusal = RuleError("Some fields are not valid.", code="invalid", fields=field_errors(error.detail))
    else:
        refusal = RuleError(str(response.data["detail"]), code=response.data["detail"].code)
    response.data = error_body(refusal)
    return response


def field_errors(detail: Any, path: str = "") -> dict[str, str]:
    """Flatten a serializer's nested errors to dotted paths, such as `runs.A.reason`."""
    if isinstance(detail, list) and all(isinstance(message, str) for message in detail):
        return {path: " ".join(detail)} if detail else {}
    children = detail.items() if isinstance(detail, dict) else enumerate(detail)
    return {
        name: message
        for key, child in children
        for name, message in field_errors(child, f"{path}.{key}".lstrip(".")).items()
    }
