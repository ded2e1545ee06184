import pytest

from engine.chats import stored_chats
from engine.store.trust import OWNER_TOKEN
from engine.turns import pauses
from tests.engine.chats.chats import Chat, Notebook
from tests.site import ok, refused
from tests.standins.model import calling, echo


async def interrupted(site, model, chat, headers=None):
    model.hold()
    receipt = await chat.send("Tell me", headers)
    await (await model.next()).say("Half a")
    await site.restart()
    await chat.reaches("interrupted")
    model.script = echo
    return receipt


async def answer(site, chat, call_id, instead=None):
    def transaction(conn):
        locked, _ = stored_chats.lock(conn, OWNER_TOKEN, chat.id)
        pauses.resume(locked, call_id, instead)
        return locked.save()

    await site.app.engine.transact(transaction)
    await chat.reaches("idle")


@pytest.mark.both_stores
async def test_after_a_kill_a_chat_waits_for_continue(process, model):
    chat = await Chat.start(process)
    model.hold()
    receipt = await chat.send("Tell me")
    await (await model.next()).say("Half a")
    await chat.send("and more")
    await process.kill()
    await process.start()
    assert (await chat.reaches("interrupted"))["pause"]["reply_id"] == receipt["reply_id"]
    assert len(model.exchanges) == 1

    model.script = echo
    ok(await chat.post("/continue"))
    await chat.reaches("idle")
    assert await chat.said() == [
        ("Tell me", "answered"),
        ("and more", "answered"),
        ("You said: Tell me", None),
        ("You said: and more", None),
    ]
    assert (await chat.page())["messages"][2]["id"] == receipt["reply_id"]
    refused(await chat.post("/continue"), 409, "not_paused")


@pytest.mark.both_stores
async def test_a_new_message_ends_the_wait_but_a_repeated_one_does_not(chat, site, model):
    receipt = await interrupted(site, model, chat, {"Idempotency-Key": "one"})
    assert (await chat.send("Tell me", {"Idempotency-Key": "one"}))["id"] == receipt["id"]
    assert (await chat.view())["state"] == "interrupted"
    long = "x" * 9000
    assert await chat.ask(long) == f"You said: Tell me | {long}"
    assert [status for _, status in await chat.said()] == ["stopped", "answered", None]


async def test_the_wait_outlasts_an_archive_and_stop_ends_it_at_once(chat, site, model, monkeypatch):
    monkeypatch.setattr("engine.engine.LEASE_SECONDS", 600)  # How long Stop would wait for another process.
    await interrupted(site, model, chat)
    ok(await chat.post("/archive"))
    assert ok(await chat.post("/restore"))["state"] == "interrupted"
    assert ok(await chat.post("/stop")) == {"stopped": True}
    assert ((await chat.view())["state"], await chat.said()) == ("idle", [("Tell me", "stopped")])


async def test_at_a_loop_limit_it_says_so_and_continues(chat, site, model):
    notebook = Notebook(site)
    model.script = lambda exchange: exchange.reply_with_call("read")
    assert "limit of one turn" in await chat.ask("Read it all")
    assert ((await chat.view())["state"], len(notebook.runs)) == ("limit", 25)
    model.script = echo
    ok(await chat.post("/continue"))
    await chat.reaches("idle")
    assert len(model.exchanges[-1].texts("tool")) == 25


@pytest.mark.both_stores
async def test_a_question_outlasts_a_restart_and_its_call_then_runs_once(chat, site, model):
    Notebook(site)
    model.hold()
    await chat.send("Tidy up")
    exchange = await model.next()
    await exchange.say("I will.")
    for name, page in (("read", 1), ("erase", 2), ("read", 3)):
        await exchange.call(name, {"page": page})
    await exchange.end()
    pause = (await chat.reaches("question"))["pause"]
    assert (pause["text"], pause["question"]) == ("I will.", {"tool": "erase"})

    await site.restart()
    notebook, model.script = Notebook(site), echo
    assert (await chat.view())["pause"] == pause
    refused(await chat.post("/continue"), 409, "not_paused")
    await answer(site, chat, pause["call_id"])
    assert notebook.runs == [{"page": 2}, {"page": 3}]
    assert (await chat.said())[-1] == ("I will.\n\nThe tool said: line\n", None)
    assert sum(turn["steps"] for turn in ok(await chat.get("/turns"))["turns"]) == 2


async def test_a_call_that_is_declined_or_written_past_never_runs(chat, site, model):
    notebook, model.script = Notebook(site), calling
    await chat.send("erase {}")
    await answer(site, chat, (await chat.reaches("question"))["pause"]["call_id"], "Declined.")
    assert (await chat.said())[-1] == ("Declined.", None)

    await chat.send("erase {}")
    await chat.reaches("question")
    assert await chat.ask("never mind") == "You said: never mind"
    assert "was not run" in model.exchanges[-1].texts("tool")[-1]
    assert not notebook.runs
