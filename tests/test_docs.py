import asyncio
import re

import pytest

from router.cli.admin import Admin
from router.cli.plan import Plan
from router.settings import load_settings
from tests.references import pages, refreshed
from tests.site import ADMIN_TOKEN, ROOT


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


async def test_the_example_of_an_apply_file_passes_the_check(site, tmp_path, monkeypatch):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/cli.md").read_text(), re.DOTALL)[1]
    (tmp_path / "shop.yaml").write_text(example)
    (tmp_path / "persona.md").write_text("You help in a shop.")
    for variable in re.findall(r"\$\{(\w+)\}", example):
        monkeypatch.setenv(variable, "123456:example-value")
    with Admin(site.url, ADMIN_TOKEN) as admin:
        assert list((await asyncio.to_thread(Plan, admin, tmp_path / "shop.yaml")).drafts) == ["shop"]


def test_the_sample_settings_are_valid_when_switched_on(tmp_path, monkeypatch):
    sample = (ROOT / "config/stellwerk.toml").read_text()
    (tmp_path / "on.toml").write_text(re.sub(r"(?m)^# (?=\w+ = |\[)", "", sample))
    monkeypatch.setenv("STELLWERK_SETTINGS_FILE", str(tmp_path / "on.toml"))
    assert load_settings().mcp_servers["files"].command == "npx"
