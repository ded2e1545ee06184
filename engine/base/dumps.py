"""Says which model a plain dictionary was dumped from, so that the OpenAPI document can describe it."""

from typing import NamedTuple

from msgspec import Meta
from pydantic import BaseModel

KEY = "x-dump"


class Dump(NamedTuple):
    model: type[BaseModel]
    whole: bool
    beside: tuple[type, ...]
    otherwise: type | None


def dump_of(model: type[BaseModel], *beside: type, whole: bool = True, otherwise: type | None = None) -> Meta:
    """For `Annotated[dict[str, Any], dump_of(Model)]`. The dictionary also has the fields of the types `beside`.

    A whole dump has every field but the secret ones. Any other may lack those that have a default.
    `otherwise` is the shape that the dictionary has where it is no dump at all.
    """
    dump = Dump(model, whole, beside, otherwise)
    return Meta(extra={KEY: dump}, extra_json_schema={KEY: repr(dump)})  # The second marks its place in a schema.
