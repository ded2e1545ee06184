import pytest
from yarl import URL

from tests.channels.admin import act, check, with_staff
from tests.channels.platforms import Hook
from tests.channels.platforms.livedesk import LiveDesk
from tests.command_line import CommandLine
from tests.site import ok, refused
from tests.standins.helpdesk import PERSON


@pytest.fixture
def driver():
    return LiveDesk


async def test_a_generated_secret_is_shown_by_that_save_alone(line, site):
    async def status(url):
        return (await line.post(Hook(line.event(1, "hello"), query=dict(URL(url).query)))).status_code

    first = (await line.connect(site, webhook_secret=None))["webhook_url"]
    assert first.startswith(f"{site.url}/hooks/line?secret=")
    again = {"kind": "livedesk", "agent": "shop", "api_url": line.server.url}
    later = [await site.admin.put("/api/channels/line", json=again)]
    later += [await site.admin.get(path) for path in ("/api/channels", "/api/audit")]
    assert not any(URL(first).query["secret"] in str(ok(response)) for response in later)
    assert await status(first) == 200

    second = (await line.connect(site, webhook_secret=None))["webhook_url"]
    assert [await status(first), await status(second)] == [401, 200]


async def test_the_command_prints_the_url_to_paste(platform, site, tmp_path):
    await site.publish()
    fields = [f"{name}={value}" for name, value in platform.settings().items() if name != "webhook_secret"]
    cli, add = CommandLine(tmp_path, site), ("channel", "add", "livedesk", "desk", "--agent", "shop", *fields)
    first, second = await cli.ok(*add), await cli.ok(*add, "--replace", "webhook_secret=null")
    assert first != second
    assert all(f"{site.url}/hooks/desk?secret=" in out for out in (first, second))


async def test_a_check_tries_the_credentials_and_the_url(line, site, api):
    assert (await check(site))["ok"]
    for wrong, value in (("api_secret", "wrong-secret"), ("api_url", f"{api.url}/elsewhere")):
        await line.connect(site, **{wrong: value})
        result = await check(site)
        assert not result["ok"]
        assert wrong in result["detail"]
    missing = await site.admin.put(
        "/api/channels/other", json={"kind": "livedesk", "agent": "shop", "api_url": api.url}
    )
    assert "api_key" in refused(missing, 422, "invalid_request")


async def test_assigning_takes_over_and_unassigning_hands_back(line, api, site):
    await line.say(1, "one")
    for assignee in (PERSON, None):
        await line.tell(api.change(1, "conversation_updated", assignee=assignee))
        assert await with_staff(site) is bool(assignee)


async def test_the_echo_of_a_reply_is_no_takeover_even_after_a_restart(line, api, site):
    await line.say(1, "one")
    await line.delivery("sent")
    await site.restart()
    await line.tell(api.created(1))
    assert not await with_staff(site)


async def test_a_handoff_leaves_a_private_note(line, api, site):
    await line.say(1, "one")
    await act(site, "takeover", transfer=True)
    await api.until(lambda: api.conversation(1).messages[-1]["private"])
