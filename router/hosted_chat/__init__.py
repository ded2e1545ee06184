"""Tools and MCP Apps in hosted chat. Only `remote` and `sign_in` load the SDK, so import those two on first use."""

__all__ = ["attached_session", "calls", "listed_tool", "offer", "sandbox", "servers", "settings", "sign_in", "views"]
