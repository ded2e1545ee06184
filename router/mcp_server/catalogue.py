"""A tool of ours is declared once, as a typed function. Its definition and its checks come from that."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from engine.base.config import Config
from engine.errors import NotFound, Problem
from router.accounts.members import Access, Member
from router.http.in_process import Api, Json
from router.http.parsers import parse_body
from router.http.responses import encode

APP_ONLY = {"visibility": ["app"]}

Run = Callable[[Api, Any], Awaitable[Json]]


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class OurTool:
    run: Run
    rights: frozenset[Access]
    """The rights of the routes that it calls. A caller who lacks one is not offered the tool."""
    read_only: bool
    ui: Json | None
    preview: Run | None
    """Gives what hosted chat shows with the call when it asks for approval, as its `Preview` describes."""
    always_asked: bool
    """Hosted chat asks before each call, whatever the person has allowed, so that its preview is never skipped."""

    @cached_property
    def arguments(self) -> type[Config]:
        model: type[Config] = inspect.get_annotations(self.run)["given"]
        return model

    @cached_property
    def definition(self) -> Json:
        schema = self.arguments.model_json_schema(schema_generator=_WithoutTitles)
        return {
            "name": self.run.__name__,
            "description": inspect.getdoc(self.run),
            "inputSchema": {name: value for name, value in schema.items() if name != "title"},
            "annotations": {"readOnlyHint": self.read_only, "openWorldHint": not self.read_only},
            **({"_meta": {"ui": self.ui}} if self.ui else {}),
        }

    def require_rights(self, member: Member) -> None:
        for right in self.rights:
            member.require(right)


class Catalogue(dict[str, OurTool]):
    def __init__(self, name: str, read: Callable[[str], Json]) -> None:
        """`name` is the server's, and `read` gives one of its resources."""
        self.name = name
        self._read = read

    def read(self, uri: str) -> Json:
        return self._read(uri)

    def tool(
        self,
        *rights: Access,
        read_only: bool = False,
        ui: Json | None = None,
        preview: Run | None = None,
        always_asked: bool = False,
    ) -> Callable[[Run], Run]:
        def add(run: Run) -> Run:
            self[run.__name__] = OurTool(run, frozenset(rights), read_only, ui, preview, always_asked)
            return run

        return add

    def definitions(self, member: Member) -> list[Json]:
        return [ours.definition for ours in self.values() if ours.rights <= member.rights]

    def require_rights(self, member: Member, tool: str) -> None:
        if tool in self:
            self[tool].require_rights(member)

    def is_always_asked(self, tool: str) -> bool:
        return self[tool].always_asked

    async def preview(self, api: Api, name: str, arguments: Json) -> Json:
        ours = self[name]
        return await ours.preview(api, parse_body(ours.arguments, encode(arguments))) if ours.preview else {}

    async def call(self, api: Api, name: str, arguments: Json) -> Json:
        """The result as MCP sends it. A refusal is a result too, so that a model can act on it."""
        try:
            if not (ours := self.get(name)):
                raise NotFound("not_found", f"There is no tool named {name[:200]!r}.")
            ours.require_rights(api.member)
            answer = await ours.run(api, parse_body(ours.arguments, encode(arguments)))
        except Problem as problem:
            return {"content": [{"type": "text", "text": f"{problem.code}: {problem.message}"}], "isError": True}
        if ours.ui == APP_ONLY:
            return {"content": [], "structuredContent": answer}
        return {"content": [{"type": "text", "text": encode(answer).decode()}], "structuredContent": answer}
