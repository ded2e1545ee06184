import asyncio

import pytest

from router.cli.admin import Admin
from router.cli.output import Failed
from router.cli.plan import Plan
from tests.site import ADMIN_TOKEN, ok

SHOP = """\
agents:
  shop:
    profile: main
    persona_file: persona.md
profiles:
  main:
    base_url: {model}
    model: stand-in
    api_key: ${{MODEL_KEY}}
mcp_servers:
  orders:
    url: http://127.0.0.1:{port}/mcp
    headers:
      Authorization: Bearer $MODEL_KEY
"""
SMALL = "agents:\n  shop:\n    profile: rehearsal\n    language: no\n    persona: |\n      Grüße.\n      ${PRICE}\n"


@pytest.fixture
def apply(site, tmp_path):
    """Without a process of its own, which is quicker."""

    def carry_out(content):
        file = tmp_path / "shop.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        with Admin(site.url, ADMIN_TOKEN) as admin:
            return list(Plan(admin, file).carry_out())

    return lambda content: asyncio.to_thread(carry_out, content)


async def stored(site):
    kinds = ("agents", "profiles", "mcp-servers", "channels")
    return [item for kind in kinds for items in ok(await site.admin.get(f"/api/{kind}")).values() for item in items]


async def test_it_saves_drafts_and_publishes_only_when_asked(cli, site, model, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team/shop.yaml").write_text(SHOP.format(model=model.base_url, port=model.port))
    (tmp_path / "team/persona.md").write_bytes("\ufeffSell bells.\r\nBe kind.".encode())
    cli.env["MODEL_KEY"] = "sk-from-the-environment"

    assert "in order" in await cli.ok("apply", "team/shop.yaml", "--dry-run")
    assert await stored(site) == []

    output = await cli.ok("apply", "team/shop.yaml")
    assert "stellwerk publish shop" in output and "sk-from" not in output
    assert ok(await site.admin.get("/api/agents/shop"))["live_version"] is None
    assert ok(await site.admin.get("/api/mcp-servers/orders"))["secrets"] == ["headers"]

    assert "Version 1 of shop is live." in await cli.ok("apply", "team/shop.yaml", "--publish")
    assert "Version 1 of shop is live, and the same" in await cli.ok("apply", "team/shop.yaml", "--publish")
    await (await site.key()).ask("Hello")
    assert model.exchanges[0].headers["Authorization"] == "Bearer sk-from-the-environment"
    assert model.exchanges[0].system.startswith("Sell bells.\nBe kind.")


@pytest.mark.both_stores
async def test_every_problem_is_named_and_nothing_is_changed(apply, site, model):
    await site.publish("old")
    before = await stored(site)
    content = f"""
        profiles:
          good: {{base_url: "{model.base_url}", model: m}}
          main: {{base_url: "{model.base_url}/elsewhere", model: m}}
          plain: {{base_url: "http://models.example.com", model: m}}
          keyless: {{base_url: "{model.base_url}", model: m, api_key: "${{NOT_SET_ANYWHERE}}"}}
          rehearsal: {{base_url: "{model.base_url}", model: m}}
        mcp_servers:
          files: {{command: npx}}
        agents:
          old: {{profile: good, persona: Changed.}}
          typo: {{profile: good, persona: Hello., mesage_mode: QUEUE}}
          lost: {{profile: gone, persona: Hello.}}
          mute: {{profile: good, persona_file: missing.md}}
        channels:
          pigeon: {{kind: pigeon, agent: typo}}
    """
    with pytest.raises(Failed) as failure:
        await apply(content)
    for cause in (
        "profile 'main': The profile 'main' cannot be pointed at another URL",
        "STELLWERK_PRIVATE_HOSTS",
        "'NOT_SET_ANYWHERE' is not set",
        "profiles.rehearsal: that profile is built in",
        "mcp_servers.files: a server that runs a command",
        "agent 'typo': mesage_mode: unknown field",
        "agents.lost: 'gone' is not among the profiles",
        "missing.md cannot be read",
        "channel 'pigeon': kind",
    ):
        assert cause in str(failure.value)
    assert await stored(site) == before


async def test_a_file_reads_the_same_however_it_was_saved(apply, site):
    for content in (SMALL.encode(), SMALL.encode("utf-8-sig"), SMALL.encode("utf-16"), SMALL.replace("\n", "\r\n")):
        await apply(content)
        draft = ok(await site.admin.get("/api/agents/shop"))["draft"]
        assert (draft["persona"], draft["language"]) == ("Grüße.\n${PRICE}\n", "no")


async def test_a_broken_file_gets_its_cause_and_shows_no_secret(apply, site):
    for content, cause in (
        ("profiles:\n  a:\n    api_key: hunter2\n    api_key: hunter2\n", 'line 4: .*duplicate key "api_key"'),
        ("agents:\n\tshop:\n", "line 2: there is a tab"),
        ("agents:\n  shop:\n    persona: Rule: hunter2\n", "line 3: a colon is out of place"),
        (SMALL.encode("cp1252"), "not plain UTF-8"),
        (SMALL + "---\n" + SMALL, "single document"),
        (SMALL.replace("language: no", 'language: "\\0"'), "NUL"),
        (SMALL.replace("language: no", 'language: "\\ud800"'), "surrogate"),
        (SMALL.replace("language: no", "limits: {seconds: .inf}"), "Out of range"),
        (SMALL.replace("language: no", "limits: {[1]: 2}"), "keys must be"),
        ("agents: &a\n  shop: *a\n", "Circular"),
        ("agents: !!python/object/apply:os.getcwd []", "line 1: could not determine a constructor"),
        ("", "must hold some of the sections"),
        ("agent:\n  shop:\n", "no section 'agent'"),
        ("agents:\n  - name: shop\n", "entries by name"),
        ("agents:\n  shop:\n", "agents.shop: must hold its fields"),
        ("agents:\n  007: {}\n", "put quotes around the name"),
        ("agents:\n  ../keys: {}\n", "is not a name"),
    ):
        with pytest.raises(Failed, match=f"shop.yaml: .*{cause}") as failure:
            await apply(content)
        assert "hunter2" not in str(failure.value)
    assert await stored(site) == []
