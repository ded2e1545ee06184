"""Finding the parts that plug in by being a module of a package, such as platforms, routes, commands and tables."""

import asyncio
import importlib
import pkgutil
from types import ModuleType

_loaded: set[str] = set()


def modules(package: str, *, folders_only: bool = False) -> list[ModuleType]:
    """The package's modules, imported, in the order of their names."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    names = sorted(module.name for module in found if module.ispkg or not folders_only)
    return [importlib.import_module(f"{package}.{name}") for name in names]


async def load(*names: str) -> None:
    """Import heavy modules in a thread. The MCP SDK would hold up the event loop for half a second."""
    for name in names:
        if name not in _loaded:
            await asyncio.to_thread(importlib.import_module, name)
            _loaded.add(name)
