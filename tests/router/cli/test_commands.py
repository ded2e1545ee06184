import pytest
from aiohttp import web

from tests.command_line import CommandLine
from tests.programs import free_port
from tests.site import Agent, ok
from tests.standins.base import StandIn


async def test_diff_publish_versions_and_rollback(cli, site):
    await site.publish(persona="Greet.\nSell bells.")
    await site.save(persona="Greet.\nSell horns.\x1b[2J", message_mode="APPEND")

    changes = await cli.ok("diff", "shop")
    assert "Persona\n  Greet.\n- Sell bells.\n+ Sell horns.[2J\n" in changes
    assert "Message mode\n- QUEUE\n+ APPEND\n" in changes

    assert "Version 2" in await cli.ok("publish", "shop", "--note", "Horns")
    assert "Version 3" in await cli.ok("rollback", "shop", 1)
    _, third, second, _ = (await cli.ok("versions", "shop")).splitlines()
    assert third.split()[:2] == ["3", "live"] and second.endswith("Horns")
    assert ok(await site.admin.get("/api/agents/shop/versions/3"))["draft"]["persona"] == "Greet.\nSell bells."


async def test_key_prints_only_a_working_key(cli, site):
    await site.publish()
    key = (await cli.ok("key", "shop", "--daily-tokens", 500)).removesuffix("\n")
    assert await Agent("shop", key, site.client(key)).ask("Hello") == "You said: Hello"
    assert ok(await site.admin.get("/api/agents/shop/keys"))["keys"][0]["daily_tokens"] == 500


async def test_invite_and_reset_password_reach_the_accounts(cli, site):
    assert (await cli.ok("invite", "ada@example.com", "--role", "editor")).startswith(site.url)
    assert "ada@example.com" in (await site.admin.get("/api/invitations")).text
    assert "account" in await cli.refused("reset-password", "nobody@example.com")


async def test_errors_are_one_line(cli):
    assert "There is no agent named 'nobody'" in await cli.refused("publish", "nobody")
    assert "is not a name" in await cli.refused("diff", "../profiles")
    assert "VERSION" in await cli.refused("rollback", "shop")
    assert "No such command" in await cli.refused("pubish")
    assert "missing.yaml: it cannot be read" in await cli.refused("apply", "missing.yaml")
    assert "--url must be like" in await cli.refused("doctor", "--url", "127.0.0.1:8000")
    assert "No server answers" in await cli.refused("doctor", "--url", f"http://127.0.0.1:{free_port()}")
    cli.env["STELLWERK_ADMIN_TOKEN"] = "not-the-token-0123456789"
    assert "set STELLWERK_ADMIN_TOKEN" in await cli.refused("doctor")


async def test_a_taken_port_is_refused_with_the_way_to_choose_another(site, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert "another port with STELLWERK_PORT" in await CommandLine(elsewhere).refused("serve", "--port", site.port)


async def test_another_kind_of_server_is_named_as_such(cli):
    async def home(request):
        return web.Response(text="<h1>Welcome</h1>")

    other = StandIn()
    other.app.router.add_get("/{path:.*}", home)
    async with other:
        assert "does not answer like Stellwerk" in await cli.refused("versions", "shop", "--url", other.url)


class TestWithoutAnAdminToken:
    @pytest.fixture
    def settings(self, settings):
        return {**settings, "admin_token": None}

    async def test_the_settings_file_is_enough_to_find_the_server_and_its_token(self, site, tmp_path):
        (tmp_path / "stellwerk.toml").write_text(f"port = {site.port}")
        cli = CommandLine(tmp_path)
        assert site.url in await cli.ok("doctor")
        ok(await site.client((await cli.ok("token")).strip()).get("/api/agents"))

    async def test_in_another_folder_the_refusal_says_where_to_go(self, tmp_path):
        assert "in the folder in which the server was started" in await CommandLine(tmp_path).refused("doctor")

    async def test_the_derived_token_goes_to_no_other_host(self, site, tmp_path):
        refusal = await CommandLine(tmp_path).refused("doctor", "--url", f"http://127.0.0.2:{site.port}")
        assert "goes to no other host" in refusal


async def test_help_loads_nothing_heavy(tmp_path):
    cli = CommandLine(tmp_path)
    cli.env["PYTHONPROFILEIMPORTTIME"] = "1"
    outcome = await cli.run()
    loaded = {line.rpartition("|")[2].strip() for line in outcome.err.splitlines()}
    assert outcome.status == 0 and "rollback" in outcome.out and "typer" in loaded
    assert not loaded & {"pydantic", "sqlalchemy", "httpx", "aiohttp", "rich", "prompt_toolkit"}


async def test_doctor_says_what_works_and_what_to_do(cli, site, model):
    await site.publish()
    await site.profile("down", base_url=f"http://127.0.0.1:{free_port()}/v1")
    ok(await site.admin.put("/api/mcp-servers/orders", json={"url": f"{model.url}/mcp"}))

    outcome = await cli.run("doctor")

    lines = {" ".join(line.partition(": ")[0].split()): line for line in outcome.out.splitlines()}
    assert "answered" in lines["ok profile main"]
    assert "server is not running" in lines["FAILED profile down"]
    assert "Check its base_url" in lines["FAILED profile down"]
    assert "Check its url" in lines["FAILED MCP server orders"]
    assert "version 1 is live" in lines["ok agent shop"]
    assert (outcome.status, outcome.err) == (1, "stellwerk: 2 of 5 checks failed.\n")
