import signal

from tests.actions import obey
from tests.command_line import finish, read_until
from tests.knowledge import upload
from tests.options import AS_TEXT, SHOW, WITH_OPTIONS
from tests.router.cli.terminal import at_a_terminal
from tests.site import ok


async def test_the_draft_by_default_and_the_live_version_on_request(cli, site, model):
    await site.publish(persona="Published.")
    await site.save(persona="Edited.")

    assert await cli.ok("chat", "shop", typed="Hello\x1b[2J\n") == "You said: Hello[2J\n"
    assert await cli.ok("chat", "shop", "--live", typed="\nHello") == "You said: Hello\n"

    assert [exchange.system.split()[0] for exchange in model.exchanges] == ["Edited.", "Published."]
    assert ok(await site.admin.get("/api/agents/shop/keys"))["keys"] == []


async def test_the_first_message_shows_that_the_documents_were_searched(cli, site):
    ok(await upload(site, "returns.md", "You can return a bike within 30 days."))
    await site.save(knowledge=["help"])
    outcome = await cli.run("chat", "shop", typed="Can I return a bike?\n")
    assert outcome.err.splitlines()[1:] == [f"[tool search_knowledge_first: {state}]" for state in ("running", "done")]


async def test_what_was_never_published_has_no_live_chat(cli, site):
    await site.save()
    assert "stellwerk publish shop" in await cli.refused("chat", "shop", "--live")


async def test_a_message_during_a_reply_is_queued_and_ctrl_c_stops_only_the_reply(cli, site, model):
    await site.save()
    model.hold()
    chat = await cli.start("chat", "shop")
    chat.stdin.write(b"One\n")
    await (await model.next()).say("A long")
    await read_until(chat.stdout, "A long")
    chat.stdin.write(b"Two\n")
    await read_until(chat.stderr, "[queued")

    chat.send_signal(signal.SIGINT)
    await read_until(chat.stderr, "[stopped]")
    await (await model.next()).reply("Short.")

    outcome = await finish(chat)
    assert (outcome.status, outcome.out) == (0, "\nShort.\n")


async def test_a_correction_is_appended_and_takes_the_text_back(cli, site, model):
    await site.publish(message_mode="APPEND")
    model.hold()
    chat = await cli.start("chat", "shop", "--live")
    chat.stdin.write(b"Order 123\n")
    await (first := await model.next()).say("About 123")
    await read_until(chat.stdout, "About 123")
    chat.stdin.write(b"Sorry, 124\n")
    await read_until(chat.stderr, "[appended")
    await first.end()
    await (await model.next()).reply("About 124")

    outcome = await finish(chat)
    assert outcome.out == "\nAbout 124\n" and "taken back" in outcome.err


async def test_a_failed_turn_shows_its_cause(cli, site, model):
    await site.save()
    model.script = lambda exchange: exchange.fail(401, "Incorrect API key.")
    outcome = await cli.run("chat", "shop", typed="Hello\n")
    assert outcome.status == 1 and "Incorrect API key" in outcome.err


async def test_a_reply_goes_on_after_a_restart(cli, site, model):
    await site.save()
    model.hold()
    chat = await cli.start("chat", "shop")
    chat.stdin.write(b"Hello\n")
    await (await model.next()).say("Good ")
    await read_until(chat.stdout, "Good")
    await site.restart()
    await (await model.next()).reply("Welcome back.")

    outcome = await finish(chat)
    assert outcome.status == 0 and outcome.out.endswith("\nWelcome back.\n")


async def test_at_a_terminal_ctrl_c_keeps_what_was_half_typed(cli, site, model):
    await site.save()
    model.hold()
    async with at_a_terminal(cli, "chat", "shop") as terminal:
        await terminal.sees("Ctrl-D leaves")
        await terminal.sees(">")
        terminal.type("One\r")
        await terminal.sees("\x1b[1m> One")
        await (await model.next()).say("Unfinished")
        await terminal.sees("Unfinished")
        terminal.type("Tw\x03")
        await terminal.sees("[stopped]")
        terminal.type("o\r")
        await terminal.sees("\x1b[1m> Two")
        await (second := await model.next()).say("Nearly")
        await terminal.sees("Nearly")
        terminal.type("\x04")
        await second.reply(" done.")
        await terminal.sees("Nearly done.")
    assert second.new_input == ["Two"]


async def test_cards_and_choices_are_written_out_and_a_number_presses(cli, site, model):
    model.script = obey
    await site.publish(**WITH_OPTIONS)
    chat = await cli.start("chat", "shop", "--live")
    chat.stdin.write(f"{SHOW}\n".encode())
    await read_until(chat.stdout, AS_TEXT)
    chat.stdin.write(b"2\n")
    assert (await finish(chat)).out == "\nYou said: Large\n"
