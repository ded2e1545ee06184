"""No block goes untested, and all that the manual's text names exists."""

import re
from pathlib import Path

import pytest
import typer.main

from router import cli
from router.api import all_endpoints
from router.settings import Settings, load_settings
from tests.manual.pages import FENCE, NOT_RUN, PAGES, assert_text_is_as_shown, blocks, blocks_to_run
from tests.references import refreshed
from tests.site import ROOT

TEXTS = {name: path.read_text() for name, path in PAGES.items()}
SAMPLES = {path.name: path.read_text() for path in (ROOT / "config").iterdir()}

COMMAND = re.compile(r"(?:^ *|[`(]|[|.] |bin/|one )stellwerk ((?:[a-z]|--)[^`|)#&\n]*)", re.MULTILINE)
ROUTE = re.compile(r"(?:`(?:(GET|POST|PUT|PATCH|DELETE) )?|:8000|https://agent\.example\.com)(/(?!api/\$)[\w/{}$.-]+)")
OTHERS_PATHS = {
    *("/start", "/new", "/stop", "/newbot", "/setprivacy", "/invite"),  # Commands in Telegram and Slack
    *("/audio", "/embeddings", "/app", "/chat", "/chat-token", "/customers", "/orders", "/send"),  # On other servers
    *("/etc", "/home", "/var"),
}
OTHERS_NAMES = {"auto_vacuum", "keep_pending_on_bot_failure", "max_connections", "pg_dump", "process_cpu_seconds"}


def named(pattern, texts=TEXTS):
    return {found for text in texts.values() for found in re.findall(pattern, text)}


def command_fault(line):
    command = typer.main.get_command(cli.build())
    words = line.split()
    while hasattr(command, "commands") and words and not words[0].startswith("--"):
        if (command := command.commands.get(words.pop(0))) is None:
            return "no such command"
    known = {"--help", *(option for p in command.params for option in p.opts + p.secondary_opts)}
    return {word.partition("=")[0] for word in words if word.startswith("--")} - known


def is_route(method, path):
    """A path without a method may also stand for the routes under it."""
    for endpoint in all_endpoints():
        ours, given = endpoint.path.split("/"), path.rstrip("/.").split("/")
        if not method:
            ours = ours[: len(given)]
        same = len(ours) == len(given) and all(a == b or "{" in a for a, b in zip(ours, given, strict=True))
        if same and method in ("", endpoint.method):
            return True
    return False


def links(page):
    """Each as its file and its anchor."""
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", FENCE.sub("", TEXTS[page])):
        yield (PAGES[page].parent / target).resolve() if target else PAGES[page].resolve(), anchor


def anchors(file):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", file.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_block_is_run_or_listed_with_a_reason():
    """`follows` sees to it that a page's test runs all of its blocks."""
    tests = {path.name: path.read_text() for path in Path(__file__).parent.glob("test_*.py")}
    assert {page for page in PAGES if blocks_to_run(page)} == named(r'(?m)^@follows\("(.*)"\)', tests)
    for page, beginning in NOT_RUN:
        assert sum(block.text.startswith(beginning) for block in blocks(page)) == 1, (page, beginning)
    assert [page for page, text in TEXTS.items() if re.search("```|~~~", FENCE.sub("", text))] == []


def test_other_output_than_is_shown_fails():
    assert_text_is_as_shown("Saved.\nVersion 2 is live.\n", "...\nVersion ... is live.")
    with pytest.raises(AssertionError):
        assert_text_is_as_shown("Version 2 is live.\nBut it failed.", "Version 2 is live.")


def test_the_generated_tables_match_the_code():
    assert [page for page, text in TEXTS.items() if text != refreshed(text)] == [], "Run `make docs`."


def test_links_and_their_anchors_resolve():
    every = [(page, *link) for page in PAGES for link in links(page)]
    assert len(every) > 100
    assert [(page, file) for page, file, _ in every if not file.exists()] == []
    assert [(page, file.name, anchor) for page, file, anchor in every if anchor and anchor not in anchors(file)] == []


def test_the_readme_lists_every_page():
    listed = {file for file, _ in links("README.md")}
    assert [page for page, path in PAGES.items() if path.resolve() not in listed] == ["README.md"]


def test_every_command_and_option_exists():
    lines = named(COMMAND, TEXTS | SAMPLES)
    assert len(lines) > 20
    assert {line: fault for line in lines if (fault := command_fault(line))} == {}
    assert command_fault("channel rename a b")
    assert command_fault("channel add widget site --bot shop") == {"--bot"}


def test_every_route_exists():
    routes = {(method, path) for method, path in named(ROUTE) if f"/{path.split('/')[1]}" not in OTHERS_PATHS}
    assert len(routes) > 100
    assert sorted(route for route in routes if not is_route(*route)) == []
    assert not is_route("DELETE", "/api/agents/{name}/publish")
    assert not is_route("", "/sessions/{id}/stop")


def test_every_setting_exists():
    read_by_commands = {"url", "settings_file", "new_encryption_key"}
    settings = {name.lower() for name in named(r"STELLWERK_(\w+)", TEXTS | SAMPLES) | named(r"[Ss]etting `(\w+)`")}
    assert settings - set(Settings.model_fields) == read_by_commands


def test_every_field_and_error_code_is_in_the_source():
    files = [path for folder in ("router", "channels", "engine") for path in (ROOT / folder).rglob("*.py")]
    source = "\n".join(f"{path.name}\n{path.read_text()}" for path in files if "node_modules" not in path.parts)
    names = {name.removesuffix("_total") for name in named(r"`([a-z]+(?:_[a-z]+)+)`")}  # Prometheus adds that.
    assert sorted(name for name in names - OTHERS_NAMES if name not in source) == []


def test_every_file_of_the_project_exists():
    paths = named(
        r"\b(?<![/-])(?:router|channels|engine|config|docs|tests)/[\w/.-]*(?:/|\.\w+)(?=[` ])", TEXTS | SAMPLES
    )
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / path).exists() and "pigeon" not in path] == []


def test_the_sample_settings_are_valid_when_switched_on(tmp_path, monkeypatch):
    (tmp_path / "on.toml").write_text(re.sub(r"(?m)^# (?=\w+ = |\[)", "", SAMPLES["stellwerk.toml"]))
    monkeypatch.setenv("STELLWERK_SETTINGS_FILE", str(tmp_path / "on.toml"))
    assert load_settings().mcp_servers["files"].command == "npx"
