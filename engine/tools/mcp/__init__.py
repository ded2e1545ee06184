"""The client side of MCP. Only `connections` may be imported at start, since the other modules load the SDK."""
