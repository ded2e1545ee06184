"""What every room uses: ids, text, settings, retries, background tasks, and keeping secrets out of text."""

__all__ = [
    "allocator",
    "byte_queue",
    "config",
    "disk",
    "dumps",
    "ids",
    "json_values",
    "log_context",
    "mcp_command",
    "pages",
    "paths",
    "plugins",
    "redaction",
    "retries",
    "service",
    "settings",
    "tasks",
    "text",
    "units",
    "yaml_text",
]
