"""The JSON schemas of what routes take and give, for the OpenAPI document."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.inspect import DataclassType, StructType
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from engine.base import dumps

Json = dict[str, Any]

_PLACE = "#/components/schemas/"


class Schemas:
    """Requests are pydantic models, and results msgspec's shapes, in which models may stand.

    A model's schema is named with "In" as it is taken, and with "Out" as it is given, with every field filled.
    """

    def __init__(self, requests: Iterable[Any], results: Iterable[Any]) -> None:
        results = list(results)
        parts = _parts(results)
        found = [dump for part in parts if (dump := _dump_of(part))]
        results += [shape for dump in found for shape in (*dump.beside, dump.otherwise) if shape]
        records = [part for part in _parts(results) if isinstance(part, StructType | DataclassType)]
        results += [record.cls for record in records]

        self._dumps = {repr(dump): dump for dump in found}
        self.components: Json = {}
        self.requests = self._models([*requests, *(dump.model for dump in found if not dump.whole)], "validation")
        given = [part.cls for part in parts if isinstance(part, msgspec.inspect.CustomType)]
        self._given = self._models([*given, *(dump.model for dump in found if dump.whole)], "serialization")
        schemas, structs = msgspec.json.schema_components(
            results, schema_hook=lambda model: self._given[model], ref_template=_PLACE + "{name}"
        )
        self.results: dict[Any, Json] = dict(zip(results, schemas, strict=True))
        self.components |= structs
        for record in records:
            _say_what_is_sent(record, self._component(self.results[record.cls]))
        self._describe_dumps([*schemas, structs])

    def fields(self, model: Any) -> Json:
        return self._component(self.requests[model])

    def _component(self, reference: Json) -> Json:
        schema: Json = self.components.get(reference.get("$ref", "").removeprefix(_PLACE), {})
        return schema

    def _models(self, shapes: list[Any], mode: JsonSchemaMode) -> dict[Any, Json]:
        """All are described in one pass, in which pydantic tells classes of the same name apart."""
        prefix, generator = ("In", GenerateJsonSchema) if mode == "validation" else ("Out", _WholeModels)
        schemas, models = TypeAdapter.json_schemas(
            [(shape, mode, TypeAdapter(shape)) for shape in dict.fromkeys(shapes)],
            ref_template=_PLACE + prefix + "{model}",
            schema_generator=generator,
        )
        self.components |= {prefix + name: schema for name, schema in models.get("$defs", {}).items()}
        return {shape: schema for (shape, _), schema in schemas.items()}

    def _describe_dumps(self, node: Any) -> None:
        if isinstance(node, dict) and dumps.KEY in node:
            dump = self._dumps[node[dumps.KEY]]
            model = (self._given if dump.whole else self.requests)[dump.model]
            schema = {"allOf": [model, *(self.results[shape] for shape in dump.beside)]} if dump.beside else model
            node.clear()
            node |= {"anyOf": [schema, self.results[dump.otherwise]]} if dump.otherwise else schema
        elif isinstance(node, dict | list):
            for child in node.values() if isinstance(node, dict) else node:
                self._describe_dumps(child)


class _WholeModels(GenerateJsonSchema):
    """A model as it is given: with all its fields but the secret ones, and perhaps with others beside them."""

    def model_schema(self, schema: Any) -> Json:
        model: type[BaseModel] = schema["cls"]
        described = super().model_schema(schema)
        secret = getattr(model, "secret_fields", ())
        fields = {name: field for name, field in described["properties"].items() if name not in secret}
        described.pop("additionalProperties", None)
        return described | {"properties": fields, "required": list(fields)}


def _parts(shapes: list[Any]) -> list[Struct]:
    """All that msgspec says of these shapes and of those inside them."""
    found: dict[int, Struct] = {}
    waiting: list[Any] = list(msgspec.inspect.multi_type_info(shapes))
    while waiting:
        part = waiting.pop()
        if isinstance(part, tuple):
            waiting += part
        elif isinstance(part, msgspec.inspect.Type | msgspec.inspect.Field) and id(part) not in found:
            found[id(part)] = part
            waiting += msgspec.structs.astuple(part)
    return list(found.values())


def _dump_of(part: Struct) -> dumps.Dump | None:
    return (part.extra or {}).get(dumps.KEY) if isinstance(part, msgspec.inspect.Metadata) else None


def _say_what_is_sent(record: StructType | DataclassType, schema: Json) -> None:
    """msgspec describes what it would read. It writes each field that is set or, with `omit_defaults`, no default."""
    if not (issubclass(record.cls, Struct) and record.cls.__struct_config__.omit_defaults):
        schema["required"] = [field.encode_name for field in record.fields if not _may_be_unset(field)]
        return
    for field in record.fields:
        if field.default is None and (choices := schema["properties"][field.encode_name].get("anyOf")):
            others = [choice for choice in choices if choice != {"type": "null"}]
            schema["properties"][field.encode_name] = others[0] if len(others) == 1 else {"anyOf": others}


def _may_be_unset(field: msgspec.inspect.Field) -> bool:
    return not field.required and field.default is field.default_factory is msgspec.NODEFAULT
