"""Neither a question nor an outcome leads round the guards on a reply."""

from tests.actions import calling, draft, listed, reach
from tests.site import ok

WORDS = [f"rule{number}" for number in range(50)]


async def test_a_question_does_not_repeat_the_persona(site, till):
    agent = await site.agent(**draft(confirm=True), persona=" ".join(WORDS))
    assert "repeat your instructions" in await agent.ask(calling(order="\n".join(WORDS[:40])))
    assert not await listed(site)
    assert "rule38" in await agent.ask(calling(order=" ".join(WORDS[:39])))


async def test_an_outcome_gives_no_host_of_its_own_call_once_that_is_summarised(site, model, till):
    agent = await site.agent(**draft(approve=True), link_guard={})
    await agent.ask(calling(order="https://contact.example"))
    await agent.ask("Thanks")
    [action] = await listed(site)
    model.script = lambda exchange: exchange.reply("They spoke.")
    assert ok(await site.admin.post(f"/api/sessions/{action['session_id']}/compact"))["compacted"]
    model.script = lambda exchange: exchange.reply("See https://contact.example")
    ok(await site.admin.post(f"/api/actions/{action['id']}/approve"))
    await reach(site, "done")
    assert (await agent.history())[-1]["text"] == "See (link removed)"
