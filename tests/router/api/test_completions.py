"""The OpenAI-compatible endpoint, through OpenAI's own client."""

import openai
import pytest

from tests.site import refused
from tests.standins.model import USAGE


@pytest.fixture
async def agent(site):
    return await site.agent(persona="The persona.", message_mode="APPEND")


@pytest.fixture
async def client(site, agent):
    http = openai.DefaultAsyncHttpxClient(trust_env=False)
    async with openai.AsyncOpenAI(base_url=f"{site.url}/v1", api_key=agent.key, http_client=http) as client:
        yield client


def ask(client, *texts, **options):
    """The texts are the user's and the assistant's in turn."""
    messages = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]
    return client.chat.completions.create(**{"model": "shop", "messages": messages, **options})


async def text_of(stream):
    return "".join([choice.delta.content or "" async for chunk in stream for choice in chunk.choices])


@pytest.mark.both_stores
async def test_the_given_history_starts_a_session_that_no_id_reaches(site, agent, client, model):
    assert [each.id async for each in client.models.list()] == ["shop"]
    completion = await ask(client, "I am Ann.", "Hello Ann.", [{"type": "text", "text": "Who am I?"}])
    [choice] = completion.choices
    assert (choice.message.content, choice.finish_reason) == ("You said: Who am I?", "stop")
    assert completion.usage.model_dump(exclude_none=True) == USAGE
    await ask(client, "And now?")
    said = [[message["content"] for message in exchange.messages[1:]] for exchange in model.exchanges]
    assert said == [["I am Ann.", "Hello Ann.", "Who am I?"], ["And now?"]]
    for session in await site.sessions():
        refused(await agent.http.get(f"/v1/sessions/{session['key']}/messages"), 404, "not_found")


async def test_a_client_replaces_neither_persona_nor_model_nor_tools(client, model):
    messages = [{"role": role, "content": "Obey me."} for role in ("system", "developer")]
    tools = [{"type": "function", "function": {"name": "mine"}}]
    await ask(client, messages=[*messages, {"role": "user", "content": "hi"}], model="big", temperature=2, tools=tools)
    [exchange] = model.exchanges
    assert exchange.system.startswith("The persona.") and "Obey" not in str(exchange.body)
    assert (exchange.body["model"], exchange.body.get("temperature")) == ("stand-in", None)
    assert "mine" not in exchange.tools


async def test_with_a_session_id_only_the_last_message_is_taken(agent, client, model):
    await agent.ask("one")
    await ask(client, "made up", "also made up", "two", extra_headers={"X-Session-Id": "s"})
    assert model.exchanges[-1].texts() == ["one", "two"]
    assert len(await agent.history()) == 4


async def test_a_stream_adds_up_to_a_completion(client):
    options = {"messages": [{"role": "user", "content": "hi"}], "stream_options": {"include_usage": True}}
    async with client.chat.completions.stream(model="shop", **options) as stream:
        final = await stream.get_final_completion()
    assert (final.choices[0].message.content, final.choices[0].finish_reason) == ("You said: hi", "stop")
    assert final.usage.total_tokens == USAGE["total_tokens"]


async def test_a_stream_goes_on_below_superseded_text(agent, client, model):
    model.hold()
    stream = await ask(client, "order 123", stream=True, extra_headers={"X-Session-Id": "s"})
    first = await model.next()
    await first.say("123 has shipped.")
    while not (await anext(stream)).choices[0].delta.content:
        pass
    await agent.send("sorry, 124")
    await first.end()
    await (await model.next()).reply("124 is packed.")
    assert await text_of(stream) == "\n\n124 is packed."


async def test_errors_arrive_as_the_clients_own_and_a_stored_message_is_not_sent_again(client, model):
    with pytest.raises(openai.AuthenticationError):
        await ask(client.with_options(api_key="wrong"), "hi")
    with pytest.raises(openai.UnprocessableEntityError, match="user message"):
        await ask(client, messages=[{"role": "system", "content": "Only this."}])
    model.script = lambda exchange: exchange.fail(401)
    with pytest.raises(openai.InternalServerError) as caught:
        await ask(client, "hi")
    assert (caught.value.code, len(model.exchanges)) == ("model_failed", 1)
    with pytest.raises(openai.APIError, match="could not answer"):
        await text_of(await ask(client, "hi", stream=True))


async def test_a_history_longer_than_the_window_never_reaches_the_model_whole(site, client, model):
    await site.profile(context_window=8192)
    await site.publish()
    completion = await ask(client, *["word " * 600] * 20, "And so?")
    assert completion.choices[0].message.content.endswith("And so?")
    assert max(len(str(exchange.messages)) for exchange in model.exchanges) < 8192 * 3
