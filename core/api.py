"""What every endpoint shares and no domain decides: errors, parsing, paging and checked input."""

import io
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError as DjangoValidationError
from django.db.models import QuerySet
from django.http import Http404
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ParseError, Throttled, ValidationError
from rest_framework.pagination import CursorPagination
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from core.errors import RuleError
from core.middleware import HeldBack, error_body
from core.validation import refuse_field

STATUS_BY_CODE = {"conflict": 409, "too_large": 413}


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
        return Response(error_body(error), status=STATUS_BY_CODE.get(error.code, 400))
    if isinstance(error, HeldBack):
        error = NotFound(str(error), code="held_back")
    response = exception_handler(NotFound() if isinstance(error, Http404) else error, context)
    if response is None:
        return None
    if isinstance(error, ValidationError):
        refusal = RuleError("Some fields are not valid.", code="invalid", fields=field_errors(error.detail))
    elif isinstance(error, Throttled):
        limit = f"A token may make {settings.API_REQUESTS_PER_MINUTE:,} requests a minute."
        refusal = RuleError(f"{limit} Try again in {response['Retry-After']} seconds.", code="throttled")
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


class BoundedJSONParser(JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = stream.read(limit + 1)
        if len(body) > limit:
            raise RuleError(f"A JSON body holds at most {limit // settings.MEGABYTE} MB.", code="too_large")
        try:
            return super().parse(io.BytesIO(body), media_type, parser_context)
        except RecursionError:
            raise ParseError("The JSON is nested too deeply.") from None


class Pages(CursorPagination):
    """A cursor stays right while rows are added, and the last page costs no more than the first."""

    page_size = 100
    max_page_size = 1000
    page_size_query_param = "limit"

    def get_ordering(self, request: Request, queryset: QuerySet[Any], view: Any) -> tuple[str, ...]:
        return tuple(view.ordering)

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any] | None:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (NotFound, ValueError, DjangoValidationError):
            raise refuse_field("cursor", "This is no cursor of this list. Follow the address in `next`.") from None

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        return []  # PageFilters describes them


class IdField(serializers.IntegerField):
    """A row's number, bounded to what a database can look up."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**53, **options)


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField()


class PageFilters(serializers.Serializer):
    """The query string of a list. A subclass adds filters: each field's `source` is the lookup that it stands for."""

    cursor = serializers.CharField(required=False, help_text="From the `next` or `previous` of another page.")
    limit = serializers.IntegerField(min_value=1, max_value=Pages.max_page_size, default=Pages.page_size)


def validated(serializer: type[serializers.Serializer], data: Any, **options: Any) -> dict[str, Any]:
    """The checked values. A name that the serializer does not know is refused, since it is most likely a typo."""
    if not isinstance(data, dict):
        raise RuleError("The body must be a JSON object.", code="invalid")
    checked = serializer(data=data, **options)
    known = [name for name, field in checked.fields.items() if not field.read_only]
    if unknown := sorted(data.keys() - set(known)):
        takes = f"This call takes: {', '.join(known)}." if known else "This call takes none."
        raise RuleError(
            f'"{unknown[0][:100]}" is no known name. {takes}',
            code="invalid",
            fields={name[:100]: "There is no such field." for name in unknown[:100]},
        )
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)
