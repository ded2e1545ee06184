from tests.command_line import CommandLine
from tests.engine.insight.figures import PRICES
from tests.site import ok


async def test_a_canary_from_publish_to_promotion(site, tmp_path):
    cli, agent = CommandLine(tmp_path, site), await site.agent()
    assert "canary for 100%" in await cli.ok("publish", "shop", "--canary", 100)
    await agent.ask("hi")
    assert "canary 100%" in await cli.ok("versions", "shop")
    *_, canary, live = (await cli.ok("canary", "shop")).splitlines()
    assert (canary.split()[:5], live.split()[:3]) == (["canary", "2", "1", "0", "18"], ["live", "1", "0"])
    assert "Version 2 of shop is live" in await cli.ok("promote", "shop")
    assert "was promoted" in await cli.refused("withdraw", "shop")


async def test_insight_and_budget(site, tmp_path):
    await site.profile(**PRICES)
    cli, agent = CommandLine(tmp_path, site), await site.agent()
    await agent.ask("hi")
    *_, row, total = (await cli.ok("insight", "shop", "--by", "version,channel")).splitlines()
    assert (row.split()[:7], total.split()[:2]) == (["1", "@api", "1", "0", "18", "0%", "0.0500"], ["total", "1"])
    assert '\r\n"shop",1,0,' in await cli.ok("insight", "--by", "agent", "--csv")
    assert "0.0500 USD this month, of a budget of 99.50" in await cli.ok("budget", "shop", "--monthly", "99.5")
    assert "a number such as" in await cli.refused("budget", "shop", "--monthly", "1,000")
    assert ok(await site.admin.get("/api/agents/shop/budget"))["monthly"] == 99.5
