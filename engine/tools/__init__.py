"""Tools and the one path of their calls: MCP servers, HTTP APIs, OpenAPI files and pins."""

from engine.tools.access_tokens import AccessTokens
from engine.tools.http_apis import HttpApi
from engine.tools.http_tools import HttpTool
from engine.tools.mcp.connections import McpConnections
from engine.tools.mcp_servers import McpServer, declared_commands
from engine.tools.pins.fields import Pinnable, pinnable_fields
from engine.tools.pins.settings import SourcePins
from engine.tools.toolbox import Result, Tool, Toolbox

__all__ = [
    "AccessTokens",
    "HttpApi",
    "HttpTool",
    "McpConnections",
    "McpServer",
    "Pinnable",
    "Result",
    "SourcePins",
    "Tool",
    "Toolbox",
    "credentials",
    "declared_commands",
    "http",
    "mcp",
    "openapi_files",
    "pinnable_fields",
    "pins",
    "toolbox",
]
