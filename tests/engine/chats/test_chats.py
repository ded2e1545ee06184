import base64
import json

import pytest

from router.api import all_endpoints
from tests.accounts import member, with_token
from tests.engine.chats.chats import Chat, Notebook, titles
from tests.site import ok, refused
from tests.standins.model import calling, echo
from tests.traces import traces


@pytest.mark.both_stores
async def test_a_chat_remembers_is_named_and_switches_its_model(site, model):
    chat = await Chat.start(site, profile={"api_key": "sk-mine-123456"}, session_id="ses_elsewhere")
    assert await chat.ask("Plan  my\nweek") == "You said: Plan  my\nweek"
    assert model.exchanges[0].headers["Authorization"] == "Bearer sk-mine-123456"
    view = await chat.view()
    assert (view["title"], view["session_id"], view["state"]) == ("Plan my week", "ses_elsewhere", "idle")

    await site.profile("mine", model="theirs", api_key="sk-theirs-123456", context_window=9000)
    assert ok(await chat.change(title="Week"))["personal"]
    view = ok(await chat.change(profile="mine", personal=False))
    assert (view["title"], view["context"]["window"]) == ("Week", 9000)
    await chat.ask("And the next?")
    last = model.exchanges[-1]
    assert (last.body["model"], last.headers["Authorization"]) == ("theirs", "Bearer sk-theirs-123456")
    assert last.texts() == ["Plan  my\nweek", "And the next?"]

    ok(await site.admin.delete("/api/profiles/mine"))
    assert "Choose another" in refused(await chat.post("/messages", text="Hello?"), 404, "no_profile")
    refused(await chat.change(profile="missing"), 404, "no_profile")
    ok(await chat.change(profile="mine"))
    await chat.ask("Hello?")
    assert len(await chat.said()) == 6


@pytest.mark.parametrize(("mode", "replies"), [("QUEUE", ["One", "Two"]), ("APPEND", ["Two"])])
async def test_typing_during_a_turn_queues_or_appends(site, model, mode, replies):
    chat = await Chat.start(site, message_mode=mode)
    model.hold()
    await chat.send("first")
    first = await model.next()
    assert (await chat.send("second"))["status"] == {"QUEUE": "queued", "APPEND": "appended"}[mode]
    await first.reply("One")
    await (await model.next()).reply("Two")
    await chat.reaches("idle")
    assert [text for text, status in await chat.said() if not status] == replies


async def test_stop_keeps_the_text_and_deleting_ends_the_turn(chat, site, model):
    model.hold()
    events = await site.admin.events("GET", f"{chat.path}/events")
    await chat.send("Write a lot")
    await (await model.next()).say("Once upon")
    await events.next("delta")
    assert ok(await chat.post("/stop")) == {"stopped": True}
    assert await chat.said() == [("Write a lot", "stopped"), ("Once upon", None)]

    await chat.send("Again")
    running = await model.next()
    ok(await site.admin.delete(chat.path))
    await running.over.wait()
    refused(await chat.get(), 404, "not_found")


@pytest.mark.both_stores
async def test_nobody_else_sees_a_chat_not_even_the_owner(site):
    ada, owner = await member(site, "editor", "ada"), await member(site, "owner")
    live, archived = await Chat.start(site, ada), await Chat.start(site, ada)
    for chat in (live, archived):
        await chat.ask("my diagnosis", attachments=[{"name": "a.txt", "data": base64.b64encode(b"x").decode()}])
    ok(await archived.post("/archive"))
    await site.app.engine.indexer.catch_up()
    assert await titles(ada, q="said diagno") == ["my diagnosis"]

    [first, reply] = (await live.page())["messages"]
    values = {"file_id": first["attachments"][0]["id"], "reply_id": reply["id"], "message_id": first["id"]}
    for endpoint in all_endpoints():
        if endpoint.path.startswith(("/api/chats/{id}", "/api/sessions/{id}")):
            for chat in (live, archived):
                path = endpoint.path.replace("{id}", chat.id)
                for name, value in values.items():
                    path = path.replace(f"{{{name}}}", value)
                body = {"text": "x"} if path.endswith("/messages") else {}
                response = await owner.request(endpoint.method, path, json=body)
                assert response.status_code in (404, 422), (endpoint.method, path)
        elif endpoint.method == "GET" and endpoint.path.startswith("/api/") and "{" not in endpoint.path:
            for params in ({}, {"q": "diagnosis"}, {"channel": "@chat"}, {"q": "diagnosis", "channel": "@chat"}):
                async with owner.stream("GET", endpoint.path, params=params) as response:
                    if "event-stream" not in response.headers["content-type"]:
                        seen = (await response.aread()).decode()
                        assert "my diagnosis" not in seen and "chat_0" not in seen, endpoint.path
    assert await titles(ada) == await titles(ada, "/api/me/archives") == ["my diagnosis"]


