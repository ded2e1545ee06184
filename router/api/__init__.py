"""The HTTP routes. Each module of `admin` and `public` lists its own in `endpoints`, and writes no SQL."""

from engine.base import plugins
from router.http.endpoints import Endpoint

__all__ = ["all_endpoints"]


def all_endpoints() -> list[Endpoint]:
    modules = [module for package in ("admin", "public") for module in plugins.modules(f"{__name__}.{package}")]
    modules.sort(key=lambda module: module.__name__.rpartition(".")[2])
    return [endpoint for module in modules for endpoint in module.endpoints]
