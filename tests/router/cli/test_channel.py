import pytest

from tests.router.cli.terminal import at_a_terminal
from tests.site import ok
from tests.standins.telegram import BotApi


@pytest.fixture
async def telegram():
    async with BotApi() as server:
        yield server


@pytest.fixture
def settings(settings, telegram):
    return {**settings, "public_url": "https://agent.example.com"}


@pytest.fixture
def add(telegram):
    return ["channel", "add", "telegram", "bot", "--agent", "shop", f"api_url={telegram.url}", "mode=webhook"]


async def test_it_asks_for_secrets_unseen_and_registers_the_webhook(cli, site, telegram, add):
    await site.save()
    async with at_a_terminal(cli, *add, "daily_tokens=20000", "previews=no") as terminal:
        await terminal.sees("bot_token (not shown")
        await terminal.type_unseen(f"{telegram.token}\n")
        await terminal.sees("webhook_secret (not shown")
        await terminal.type_unseen("\n")
        await terminal.sees("stellwerk publish shop")

    assert "20,000 tokens a day" in terminal.shown and telegram.token not in terminal.shown
    assert telegram.webhook["url"] == "https://agent.example.com/hooks/bot"
    assert ok(await site.admin.get("/api/channels/bot"))["previews"] is False
    assert "never published" in (await cli.run("doctor")).out


async def test_a_channel_that_fails_its_check_is_not_kept(cli, site, add):
    await site.publish()
    assert "bot_token: required" in await cli.refused(*add)
    assert "was not added" in await cli.refused(*add, "bot_token=1:wrong")
    assert "hunter2" not in await cli.refused(*add, "1:hunter2")
    assert "The kinds are" in await cli.refused("channel", "fields", "pigeon")
    assert ok(await site.admin.get("/api/channels"))["channels"] == []


async def test_a_channel_from_a_file_is_listed_kept_from_a_second_add_and_removed(cli, site, telegram, add, tmp_path):
    cli.env["BOT_TOKEN"] = telegram.token
    (tmp_path / "shop.yaml").write_text(f"""
        channels:
          bot: {{kind: telegram, agent: shop, mode: webhook, api_url: "{telegram.url}", bot_token: $BOT_TOKEN}}
        agents:
          shop: {{profile: rehearsal, persona: Hello.}}
    """)
    assert "5,000,000 tokens a day" in await cli.ok("apply", "shop.yaml")
    assert "--replace" in await cli.refused(*add, "bot_token=${BOT_TOKEN}")
    assert (await cli.ok("channel", "list")).splitlines()[1].split()[:3] == ["bot", "telegram", "shop"]
    await cli.ok("channel", "remove", "bot")
    assert ok(await site.admin.get("/api/channels"))["channels"] == []


@pytest.mark.parametrize("origins", ["localhost:3000", '["localhost:3000"]'])
async def test_a_wrong_item_of_a_list_is_named_as_the_cause(cli, site, origins):
    await site.publish()
    error = await cli.refused("channel", "add", "widget", "site", "--agent", "shop", f"allowed_origins={origins}")
    assert "allowed_origins.0" in error