async def test_staff_reach_neither_private_hosts_nor_the_organisations_profiles(site, model):
    await site.profile("main")
    ada = await member(site, "editor", "ada")
    own = await Chat.start(site, ada)
    ours = Chat(ada, ok(await ada.post("/api/chats", json={"profile": "main"}))["id"])
    model.hold()
    await ours.send("first")
    await ours.send("waits")
    running = await model.next()

    ok(await site.admin.put("/api/accounts/ada@example.com/role", json={"role": "staff"}))
    await running.reply("Done")
    await ours.reaches("idle")
    assert ("waits", "failed") in await ours.said()
    refused(await ours.post("/messages", text="again"), 403, "forbidden")
    refused(await ours.post("/compact"), 403, "forbidden")
    refused(await ada.post("/api/chats", json={"profile": "main"}), 403, "forbidden")

    refused(await own.post("/messages", text="hello"), 502, "model_failed")
    assert "does not apply" in ok(await own.get("/turns"))["turns"][0]["cause"]
    assert not ok(await ada.post("/api/me/profiles/mine/test"))["ok"]
    private = {"base_url": model.base_url, "model": "m"}
    refused(await ada.put("/api/me/profiles/other", json=private), 422, "url_not_allowed")
    assert len(model.exchanges) == 1


async def test_a_narrow_token_cannot_join_a_turn_that_has_more_rights(site, model):
    ada = await member(site, "editor", "ada")
    chat = await Chat.start(site, ada, message_mode="APPEND")
    script = Chat(await with_token(site, ada, "chat"), chat.id)
    model.hold()
    await chat.send("first")
    refused(await script.post("/messages", text="publish it"), 409, "turn_running")
    await (await model.next()).reply("Done")
    await chat.reaches("idle")
    await script.send("now")


@pytest.mark.both_stores
async def test_a_removed_account_leaves_no_chat_behind(site, settings):
    ada = await member(site, "editor", "ada")
    for archive in (False, True):
        chat = await Chat.start(site, ada)
        await chat.ask("hello")
        assert not archive or ok(await chat.post("/archive"))
    ok(await site.admin.delete("/api/accounts/ada@example.com"))
    await site.app.engine.archiver.sweep()
    for table in ("sessions", "messages", "archives", "snapshots", "resources"):
        assert not await site.app.engine.store.read(lambda c, t=table: c.exec_driver_sql(f"SELECT 1 FROM {t}").all())
    assert not list(settings["data_dir"].glob("archives/*"))


@pytest.mark.both_stores
async def test_chats_are_listed_by_last_use_and_found_by_title_or_text(site):
    made = [await Chat.start(site, title=title) for title in ("Größe", "Taxes 100%", "Trip")]
    await made[0].ask("The Zebra crossing")
    await site.app.engine.indexer.catch_up()
    first = ok(await site.admin.get("/api/chats", params={"limit": 2}))
    assert [chat["title"] for chat in first["chats"]] == ["Größe", "Trip"]
    assert await titles(site.admin, before=first["before"]) == ["Taxes 100%"]
    assert await titles(site.admin, q="GRÖSSE") == ["Größe"]
    assert await titles(site.admin, q="%") == ["Taxes 100%"]
    assert "Zebra" in ok(await site.admin.get("/api/chats", params={"q": "zeb"}))["chats"][0]["excerpt"]
    refused(await site.admin.get("/api/chats", params={"before": "x"}), 422, "invalid_request")

    ok(await made[0].post("/archive"))
    assert await titles(site.admin, q="zebra") == []
    assert await titles(site.admin, "/api/me/archives", q="größe") == ["Größe"]
    ok(await made[0].post("/restore"))
    await site.app.engine.indexer.catch_up()
    assert await titles(site.admin, q="zebra") == ["Größe"]


