"""What one replica finds wrong with a channel, every replica tells."""

from tests.channels.admin import check, problem
from tests.channels.platforms.telegram import Telegram


async def test_a_problem_is_told_and_ended_by_any_replica_and_stays_with_its_settings(site, other):
    await site.publish()
    telegram = Telegram()
    async with telegram.server as api:
        await telegram.connect(site)
        for replica in (site, other):
            assert (await check(replica))["ok"]
        token, api.token = api.token, "revoked"
        assert (await check(site))["detail"] == await problem(other)
        api.token = token
        assert (await check(other))["ok"]
        assert await problem(site) is None

        outdated = await other.app.channels.require("line")
        api.new_token()
        await telegram.connect(site)
        outdated.report("Telegram refuses the old token.")
        await outdated.problems.refresh()
        assert [await problem(site), await problem(other)] == [None, None]
