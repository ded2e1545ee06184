"""Large attachments: long texts, the room in one request, and the bytes of all requests in flight."""

import asyncio
import base64

import pytest

from engine.base.text import SHORTENED
from engine.documents.excerpts import excerpt
from engine.documents.workers import Workers
from engine.turns.attachments import capacity
from tests.engine.chats.chats import Chat
from tests.images import dot, seen
from tests.site import until

pytestmark = pytest.mark.filterwarnings("ignore:Sending a large body directly")  # The tests' own client does.


def inline(content, name):
    return {"name": name, "data": base64.b64encode(content).decode()}


def pdf(name, size):
    return inline(b"%PDF-1.4\n".ljust(size, b"0"), name)


def files_in(exchange):
    contents = [message["content"] for message in exchange.messages if isinstance(message["content"], list)]
    return [part["file"]["filename"] for content in contents for part in content if part["type"] == "file"]


@pytest.mark.parametrize("name", ["note.txt", "NOTES.md", "server.log", "README"])
async def test_any_model_reads_a_text_file(site, model, name):
    attachments = [inline("Größe 44".encode(), name)]
    await (await site.agent()).ask("Here", attachments=attachments)
    await (await Chat.start(site)).ask("Here", attachments=attachments)
    assert [exchange.texts() for exchange in model.exchanges] == [[f"Here\n\n[Attached file {name!r}]\nGröße 44"]] * 2


async def test_a_file_of_no_known_kind_that_is_no_text_goes_only_to_a_model_that_takes_files(site, model):
    attachments = [inline(b"\0\1\2\xff", "dump")]
    assert (await (await site.agent()).ask("Here", attachments=attachments)).endswith("could not read this: `dump`")
    await site.profile(inputs=["file"])
    await (await site.agent()).ask("Here", "t", attachments=attachments)
    assert files_in(model.exchanges[1]) == ["dump"]


async def test_an_agent_that_takes_no_files_reads_no_text_file(site):
    agent = await site.agent(inputs=["image"])
    assert (await agent.ask("Here", attachments=[inline(b"Hi", "a.txt")])).endswith("could not read this: `a.txt`")


@pytest.mark.both_stores
async def test_a_long_text_is_decoded_once_and_both_sides_are_told_that_it_was_shortened(site, model, monkeypatch):
    agent = await site.agent()
    content = b"First.\n" + "Größe 42\n".encode("cp1252") * 200_000 + b"Last."
    reply = await agent.ask("Here", attachments=[inline(content, "log.txt")])
    assert reply.endswith("I could read only a part of this: `log.txt`")
    monkeypatch.delattr(Workers, "ask")
    assert await agent.ask("Thanks") == "You said: Thanks"
    first, again = (exchange.texts()[0] for exchange in model.exchanges)
    assert first == again and "First.\nGröße 42" in first and SHORTENED in first and first.endswith("42\nLast.")


@pytest.mark.parametrize(
    ("line", "encoding"), [("配送は月曜日です", "utf-8"), ("Köln 😀\n", "utf-16"), ("Заказ отправлен\n", "cp1251")]
)
def test_no_character_is_cut_in_two_where_the_middle_of_a_text_is_skipped(line, encoding):
    head, tail = excerpt(f"A{line * 600_000}Z".encode(encoding)).text.split(SHORTENED)
    assert head.startswith("A" + line * 1000) and tail.endswith(line * 1000 + "Z")


async def test_what_does_not_fit_a_request_is_named_and_new_files_come_first(site, model, monkeypatch):
    monkeypatch.setattr(capacity, "REQUEST_BYTES", 1000)
    await site.profile(inputs=["file"])
    agent = await site.agent()
    reply = await agent.ask("Here", attachments=[pdf("a.pdf", 600), pdf("b.pdf", 600), pdf("c.pdf", 300)])
    assert reply.endswith("I could not read this: `b.pdf`")
    assert "could not" not in await agent.ask("And", attachments=[pdf("d.pdf", 700)])
    assert [files_in(exchange) for exchange in model.exchanges] == [["a.pdf", "c.pdf"], ["c.pdf", "d.pdf"]]
    assert "'b.pdf' was not read: there is no room" in model.exchanges[0].texts()[0]
    assert model.exchanges[1].texts()[0].count("not in view") == 2


async def test_images_that_a_small_window_has_no_room_for_do_not_cost_the_message(site, model):
    await site.profile(inputs=["image"], context_window=8192)
    reply = await (await site.agent()).ask("Here", attachments=[inline(dot(), f"{n}.png") for n in range(10)])
    count = len(seen(model.exchanges[0]))
    assert count > 2 and reply.endswith("I could not read this: " + ", ".join(f"`{n}.png`" for n in range(count, 10)))


async def test_a_provider_that_stops_reading_holds_up_only_other_large_files(site, model):
    async def holds(size):
        return queue.held == size

    queue, stalled, size = site.app.engine.models.bodies.heavy, [], 17_000_000
    async with await asyncio.start_server(lambda _, writer: stalled.append(writer), "127.0.0.1") as server:
        port = server.sockets[0].getsockname()[1]
        await site.profile("deaf", base_url=f"http://127.0.0.1:{port}/v1", inputs=["file"], context_window=128_000)
        await site.profile(inputs=["file"], context_window=128_000)
        deaf, agent = await site.agent("deaf", profile="deaf"), await site.agent()
        await deaf.send("Here", attachments=[pdf("stuck.pdf", size)])
        await until(lambda: holds(size))
        await agent.send("Here", "large", attachments=[pdf("large.pdf", size)])
        await agent.ask("Here", "small", attachments=[pdf("small.pdf", 2_000_000)])
        await agent.ask("Hello", "plain")
        assert [files_in(exchange) for exchange in model.exchanges] == [["small.pdf"], []]

        model.hold()
        await deaf.stop()
        answering = await model.next()
        [part] = [part["file"] for part in answering.messages[-1]["content"] if "file" in part]
        assert part["file_data"].partition(",")[2] == pdf("large.pdf", size)["data"]
        await until(lambda: holds(0))  # Nothing is held while the model answers.
        for writer in stalled:
            writer.close()
