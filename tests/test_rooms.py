"""What import-linter cannot say about the layout. It holds the floors themselves: see `pyproject.toml`."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from tests.site import ROOT

SOURCES = [
    path.relative_to(ROOT)
    for package in ("engine", "channels", "router", "migrations")
    for path in (ROOT / package).rglob("*.py")
    if "node_modules" not in path.parts
]


def imported_names(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def offered_by(room):
    tree = ast.parse((ROOT / room / "__init__.py").read_text())
    assert ast.get_docstring(tree), f"{room} does not say what it is for"
    lists = (node for node in tree.body if isinstance(node, ast.Assign) and node.targets[0].id == "__all__")
    return {name for node in lists for name in ast.literal_eval(node.value)}


@pytest.mark.parametrize("package", ["engine", "router"])
def test_a_room_offers_exactly_what_others_use(package):
    used = {Path(package, folder.parent.name): set() for folder in (ROOT / package).glob("*/__init__.py")}
    for path in SOURCES:
        for parts in (name.split(".") for name in imported_names(path)):
            if (room := Path(*parts[:2])) in used and not path.is_relative_to(room):
                used[room].update(parts[2:3])
    assert {room: names ^ offered_by(room) for room, names in used.items() if names != offered_by(room)} == {}


@pytest.mark.parametrize("package", ["engine", "router"])
def test_few_modules_stand_outside_the_rooms(package):
    assert len(list((ROOT / package).glob("*.py"))) <= 5


def test_no_circle_of_imports_runs_through_a_package():
    """import-linter's contract sees circles between siblings, but not those through their `__init__.py`."""
    graph = grimp.build_graph("engine", "channels", "router", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "engine.engine" in TopologicalSorter(imports).static_order()