@pytest.mark.both_stores
async def test_tool_results_are_kept_shown_and_exported_whole(chat, site, model):
    Notebook(site)
    model.script = calling
    await chat.ask('read {"lines": 20000}')
    model.script = echo
    await chat.ask("thanks")
    assert (await chat.page(limit=2))["tool_calls"] == []
    [shown] = (await chat.page())["tool_calls"]
    assert (shown["tool"], shown["state"]) == ("read", "done") and len(shown["result"]) < 2200
    [whole] = ok(await chat.get(f"/replies/{shown['reply_id']}/tool-calls"))["tool_calls"]
    assert (whole["result"], whole["data"]) == ("line\n" * 20000, {"for": "the page"})

    exported = ok(await chat.get("/export", format="json"))
    assert (len(exported["messages"]), exported["tool_calls"]) == (4, [whole])
    text = (await chat.get("/export")).text
    assert "Tool `read`:" in text and "line\n" * 20000 in text and text.endswith("## Assistant\n\nYou said: thanks\n")


async def test_compacting_by_hand_empties_the_context_and_keeps_the_history(chat, model):
    for number in range(4):
        await chat.ask(f"{number} " + "word " * 300)
    before = (await chat.view())["context"]
    model.script = lambda exchange: exchange.reply("A short summary.")
    assert ok(await chat.post("/compact")) == {"compacted": True}
    after = (await chat.view())["context"]
    assert after["summarised"] and after["tokens"] < before["tokens"] - 2000
    assert len(await chat.said()) == 8


async def test_the_setting_removes_hosted_chat_and_keeps_its_data(chat, site):
    site.settings["hosted_chat"] = False
    await site.restart()
    assert "chat" not in ok(await site.admin.get("/api/me"))["rights"]
    for path in ("/api/chats", chat.path, "/api/me/profiles"):
        assert "HOSTED_CHAT" in refused(await site.admin.get(path), 404, "not_found")
    site.settings["hosted_chat"] = True
    await site.restart()
    ok(await chat.get())


async def test_a_thousand_turns_stay_inside_a_small_window_with_their_history_whole(site, model):
    chat = await Chat.start(site, profile={"context_window": 8192})
    model.script = lambda exchange: exchange.reply("So far. " * 200) if exchange.is_summary else echo(exchange)
    asked = [f"Question {number}, " + "größer " * (number % 40) for number in range(1000)]
    for text in asked:
        await chat.ask(text)
    assert max(len(json.dumps(it.messages, ensure_ascii=False).encode()) / 3 for it in model.exchanges) < 8192
    assert (await chat.view())["context"]["tokens"] < 8192

    ok(await chat.post("/archive"))
    ok(await chat.post("/restore"))
    pages = [await chat.page(limit=200)]
    while before := pages[0].get("before"):
        pages.insert(0, await chat.page(limit=200, before=before))
    said = [message["text"] for page in pages for message in page["messages"]]
    assert said == [text for question in asked for text in (question, f"You said: {question}")]


async def test_a_deleted_chat_is_wiped_from_the_files(chat, site):
    await chat.ask("my diagnosis is zanzibarquux")
    ok(await site.admin.delete(chat.path))
    await site.app.engine.eraser.scrub()
    assert not await traces(site, "zanzibarquux")


@pytest.mark.parametrize("owner", ["/api/accounts/editor@example.com", "/api/agents/shop"])
async def test_what_goes_with_an_account_or_an_agent_is_wiped_from_the_files_too(site, owner):
    asked = await site.agent() if "agents" in owner else await Chat.start(site, await member(site, "editor"))
    await asked.ask("my diagnosis is zanzibarquux")
    ok(await site.admin.delete(owner))
    await site.app.engine.eraser.scrub()
    assert not await traces(site, "zanzibarquux")
