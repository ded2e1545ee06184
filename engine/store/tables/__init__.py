"""The schema. Each module of this package declares the tables of one subject.

Times are seconds since the epoch, by the database's clock (`NOW`).
"""

from typing import Any

import msgspec
from sqlalchemy import BigInteger, Dialect, Double, Integer, MetaData, Text, TypeDecorator
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from engine.base import plugins

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
        "ix": "%(table_name)s_%(column_0_N_name)s_ix",
    }
)

Serial = BigInteger().with_variant(Integer, "sqlite")
"""The type of a counted primary key. SQLite counts only a column that is declared as INTEGER."""


class Json(TypeDecorator[Any]):
    """A value of the type `shape`, stored as JSON text."""

    impl = Text
    cache_ok = True

    def __init__(self, shape: Any = Any) -> None:
        super().__init__()
        self.shape = shape
        self._decoder = msgspec.json.Decoder(shape)

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else msgspec.json.encode(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self._decoder.decode(value)


class _Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _now_on_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(_Now, "postgresql")
def _now_on_postgresql(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


NOW = _Now()


def is_declared(name: str | None, kind: str, parents: Any) -> bool:
    """Full-text indexes differ between the databases. Migrations make them by hand, with "_fts" in the name."""
    return "_fts" not in (name or "")


def whole_schema() -> MetaData:
    plugins.modules(__name__)
    return metadata
