"""What is learnt about a model, by its profile's test or by its first answers."""

import pytest

from tests.command_line import CommandLine
from tests.engine.insight.figures import alerts_of
from tests.site import Site, ok
from tests.standins.model import echo, text_of

PERSONA = "You are Ada of the bicycle shop."


async def trial(site):
    return ok(await site.admin.post("/api/profiles/main/test"))


async def thinking_aloud(exchange):
    await exchange.reply("Secret.</think>One.")


async def shown_while_thinking(site, agent, model, fields=()):
    """All that a live view gets of an answer whose thinking arrives well before its end."""
    model.hold()
    stream = await agent.stream("hi")
    step = await model.next()
    await step.event(choices=[{"delta": {"content": "Secret."}}], **dict(fields))
    await site.admin.get("/healthz")
    await step.reply("</think>Two.")
    await stream.rest()
    assert stream.text == "Two."
    return str(stream.seen)


@pytest.mark.both_stores
async def test_thinking_that_the_test_has_seen_stays_hidden_after_a_restart(site, model):
    agent, model.script = await site.agent(), thinking_aloud
    assert (await trial(site))["detail"] == "One."
    await site.restart()
    model.script = echo
    assert await agent.ask("no thinking") == "You said: no thinking"
    assert "Secret" not in await shown_while_thinking(site, agent, model)


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_a_replica_knows_what_another_has_learnt(site, model, settings):
    agent, model.script = await site.agent(), thinking_aloud
    await agent.ask("hi")
    async with Site(model, **settings).running() as replica:
        assert "Secret" not in await shown_while_thinking(replica, await replica.key(), model)


@pytest.mark.parametrize(
    ("name", "fields"),
    [("Qwen/Qwen3-32B", {}), ("local", {"model": "my-finetune.gguf"}), ("default", {"prompt_token_ids": None})],
)
async def test_an_open_models_very_first_thinking_is_hidden(site, model, name, fields):
    await site.profile(model=name)
    assert "Secret" not in await shown_while_thinking(site, await site.agent(), model, fields)


async def test_an_open_model_that_does_not_think_aloud_streams_from_its_second_answer(site, model):
    await site.profile(model="qwen3")
    agent = await site.agent()
    assert await agent.ask("one") == "You said: one"
    model.hold()
    stream = await agent.stream("two")
    step = await model.next()
    await step.say("Live")
    assert (await stream.next("delta")).data["text"] == "Live"
    await step.end()


@pytest.mark.parametrize("words", ["Conversation roles must alternate", "Bad template input"])
async def test_alternating_roles_are_learnt_in_the_test_and_kept(site, model, words):
    async def strict(exchange):
        await (exchange.fail(400, words) if len(exchange.new_input) > 1 else echo(exchange))

    agent, model.script = await site.agent(), lambda exchange: exchange.fail(401)
    await agent.post("one")
    model.script = strict
    assert (await trial(site))["ok"]
    await site.restart()
    asked = len(model.exchanges)
    assert await agent.ask("two") == "You said: one\n\ntwo"
    assert len(model.exchanges) == asked + 1


