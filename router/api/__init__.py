"""The HTTP routes. Each module of this package lists its own in `endpoints`."""

from engine import plugins
from router.endpoints import Endpoint


def all_endpoints() -> list[Endpoint]:
    return [endpoint for module in plugins.modules(__name__) for endpoint in module.endpoints]
