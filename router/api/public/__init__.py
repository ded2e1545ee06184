"""The routes that need no account: the Open API, webhooks, visitors, pages and probes."""
