import asyncio
import json
import re

import pytest
import typer.main

from router import cli
from router.api import all_endpoints
from router.cli import yaml_file
from router.cli.admin import Admin
from router.cli.output import Failed
from router.cli.plan import Plan
from router.settings import load_settings
from tests.references import blocks, pages, refreshed
from tests.site import ADMIN_TOKEN, ROOT

MANUAL = [ROOT / "README.md", *pages(), ROOT / "config/sample.yaml", ROOT / "config/stellwerk.toml"]

COMMAND = re.compile(r"(?:^|[`(]|[|.] |bin/)stellwerk ((?:[a-z]|--)[^`|)#\n]*)", re.MULTILINE)
ROUTE = re.compile(
    r"(?:(GET|POST|PUT|PATCH|DELETE) \"?)?"
    r"(?:(?<![\w/}>.])|:8000|\$\w*URL|https://(?:agent|chat)\.example\.com)"
    r"(/(?:api|v1)/(?!\$)[\w/{}$.:@%-]*)"
)

SKILL = "---\nname: returns\ndescription: How to take a bike back.\n---\nAsk for the receipt.\n"
ORDERS = {
    "openapi": "3.0.3",
    "info": {"title": "Orders", "version": "1"},
    "servers": [{"url": "https://shop.example.com/api"}],
    "paths": {f"/{name}": {"get": {"operationId": name, "summary": name}} for name in ("getOrder", "listOrders")},
}
NAMED_FILES = {
    **dict.fromkeys(["persona.md", "returns.md", "terms.md", "manuals/brakes.md"], "Some text."),
    **dict.fromkeys(["skills/returns/SKILL.md", "skills/tone.md"], SKILL),
    "faq.csv": "Question,Answer\nOpen?,Daily.\n",
    "orders.yaml": json.dumps(ORDERS),
}


def command_fault(line):
    command = typer.main.get_command(cli.build())
    words = line.split()
    while hasattr(command, "commands") and words and not words[0].startswith("--"):
        if (command := command.commands.get(words.pop(0))) is None:
            return "no such command"
    known = {"--help", *(option for p in command.params for option in p.opts + p.secondary_opts)}
    return {word.partition("=")[0] for word in words if word.startswith("--")} - known


def is_route(method, path):
    """A path that ends in a slash stands for the routes under it."""
    for endpoint in all_endpoints():
        ours, named = endpoint.path.split("/"), path.rstrip("/").split("/")
        if path.endswith("/"):
            ours = ours[: len(named)]
        elif ":path}" in endpoint.path:
            named = named[: len(ours)]
        same = len(ours) == len(named) and all(a == b or "{" in a for a, b in zip(ours, named, strict=True))
        if same and method in ("", endpoint.method):
            return True
    return False


@pytest.mark.parametrize("page", pages(), ids=lambda page: page.name)
def test_references_match_the_code(page):
    assert page.read_text() == refreshed(page.read_text()), "Run `make docs`."


def test_links_lead_to_files_and_the_readme_lists_every_page():
    def targets(page):
        links = re.findall(r"\]\((?!\w+:)([\w./-]+\.(?:md|png|yaml|toml|json))[)#]", page.read_text())
        return {(page.parent / link).resolve() for link in links}

    readme = ROOT / "README.md"
    assert [target for page in [readme, *pages()] for target in targets(page) if not target.exists()] == []
    assert {page.resolve() for page in pages()} - targets(readme) == set()


def test_every_command_and_option_exists():
    lines = {line for page in MANUAL for line in COMMAND.findall(page.read_text())}
    assert len(lines) > 20
    assert {line: fault for line in lines if (fault := command_fault(line))} == {}
    assert command_fault("channel rename a b")
    assert command_fault("channel add widget site --bot shop") == {"--bot"}


def test_every_route_exists():
    named = {
        (page.name, method, path.rstrip(".:")) for page in MANUAL for method, path in ROUTE.findall(page.read_text())
    }
    assert len(named) > 100
    assert sorted(route for route in named if not is_route(*route[1:])) == []
    assert not is_route("DELETE", "/api/agents/{name}/publish")
    assert not is_route("", "/v1/sessions/{id}/pause")


async def test_every_yaml_example_passes_the_check_of_apply(site, tmp_path, monkeypatch):
    """An example may leave out the profile `main` and the agent `shop`."""
    await site.save()
    for name, text in NAMED_FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    examples = {
        tmp_path / f"{page.stem}-{n}.yaml": text for page in pages() for n, text in enumerate(blocks(page, "yaml"))
    }
    assert len(examples) > 10
    faults = []
    with Admin(site.url, ADMIN_TOKEN) as admin:
        for file, text in examples.items():
            file.write_text(text)
            if "scrape_configs" in yaml_file.load(file):  # That one is for Prometheus.
                continue
            for variable in re.findall(r"\$\{?(\w+)", text):
                monkeypatch.setenv(
                    variable, "xoxb-example" if variable == "SLACK_BOT_TOKEN" else "123456:example-value"
                )
            try:
                await asyncio.to_thread(Plan, admin, file)
            except Failed as error:
                faults.append(str(error))
    assert faults == []


def test_the_sample_settings_are_valid_when_switched_on(tmp_path, monkeypatch):
    sample = (ROOT / "config/stellwerk.toml").read_text()
    (tmp_path / "on.toml").write_text(re.sub(r"(?m)^# (?=\w+ = |\[)", "", sample))
    monkeypatch.setenv("STELLWERK_SETTINGS_FILE", str(tmp_path / "on.toml"))
    assert load_settings().mcp_servers["files"].command == "npx"
