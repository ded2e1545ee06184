"""An MCP tool's result as text for the model."""

import mcp_types as types
import msgspec

from engine.tools import Result


def to_result(result: types.CallToolResult) -> Result:
    text = "\n".join(_text(block) for block in result.content)
    if not text and result.structured_content is not None:
        text = msgspec.json.encode(result.structured_content).decode()
    return Result(text, error=result.is_error)


def _text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[{block.name}]({block.uri})"
    if isinstance(block, types.EmbeddedResource):
        resource = block.resource
        return resource.text if isinstance(resource, types.TextResourceContents) else f"[binary file {resource.uri}]"
    return f"[{block.type} of type {block.mime_type}, which cannot be shown here]"
