"""Queries that every claim and submit runs, built once.

Building and planning such a query costs many times what running it does. `@prepared` calls its function once for each
shape of arguments, with placeholders, and keeps the SQL. On PostgreSQL it keeps the plan too.

- `None`, booleans, enums and tuples are part of the shape. Other arguments are placeholders, which can only be put in
  the query: reading an attribute of one raises an error. A model stands for its primary key. A list is for `__among`.
- The function, and whatever it calls, takes the time from `now()` here. Any other moment in the query is refused.
"""

import copy
import re
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from datetime import date, datetime
from enum import Enum
from functools import update_wrapper
from itertools import count
from types import SimpleNamespace
from typing import Any, Generic, ParamSpec, TypeVar
from uuid import UUID
from weakref import WeakSet

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.models import Expression, Model, QuerySet
from django.db.models.sql import Query, UpdateQuery
from django.http import Http404
from django.utils import timezone

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


class _Numbers(models.Field):
    def db_type(self, connection: Any) -> str:
        return "bigint[]"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return ("{%s}" if connection.vendor == "postgresql" else "[%s]") % ",".join(map(str, map(int, value)))


_FIELDS: dict[type, Any] = {
    int: models.BigIntegerField(),
    float: models.FloatField(),
    str: models.TextField(),
    list: _Numbers(),
    UUID: models.UUIDField(),
    datetime: models.DateTimeField(),
}
_SQLITE_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_numbers = count(1)
_clock: ContextVar["_Placeholder | None"] = ContextVar("clock", default=None)


def now() -> Any:
    """The present, for a filter that a prepared query may use."""
    return _clock.get() or timezone.now()


class _Placeholder(Expression):
    def __init__(self, place: int, kind: type) -> None:
        super().__init__(_FIELDS[kind])
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return (f"${self.place + 1}", []) if connection.vendor == "postgresql" else ("%s", [self])

    def get_group_by_cols(self) -> list[Any]:
        return []


class _Statement:
    def __init__(self, query: Query, kinds: list[type]) -> None:
        self.compiler, self._fields = query.get_compiler(DEFAULT_DB_ALIAS), [_FIELDS[kind] for kind in kinds]
        self._sql, self._constants = self.compiler.as_sql()
        if any(isinstance(value, date) or _SQLITE_DATE.match(str(value)) for value in self._constants):
            raise TypeError("A prepared query would keep this date for good. Use `prepared.now()`, or an argument.")
        self._name = f"prepared_{next(_numbers)}"
        self._converters: Any = None
        self._known_to: WeakSet[Any] = WeakSet()  # connections

    def converters(self, columns: list[Any]) -> Any:
        if self._converters is None:
            self._converters = self.compiler.get_converters(columns)
        return self._converters

    def bound(self, values: list[Any]) -> tuple[str, list[Any]]:
        connection = connections[DEFAULT_DB_ALIAS]
        values = [field.get_db_prep_value(value, connection) for field, value in zip(self._fields, values, strict=True)]
        if connection.vendor != "postgresql":
            return self._sql, [
                values[each.place] if isinstance(each, _Placeholder) else each for each in self._constants
            ]
        connection.close_if_health_check_failed()
        connection.ensure_connection()
        if connection.connection not in self._known_to:
            # The constants go into its text, so that the kept plan can use partial indexes.
            types = ", ".join(field.db_type(connection) for field in self._fields)
            with connection.wrap_database_errors:
                connection.connection.execute(f"PREPARE {self._name} ({types}) AS {self._sql}", self._constants)
            self._known_to.add(connection.connection)
        return f"EXECUTE {self._name} ({', '.join(['%s'] * len(values))})", values


class _Prepared:
    def __init__(self, build: Callable[..., Any]) -> None:
        update_wrapper(self, build)  # type: ignore[arg-type]
        self._build = build
        self._by_shape: dict[tuple[Any, ...], tuple[Any, _Statement]] = {}

    def _query_of(self, built: Any) -> Query:
        return built.query

    def _find(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, _Statement, list[Any]]:
        """What the function built, its statement, and this call's values for it."""
        given = [value.pk if isinstance(value, Model) else value for value in (*args, *kwargs.values())]
        values = [timezone.now(), *(value for value in given if not _is_shape(value))]
        shape = (*(value if _is_shape(value) else type(value) for value in given), *kwargs)
        if shape not in self._by_shape:
            places = count(1)
            arguments = [value if _is_shape(value) else _Placeholder(next(places), type(value)) for value in given]
            clock = _clock.set(_Placeholder(0, datetime))
            try:
                built = self._build(*arguments[: len(args)], **dict(zip(kwargs, arguments[len(args) :], strict=True)))
            finally:
                _clock.reset(clock)
            self._by_shape[shape] = built, _Statement(self._query_of(built), [type(value) for value in values])
        return *self._by_shape[shape], values


class prepared(_Prepared, Generic[Arguments, Row]):
    """For a function that returns a queryset. Calling it then gives the rows."""

    def __init__(self, build: Callable[Arguments, QuerySet[Any, Row]]) -> None:
        super().__init__(build)

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Iterator[Row]:
        """The query runs when the first row is taken. Django's own reader makes them, with a compiler that is done."""
        queryset, statement, values = self._find(args, kwargs)
        compiler: Any = copy.copy(statement.compiler)
        compiler.connection, compiler.as_sql = connections[DEFAULT_DB_ALIAS], lambda: statement.bound(values)
        compiler.get_converters = statement.converters
        query = copy.copy(queryset.query)
        query.get_compiler = lambda *_, **__: compiler
        return iter(queryset._iterable_class(SimpleNamespace(**vars(queryset), query=query, db=DEFAULT_DB_ALIAS)))

    def first(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Row | None:
        return next(self(*args, **kwargs), None)

    def get(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Row:
        if (row := self.first(*args, **kwargs)) is None:
            raise self._find(args, kwargs)[0].model.DoesNotExist
        return row

    def get_or_404(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Row:
        if (row := self.first(*args, **kwargs)) is None:
            raise Http404
        return row


class prepared_update(_Prepared, Generic[Arguments]):
    """For a function that returns a queryset and its new values. Calling it then gives the number of rows changed."""

    def __init__(self, build: Callable[Arguments, tuple[QuerySet[Any], dict[str, Any]]]) -> None:
        super().__init__(build)

    def _query_of(self, built: Any) -> Query:
        query = built[0].query.chain(UpdateQuery)
        query.add_update_values(built[1])
        return query

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> int:
        _, statement, values = self._find(args, kwargs)
        with transaction.mark_for_rollback_on_error(), connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(*statement.bound(values))
            return cursor.rowcount


def _is_shape(value: Any) -> bool:
    return value is None or isinstance(value, bool | Enum | tuple)
