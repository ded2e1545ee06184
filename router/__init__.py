"""The application: HTTP routes, the command line, and the routing between channels and the engine."""
