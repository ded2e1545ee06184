"""Our own MCP server. Only `protocol` and `oauth` load the SDK, so import those two on first use."""

__all__ = ["callers", "consent", "grants", "oauth", "protocol", "tools"]
