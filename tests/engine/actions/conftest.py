from tests.actions import till  # noqa: F401  # In place of the MCP server's, which the engine's other tests get.
