"""The sections of a file for `stellwerk apply`. Each module is one, under the module's name.

A module has `ORDER`, since lower ones are applied first, and `plan(plan, name, values)`. That checks one entry,
raises `Failed` if it is wrong, changes nothing, and gives the `Step` that will.
"""

from types import ModuleType
from typing import Any

from engine.base import plugins
from router.cli.output import Failed


def installed() -> dict[str, ModuleType]:
    found = sorted(plugins.modules(__name__), key=lambda module: module.ORDER)
    return {module.__name__.rpartition(".")[2]: module for module in found}


def fields(values: Any) -> dict[str, Any]:
    if not isinstance(values, dict):
        raise Failed("must hold its fields, indented below it")
    return dict(values)
