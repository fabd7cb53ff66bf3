"""Adds the conventions to each operation of the OpenAPI schema, so that no view has to spell them out."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import is_list_serializer
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from compliance import retries
from compliance.api_auth import needed_scope
from core.api import ErrorSerializer

IDEMPOTENCY_KEY = OpenApiParameter(
    retries.HEADER,
    location=OpenApiParameter.HEADER,
    pattern=retries.KEY_PATTERN,
    description="Any unique text, such as a UUID. For a day, a repeat gets the first answer and changes nothing.",
)
REFUSAL = OpenApiResponse(ErrorSerializer, "Refused, and nothing changed. `code` is for scripts, `message` for people.")


class Schema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        if self.method == "GET" and hasattr(self.view, "filters") and self.view.filters().fields:
            return [self.view.filters]
        return [IDEMPOTENCY_KEY] if self.method == "POST" else []

    def get_description(self) -> str:  # type: ignore[override]
        return f"{super().get_description()}\n\nScope: `{needed_scope(self.view, self.method)}`.".lstrip()

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            operation["responses"]["4XX"] = self._get_response_for_code(REFUSAL, "4XX", ["application/json"])
        return operation

    def _is_list_view(self, serializer: Any = None) -> bool:
        return is_list_serializer(serializer) or (self.method == "GET" and hasattr(self.view, "pagination_class"))
