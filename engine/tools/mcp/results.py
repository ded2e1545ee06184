"""An MCP tool's result as text and images for the model."""

import base64
import binascii
from contextlib import suppress

import mcp_types as types
import msgspec

from engine.store import files
from engine.tools.toolbox import Result


def to_result(result: types.CallToolResult) -> Result:
    images: list[files.Inline] = []
    text = "\n".join(_text(block, images) for block in result.content)
    if not text and result.structured_content is not None:
        text = msgspec.json.encode(result.structured_content).decode()
    return Result(text, error=result.is_error, images=tuple(images), answer=result.structured_content)


def _text(block: types.ContentBlock, images: list[files.Inline]) -> str:
    """An image is added to `images`, and leaves its name in the text."""
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[{block.name}]({block.uri})"
    if isinstance(block, types.EmbeddedResource):
        resource = block.resource
        return resource.text if isinstance(resource, types.TextResourceContents) else f"[binary file {resource.uri}]"
    if isinstance(block, types.ImageContent):
        with suppress(binascii.Error):
            image = files.inline(f"image {len(images) + 1}", block.mime_type, base64.b64decode(block.data.encode()))
            if files.category(image.media_type) == "image":
                images.append(image)
                return f"[{image.name}]"
    return f"[{block.type} of type {block.mime_type}, which cannot be shown here]"
