"""Core statements for the path of every turn, compiled once and run by the driver itself.

`Connection.execute` costs several times what SQLite needs for such a statement. All other code uses it.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Boolean, Connection, Dialect
from sqlalchemy.sql.compiler import SQLCompiler  # noqa: TID251  # SQLAlchemy is capped.
from sqlalchemy.sql.elements import ClauseElement
from sqlalchemy.util import await_  # noqa: TID251  # SQLAlchemy is capped.

Values = Mapping[str, Any]
_Converters = list[tuple[int, Callable[[Any], Any]]]


class Query:
    """The keys of the values choose the columns of an INSERT or UPDATE, so each set of keys is compiled on its own."""

    def __init__(self, statement: ClauseElement | Callable[[Connection], ClauseElement]) -> None:
        self._statement = statement
        self._plans: dict[tuple[str, ...], _Plan] = {}

    def __call__(self, conn: Connection, values: Values) -> Sequence[Sequence[Any]]:
        plan = self._plan(conn, values)
        driver: Any = conn.connection.driver_connection
        if plan.on_sqlite:
            rows = driver.execute(plan.sql, plan.bind(values)).fetchall()
        else:
            rows = await_(driver.fetch(plan.sql, *plan.bind(values)))
        return [_convert(list(row), plan.readers) for row in rows] if plan.readers else rows

    def many(self, conn: Connection, rows: Sequence[Values]) -> None:
        for plan, alike in groupby(rows, lambda row: self._plan(conn, row)):
            driver: Any = conn.connection.driver_connection
            running = driver.executemany(plan.sql, [plan.bind(row) for row in alike])
            if not plan.on_sqlite:
                await_(running)

    def _plan(self, conn: Connection, values: Values) -> "_Plan":
        shape = (conn.dialect.name, *values)
        if (plan := self._plans.get(shape)) is None:
            statement = self._statement if isinstance(self._statement, ClauseElement) else self._statement(conn)
            plan = self._plans[shape] = _Plan(statement, conn, list(values))
        return plan


class _Plan:
    def __init__(self, statement: Any, conn: Connection, keys: list[str]) -> None:
        dialect = conn.dialect
        if statement.is_insert:
            statement = statement.inline()  # Nobody asks for a counted key.
        if statement.is_dml:
            keys = [key for key in keys if key in statement.table.c]
        compiled = statement.compile(dialect=dialect, column_keys=keys)
        assert isinstance(compiled, SQLCompiler) and compiled.positiontup
        binds = [compiled.binds[name] for name in compiled.positiontup]
        columns = list(statement.exported_columns)
        self.sql = compiled.string
        self.on_sqlite = dialect.name == "sqlite"
        self._constants = {name: b.value for name, b in zip(compiled.positiontup, binds, strict=True) if not b.required}
        self._pick = itemgetter(*compiled.positiontup, compiled.positiontup[0])  # Two or more give a tuple.
        self._writers = _present(_writer(bind.type, dialect) for bind in binds)
        # 701 is PostgreSQL's double precision, which its driver's number types ask for.
        self.readers = _present(c.type.dialect_impl(dialect).result_processor(dialect, 701) for c in columns)

    def bind(self, values: Values) -> list[Any]:
        picked = self._pick({**self._constants, **values} if self._constants else values)
        return _convert(list(picked[:-1]), self._writers)


def _writer(kind: Any, dialect: Dialect) -> Callable[[Any], Any] | None:
    """Both drivers take a bool as it is."""
    return None if isinstance(kind, Boolean) else kind.dialect_impl(dialect).bind_processor(dialect)


def _present(converters: Any) -> _Converters:
    return [(place, converter) for place, converter in enumerate(converters) if converter]


def _convert(row: list[Any], converters: _Converters) -> list[Any]:
    for place, converter in converters:
        if row[place] is not None:
            row[place] = converter(row[place])
    return row
