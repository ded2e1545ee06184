"""Watching a session: readers that leave, come late or fall behind."""

import pytest

from engine.live.awaited_reply import AppendOnly
from engine.live.feed import MOST_WAITING_EVENTS
from engine.messages.events import Event, Text
from engine.sessions import transcript


async def watch(site, after):
    engine = site.app.engine
    return engine.watch(await engine.store.read(transcript.session, (await site.sessions())[0]["id"]), after)


@pytest.mark.both_stores
async def test_a_reader_that_falls_behind_gets_every_committed_event_and_the_whole_text(site, model):
    agent = await site.agent()
    model.hold()
    receipt = await agent.send("one")
    feed = await watch(site, 0)
    batches = feed.batches()
    events = await anext(batches) + await anext(batches)
    await agent.send("two")
    for _ in range(MOST_WAITING_EVENTS * 2):
        site.app.engine.live.write(feed.session_id, receipt["reply_id"], "x")
    late = await anext(batches) + await anext(batches)
    feed.close()
    assert [event.id for event in events + late if event.id] == [1, 2, 3, 4]
    assert [(event.name, len(event.data.text)) for event in late if not event.id] == [("reset", 512)]


async def test_a_reply_is_not_shown_as_running_after_its_end(site, model):
    agent = await site.agent()
    receipt = await agent.final(await agent.send("hi"))
    feed = await watch(site, 0)
    site.app.engine.live.begin_reply(feed.session_id, receipt["reply_id"], 1)  # As if its end were not yet heard of.
    names = []
    async for batch in feed.batches():
        names += [event.name for event in batch]
        feed.close()
    assert names[-1] == "reply"


@pytest.mark.parametrize(
    ("events", "shown"),
    [
        ([("delta", "123"), ("reset", ""), ("delta", "124"), ("reply", "124")], "123\n\n124"),
        ([("delta", "A\n\nB"), ("reset", "A"), ("delta", "\n\nC"), ("reply", "A\n\nC")], "A\n\nB\n\nC"),
        ([("delta", "A"), ("reset", "AB"), ("reply", "AB\n\nPaused.")], "AB\n\nPaused."),
    ],
)
def test_a_stream_that_cannot_take_text_back_goes_on_after_a_blank_line(events, shown):
    stream = AppendOnly()
    assert "".join(stream.addition(Event(name, Text("rep", text))) for name, text in events) == shown
