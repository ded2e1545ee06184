"""The routes for callers outside the console: the Open API, `/mcp`, webhooks, visitors, pages and probes."""
