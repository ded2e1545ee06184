"""The architecture page names only files and functions that exist."""

import ast
import re

from tests.site import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()


def defined_in(path):
    names = set()
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.ClassDef):
            names.update(f"{node.name}.{method.name}" for method in node.body if hasattr(method, "name"))
    return names


def test_each_file_on_the_way_of_a_message_has_the_functions_named_beside_it():
    section = PAGE.partition("## The way of a message")[2].partition("\n## ")[0]
    rows = [re.findall(r"`([^`]+)`", line) for line in section.splitlines() if line.startswith("|")][2:]
    assert rows
    for path, *named in rows:
        functions = {name for name in named if not name.endswith(".py")}
        assert functions, f"The row of {path} names no function"
        assert functions - defined_in(path) == set(), path


def test_each_folder_and_module_on_the_page_exists():
    paths = re.findall(r"`((?:engine|channels|router|tests)/[\w/]*(?:\.py)?)`", PAGE)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
