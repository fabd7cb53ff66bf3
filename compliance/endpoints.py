"""The base classes of every API view. They have no docstrings, which the schema would publish for each subclass."""

from functools import partial
from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from compliance import retries
from compliance.access import acting_user
from compliance.models import Scope, User
from core.api import PageFilters, Pages, validated
from core.validation import refuse_field


# Checks the token's scope and the query string, and makes POST safe to repeat.
class Endpoint(APIView):
    scope: Scope | None = None  # without one, reading needs `read` and writing needs `manage`
    filters: type[serializers.Serializer] = serializers.Serializer  # the query string of a GET, checked into `query`
    serializer_class: type[serializers.Serializer]  # what `show` answers with

    @property
    def actor(self) -> User:
        return acting_user(self.request)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        for name, values in request.query_params.lists():
            if len(values) > 1:
                raise refuse_field(name[:100], "Give each filter once.")
        filters = self.filters if request.method in ("GET", "HEAD") else serializers.Serializer
        self.query = validated(filters, request.query_params.dict())
        if request.method == "POST" and retries.HEADER in request.headers and hasattr(self, "post"):
            handle = partial(self.post, request, *args, **kwargs)  # type: ignore[has-type]
            self.post = lambda *_, **__: retries.answer_once(request, handle)

    def body(self, serializer: type[serializers.Serializer]) -> dict[str, Any]:
        """The checked body. Look up the row in the address first, so that a stranger gets 404 whatever they send."""
        return validated(serializer, self.request.data, partial=self.request.method == "PATCH")

    def show(self, row: Any, status: int = 200) -> Response:
        return Response(self.serializer_class(row, context={"request": self.request}).data, status=status)

    def created(self, row: Any) -> Response:
        return self.show(row, 201)


# A paged list. A subclass names `serializer_class` and writes `rows`. Its docstring describes it in the schema.
class ListEndpoint(Endpoint):
    filters: type[PageFilters] = PageFilters
    ordering: tuple[str, ...] = ("pk",)
    pagination_class = Pages

    def rows(self, *args: Any, **kwargs: Any) -> QuerySet[Any]:
        """What the caller may see, given the arguments in the address."""
        raise NotImplementedError

    def completed(self, page: list[Any]) -> list[Any]:
        """For a list whose rows are only an index of what it shows."""
        return page

    def get(self, request: Request, **kwargs: Any) -> Response:
        lookups = {name: value for name, value in self.query.items() if name not in ("cursor", "limit")}
        pages = self.pagination_class()
        page = pages.paginate_queryset(self.rows(**kwargs).filter(**lookups), request, self)
        shown = self.serializer_class(self.completed(page or []), many=True, context={"request": request})
        return pages.get_paginated_response(shown.data)
