"""For jobs that move many rows, where the ORM's work on each value would cost more than the database's."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import Lookup, Model


class Among(Lookup):
    """`id__among=ids` is `id__in=ids` for a long list of whole numbers."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        if hasattr(self.rhs, "as_sql"):  # a prepared query's list
            numbers, more = compiler.compile(self.rhs)
            test = "= ANY({})" if connection.vendor == "postgresql" else "IN (SELECT value FROM json_each({}))"
            return f"{column} {test.format(numbers)}", [*parameters, *more]
        return f"{column} IN ({','.join(map(str, map(int, self.rhs))) or 'NULL'})", parameters


def insert(sample: Model, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Add rows that are like `sample` but for the named columns, whose values come as the database takes them."""
    rest = [field for field in sample._meta.concrete_fields if field.column not in columns and not field.primary_key]
    same = tuple(field.get_db_prep_save(field.pre_save(sample, True), connection) for field in rest)
    names = [connection.ops.quote_name(name) for name in (*columns, *(str(field.column) for field in rest))]
    target = f"{connection.ops.quote_name(sample._meta.db_table)} ({', '.join(names)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row + same)
        else:
            places = ", ".join(["%s"] * len(names))
            cursor.executemany(f"INSERT INTO {target} VALUES ({places})", [row + same for row in rows])
