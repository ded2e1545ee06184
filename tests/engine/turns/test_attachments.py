"""Images, voice and files, through the Open API."""

import asyncio
import base64
import io
import math
import struct
import time
import wave

import pytest
import soundfile
from aiohttp import web
from openai import AsyncOpenAI

from channels.downloads import fetch
from engine.store import outage
from engine.store.tables.files import files
from engine.turns.attachments import copies, downloads
from tests.images import dot, pixels, seen
from tests.site import ok, refused
from tests.standins.base import StandIn
from tests.timing import turns_held

PNG = dot()
PDF = b"%PDF-1.4\n" + b"0" * 64
ALL = ["image", "audio", "file"]


def inline(content, name, media_type=None):
    return {"name": name, "media_type": media_type, "data": base64.b64encode(content).decode()}


def tone():
    result = io.BytesIO()
    with wave.open(result, "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(b"".join(struct.pack("<h", int(9000 * math.sin(n / 6))) for n in range(16000)))
    return result.getvalue()


def voice_note():
    """Opus in Ogg, as Telegram sends it."""
    result = io.BytesIO()
    soundfile.write(result, *soundfile.read(io.BytesIO(tone())), format="OGG", subtype="OPUS")
    return result.getvalue()


def parts(exchange, kind):
    contents = [message["content"] for message in exchange.messages if isinstance(message["content"], list)]
    return [part[kind] for content in contents for part in content if part["type"] == kind]


def data_uri(media_type, content):
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


class Transcriber(StandIn):
    def __init__(self):
        super().__init__()
        self.app.router.add_post("/v1/audio/transcriptions", self._transcribe)
        self.heard = []
        self.status = 200

    async def _transcribe(self, request):
        form = await request.post()
        with form["file"].file as file:
            self.heard.append((request.headers["Authorization"], form["model"], form["file"].filename, file.read()))
        return web.json_response({"text": "Where is my parcel?"}, status=self.status)


@pytest.fixture
async def transcriber(site):
    async with Transcriber() as server:
        await site.profile("ears", base_url=f"{server.url}/v1", model="whisper", api_key="key-for-ears")
        yield server


@pytest.mark.both_stores
@pytest.mark.parametrize("mode", ["QUEUE", "APPEND"])
async def test_merged_messages_keep_their_attachments(site, model, mode):
    await site.profile(inputs=ALL)
    agent = await site.agent(message_mode=mode)
    model.hold()
    await agent.send("Hello")
    first = await model.next()
    await agent.send("", attachments=[inline(PNG, "shoe.png")])
    await agent.send("and this", attachments=[inline(PDF, "bill.pdf"), inline(tone(), "note.wav")])
    await first.reply("Hi.")

    second = await model.next()
    kinds = [[part["type"] for part in message["content"]] for message in second.messages[-2:]]
    assert kinds == [["image_url"], ["text", "file", "input_audio"]]
    assert parts(second, "image_url") == [{"url": data_uri("image/png", *seen(second))}]
    assert pixels(*seen(second)) == pixels(PNG)
    assert parts(second, "file") == [{"filename": "bill.pdf", "file_data": data_uri("application/pdf", PDF)}]
    assert parts(second, "input_audio") == [{"data": base64.b64encode(tone()).decode(), "format": "wav"}]


@pytest.mark.parametrize(("agent_inputs", "model_inputs"), [(["file"], ALL), (ALL, ["file"])])
async def test_the_person_and_the_model_are_told_what_was_not_read(site, model, agent_inputs, model_inputs):
    await site.profile(inputs=model_inputs)
    agent = await site.agent(inputs=agent_inputs)
    reply = await agent.ask("Schau", attachments=[inline(PNG, "shoe.png")], language="de")
    assert reply.endswith("\n\nDas konnte ich nicht lesen: `shoe.png`")
    assert "'shoe.png' was not read" in model.exchanges[0].texts()[0]
    assert not parts(model.exchanges[0], "image_url")
    assert "nicht lesen" not in await agent.ask("Und nun?")


async def test_an_image_that_the_provider_refuses_costs_only_the_image(site, model):
    async def picky(exchange):
        await (exchange.fail(400, "Invalid image data.") if parts(exchange, "image_url") else exchange.reply("Hm."))

    model.script = picky
    await site.profile(inputs=ALL)
    agent = await site.agent()
    assert await agent.ask("Look", attachments=[inline(PNG, "a.png")]) == "Hm.\n\nI could not read this: `a.png`"
    assert await agent.ask("Again") == "Hm."
    assert len(model.exchanges) == 3


async def test_a_fallback_that_cannot_see_is_told_of_the_image(site, model):
    async def only_spare(exchange):
        await (exchange.reply("Hm.") if exchange.body["model"] == "spare" else exchange.fail(401))

    model.script = only_spare
    await site.profile(inputs=ALL)
    await site.profile("spare", model="spare")
    agent = await site.agent(fallback_profile="spare")
    await agent.ask("Look", attachments=[inline(PNG, "a.png")])
    assert "'a.png' was not read" in model.exchanges[-1].texts()[0]


async def test_only_the_latest_earlier_attachments_are_sent_again(site, model):
    await site.profile(inputs=ALL)
    agent = await site.agent()
    for number in range(7):
        await agent.ask("Look", attachments=[inline(dot((number, 0, 0)), f"{number}.png")])
    last = model.exchanges[-1]
    assert [pixels(image)[0] for image in seen(last)] == [2, 3, 4, 5, 6]
    assert "'0.png' is no longer in view" in last.texts()[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_a_text_file_reaches_the_model_as_text(site, model, encoding):
    await site.profile(inputs=ALL)
    agent = await site.agent()
    table = "Artikel;Größe;Bemerkung\r\nSchuhe für Jörg;42;Rückgabe möglich, bitte prüfen\r\n"
    await agent.ask("Hier", attachments=[inline(table.encode(encoding), "LISTE.CSV", "application/vnd.ms-excel")])
    assert model.exchanges[0].texts() == ["Hier\n\n[Attached file 'LISTE.CSV']\n" + table.replace("\r", "")]


async def test_a_voice_note_is_converted_for_a_model_that_can_hear(site, model):
    await site.profile(inputs=ALL)
    agent = await site.agent()
    await agent.ask("", attachments=[inline(voice_note(), "voice.oga")])
    [heard] = parts(model.exchanges[0], "input_audio")
    info = soundfile.info(io.BytesIO(base64.b64decode(heard["data"])))
    assert (heard["format"], info.format) == ("mp3", "MP3")
    assert info.duration == pytest.approx(1, abs=0.2)


@pytest.mark.both_stores
async def test_a_voice_note_is_transcribed_once_for_a_model_that_cannot(site, model, transcriber):
    agent = await site.agent(transcription_profile="ears")
    note = voice_note()
    await agent.ask("", attachments=[inline(note, "voice.oga")])
    await agent.ask("Well?")
    assert transcriber.heard == [("Bearer key-for-ears", "whisper", "voice.ogg", note)]
    assert model.exchanges[-1].texts() == ["[Voice message, transcribed]\nWhere is my parcel?", "Well?"]
    refused(await site.admin.delete("/api/profiles/ears"), 409, "in_use")


async def test_a_failed_transcription_is_said_plainly_and_made_up_for(site, model, transcriber):
    transcriber.status = 401
    agent = await site.agent(transcription_profile="ears")
    assert (await agent.ask("", attachments=[inline(tone(), "a.wav")])).endswith("I could not read this: `a.wav`")
    assert "the transcription service failed" in model.exchanges[-1].texts()[0]
    transcriber.status = 200
    await agent.ask("Well?")
    assert model.exchanges[-1].texts()[0].endswith("Where is my parcel?")


@pytest.mark.parametrize(("statuses", "read_in"), [([503], [1, 1]), ([503] * 3, [0, 1]), ([404], [0, 0])])
async def test_a_download_is_tried_again_only_if_its_failure_may_pass(site, model, monkeypatch, statuses, read_in):
    async def serve(request):
        return web.Response(text="Order 4711", status=next(planned, 200))

    async def downloader(channel, attachment):
        return fetch(engine.guard, f"{server.url}/a", configured=server.url)

    engine, server, planned = site.app.engine, StandIn(), iter(statuses)
    server.app.router.add_get("/a", serve)
    monkeypatch.setattr(downloads, "PAUSES", (0, 0))
    monkeypatch.setattr(engine.downloads, "_downloader", downloader)
    await site.profile(inputs=ALL)
    agent = await site.agent()
    async with server:
        await agent.ask("Look", attachments=[{"url": "https://files.example/a.txt"}])
        await agent.ask("Well?")
    assert [exchange.texts()[0].count("4711") for exchange in model.exchanges] == read_in


@pytest.mark.both_stores
async def test_an_upload_belongs_to_one_agent_and_one_session(site, model):
    await site.profile(inputs=ALL)
    agent, other = await site.agent(), await site.agent("other")
    upload = ok(await agent.http.post("/v1/files", params={"name": "C:\\Fotos\\shoe.png"}, content=PNG))
    assert (upload["name"], upload["media_type"], upload["size"]) == ("shoe.png", "image/png", len(PNG))
    named = [{"id": upload["id"]}]
    assert "no upload" in refused(await other.post("Look", attachments=named), 422, "invalid_request")

    await agent.ask("Look", attachments=named)
    assert (await agent.history())[0]["attachments"] == [upload]
    assert (await agent.http.get(f"/v1/sessions/s/files/{upload['id']}")).content == PNG
    assert "another session" in refused(await agent.post("Look", "t", attachments=named), 422, "invalid_request")
    await agent.ask("Hello", "t")
    refused(await agent.http.get(f"/v1/sessions/t/files/{upload['id']}"), 404, "not_found")


@pytest.mark.parametrize(("name", "media_type"), [("a.html", "text/html"), ("a.svg", "image/svg+xml")])
async def test_a_file_never_runs_in_the_browser(site, name, media_type):
    agent = await site.agent()
    await agent.ask("Look", attachments=[inline(b"<script>alert(1)</script>", name, media_type)])
    [attachment] = (await agent.history())[0]["attachments"]
    [session] = await site.sessions()
    headers = (await site.admin.get(f"/api/sessions/{session['id']}/files/{attachment['id']}")).headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Disposition"].startswith("attachment")


async def test_attachments_past_the_limits_are_refused_and_nothing_is_stored(site):
    agent = await site.agent(limits={"attachment_bytes": 100})
    refused(await agent.post("Look", attachments=[inline(PNG, "a.png")] * 11), 413, "too_many_attachments")
    refused(await agent.post("Look", attachments=[inline(PNG * 2, "a.png")]), 413, "attachment_too_large")
    assert "base64" in refused(await agent.post("Look", attachments=[{"data": "no!"}]), 422, "invalid_request")
    assert await site.sessions() == []


async def test_a_callers_url_never_reaches_a_private_host(site, model):
    agent = await site.agent()
    refused(await agent.post("Look", attachments=[{"url": f"{model.url}/a.png"}]), 422, "url_not_allowed")


async def test_an_openai_client_can_send_an_image(site, model):
    await site.profile(inputs=ALL)
    agent = await site.agent()
    image = {"url": data_uri("image/png", PNG)}
    content = [{"type": "text", "text": "Look"}, {"type": "image_url", "image_url": image}]
    async with AsyncOpenAI(base_url=f"{site.url}/v1", api_key=agent.key) as client:
        await client.chat.completions.create(model="shop", messages=[{"role": "user", "content": content}])
    assert (model.exchanges[0].texts(), pixels(*seen(model.exchanges[0]))) == (["Look"], pixels(PNG))


@pytest.mark.both_stores
@pytest.mark.parametrize("mode", ["QUEUE", "APPEND"])
async def test_the_quiet_window_gathers_fragments_into_one_request(site, model, mode):
    agent = await site.agent(message_mode=mode, quiet_seconds=0.3)
    with turns_held():
        receipts = [await agent.send(text) for text in ("Hi", "my order")]
        last_written = time.monotonic()
        receipts.append(await agent.send("is late"))
    await model.until(lambda: model.exchanges)
    assert time.monotonic() - last_written > 0.25
    assert len({(await agent.final(receipt))["reply_id"] for receipt in receipts}) == 1
    assert [exchange.texts() for exchange in model.exchanges] == [["Hi", "my order", "is late"]]


@pytest.mark.both_stores
async def test_a_turn_that_starts_after_its_quiet_window_still_takes_what_came(site, model):
    agent = await site.agent(quiet_seconds=0.001)
    with turns_held():
        receipts = [await agent.send(text) for text in ("Hi", "my order")]
        await asyncio.sleep(0.01)
    await agent.final(receipts[-1])
    assert [exchange.texts() for exchange in model.exchanges] == [["Hi", "my order"]]


@pytest.mark.both_stores
async def test_inline_files_of_a_refused_or_repeated_message_are_not_stored(site):
    agent = await site.agent(limits={"attachments": 2})
    three, once = [inline(PNG, "shoe.png")] * 3, {"Idempotency-Key": "once"}
    refused(await agent.post("look", attachments=three), 413, "too_many_attachments")
    for _ in range(2):
        ok(await agent.post("look", headers=once, attachments=three[:1]))
    assert len(await site.app.engine.store.read(lambda conn: conn.execute(files.select()).all())) == 1


async def test_a_turn_waits_out_an_outage_that_meets_it_while_it_reads_an_attachment(site, model, monkeypatch):
    def once_without_room(*_, **__):
        monkeypatch.setattr(copies, "sizes", sizes)
        raise outage(None, "disk_full")

    agent, sizes = await site.agent(), copies.sizes
    monkeypatch.setattr(copies, "sizes", once_without_room)
    receipt = await agent.send("Look", attachments=[inline(b"Frame size L", "note.txt")])
    assert (await agent.final(receipt))["status"] == "answered"
    assert "Frame size L" in model.exchanges[-1].new_input[0]
