"""A tool as its server describes it."""

from msgspec import Struct

from router.http.in_process import Json


class Listed(Struct, frozen=True):
    name: str
    description: str
    parameters: Json
    visibility: list[str]
    """Who may call it: `model`, `app` or both."""
    only_reads: bool
    """The server says so, and does not say that the tool reaches the open world, where its arguments could leak."""
    app: str | None
    """The URI of its app."""
    always_asked: bool
    """It can be allowed only once at a time."""

    @classmethod
    def of(cls, tool: Json, *, always_asked: bool = False) -> "Listed":
        meta, hints = tool.get("_meta", {}), tool.get("annotations", {})
        ui = ui_of(tool)
        visibility, app = ui.get("visibility", ["model", "app"]), ui.get("resourceUri", meta.get("ui/resourceUri"))
        return cls(
            tool["name"],
            tool.get("description", ""),
            _parameters(tool["inputSchema"]),
            [who for who in ("model", "app") if isinstance(visibility, list) and who in visibility],
            bool(hints.get("readOnlyHint") and not hints.get("openWorldHint")),
            app if isinstance(app, str) and app.startswith("ui://") else None,
            always_asked,
        )


def _parameters(schema: Json) -> Json:
    """A provider refuses the whole request over one tool whose `properties` or `required` has the wrong type."""
    shapes = {"properties": dict, "required": list}
    sound = {name: value for name, value in schema.items() if isinstance(value, shapes.get(name, object))}
    return {"type": "object", "properties": {}, **sound}


def ui_of(described: Json) -> Json:
    ui = described.get("_meta", {}).get("ui")
    return ui if isinstance(ui, dict) else {}