class Ollama:
    """Keeps the end of a prompt that is too long: as much as the window holds or, in newer releases, half of that."""

    def __init__(self, model, window=4096, halves=False):
        self.window, self.halves = window, halves
        model.script = self

    async def __call__(self, exchange):
        words = " ".join(map(text_of, exchange.messages)).split()
        if len(words) > self.window:
            words = words[-(self.window // 2 + 2 if self.halves else self.window) :]
        await exchange.say("In short." if exchange.is_summary else "Ada here." if "Ada" in words else "I am a model.")
        await exchange.end(usage={"prompt_tokens": len(words), "completion_tokens": 3})


@pytest.mark.both_stores
@pytest.mark.parametrize("halves", [False, True])
async def test_an_answer_to_a_cut_prompt_is_not_delivered_and_the_team_is_told(site, model, halves):
    agent, _ = await site.agent(persona=PERSONA), Ollama(model, halves=halves)
    async with alerts_of(site, agents=["shop"]) as heard:
        for _ in range(7):
            assert await agent.ask("the " * 1000) == "Ada here."
        [alert] = await heard(1)
    assert f"cuts prompts of over about {4092 if halves else 4096:,} tokens" in alert
    await site.restart()
    asked = len(model.exchanges)
    for _ in range(7):
        assert await agent.ask("the " * 1000, "another") == "Ada here."
    assert max(len(str(exchange.messages).split()) for exchange in model.exchanges[asked:]) < 4096


async def test_a_persona_beyond_the_real_window_fails_until_the_server_is_put_right(site, model):
    agent, ollama = await site.agent(persona=PERSONA + " the" * 5000), Ollama(model)
    assert "4,096 tokens" in (await trial(site))["warning"]
    stream = await agent.stream("one")
    assert "model_failed" in str(await stream.rest()) and "I am a model" not in str(stream.seen), stream.seen
    assert "It read 4,096 of" in (await site.turns((await site.sessions())[0]["id"]))[0]["cause"]
    ollama.window = 32_768
    assert (await trial(site))["warning"] is None
    assert await agent.ask("two") == "Ada here." and model.exchanges[-1].texts() == ["one", "two"]


@pytest.mark.parametrize("cached", [False, True], ids=["our estimate is high", "only uncached tokens count"])
async def test_a_low_count_of_a_whole_prompt_raises_no_alarm(site, model, cached):
    before = []

    async def honest(exchange):
        words = " ".join(map(text_of, exchange.messages)).split()
        known = max((len(old) for old in before if words[: len(old)] == old), default=0) if cached else 0
        before.append(words)
        await exchange.say("Fine.")
        await exchange.end(usage={"prompt_tokens": len(words) - known, "completion_tokens": 1})

    await site.profile(context_window=200_000)
    agent, model.script = await site.agent(), honest
    async with alerts_of(site) as heard:
        for _ in range(8):
            assert await agent.ask(("the " if cached else "नमस्ते ") * 1100) == "Fine."
        assert await heard() == []
    turns = [exchange for exchange in model.exchanges if exchange.system]
    assert len(turns) == 8 and len(turns[-1].texts()) == 8
    assert 1 <= len(model.exchanges) - len(turns) <= 4


def refusing(*names):
    async def script(exchange):
        bad = ("*" in names and exchange.tools) or exchange.tools.keys() & names
        await (exchange.fail(400, "Request contains an invalid argument.") if bad else echo(exchange))

    return script


async def test_the_test_sends_the_tools_of_a_turn_and_names_those_that_are_refused(
    site, model, cashier, till, tmp_path
):
    await (await cashier(handoff={}, key_events={})).ask("hi")
    assert (await trial(site))["tools"] == 7
    assert model.exchanges[-1].body["tools"] == model.exchanges[0].body["tools"]
    assert len(await site.sessions()) == 1

    model.script = refusing("look", "hand_off")
    failed = await trial(site)
    assert (failed["ok"], sorted(failed["refused_tools"])) == (False, ["hand_off", "look"])
    assert "shop (version 1)" in failed["detail"] and "invalid argument" in failed["detail"]
    model.script = refusing("pay")
    assert "refuses the schema of 'pay'" in (await CommandLine(tmp_path, site).run("doctor")).out
    model.script = refusing("*")
    assert "takes no tools" in (await trial(site))["detail"]


async def test_the_test_covers_a_drafts_tool_that_only_verified_customers_get(site, model, cashier):
    await cashier()
    await site.save("new", tools={"till": ["pay"]}, pins={"till": {"pay": {"order": {"verified": "user"}}}}, handoff={})
    assert (await trial(site))["ok"]
    assert {"pay", "hand_off"} in [exchange.tools.keys() for exchange in model.exchanges]
