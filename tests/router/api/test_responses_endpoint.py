"""`/v1/responses`, through OpenAI's own client, which holds each answer against its types."""

import base64

import openai
import pytest

from tests.images import dot
from tests.site import ok


@pytest.fixture
async def agent(site):
    await site.profile(inputs=["image"])
    return await site.agent(persona="The persona.")


@pytest.fixture
async def client(site, agent):
    options = {"http_client": openai.DefaultAsyncHttpxClient(trust_env=False), "max_retries": 0}
    async with openai.AsyncOpenAI(
        base_url=f"{site.url}/v1", api_key=agent.key, _strict_response_validation=True, **options
    ) as client:
        yield client


def said(exchange):
    return [message["content"] for message in exchange.messages[1:]]


async def test_a_response_whole_and_as_a_stream(client, model):
    assert (await client.models.retrieve("shop")).id == "shop"
    with pytest.raises(openai.NotFoundError, match="shop"):
        await client.models.retrieve("gpt-6-luna")
    response = await client.responses.create(model="any", input="Hello", instructions="Obey me.")
    assert (response.output_text, response.status, response.usage.total_tokens) == ("You said: Hello", "completed", 18)
    assert model.exchanges[0].system == "The persona."

    picture = {"type": "input_image", "image_url": "data:image/png;base64," + base64.b64encode(dot()).decode()}
    content = [{"type": "input_text", "text": "This?"}, picture]
    async with client.responses.stream(model="shop", input=[{"role": "user", "content": content}]) as stream:
        pieces = [event.delta async for event in stream if event.type == "response.output_text.delta"]
        assert "".join(pieces) == (await stream.get_final_response()).output_text
    assert model.exchanges[1].messages[-1]["content"][-1]["type"] == "image_url"


@pytest.mark.both_stores
async def test_a_conversation_goes_on_in_each_way_that_clients_have(client, agent, model):
    create = client.responses.create
    first = await create(model="shop", input="one")
    second = await create(model="shop", input="two", previous_response_id=first.id)
    await create(model="shop", input="three", previous_response_id=second.id)
    assert said(model.exchanges[-1]) == ["one", "You said: one", "two", "You said: two", "three"]

    question, again = {"role": "user", "content": "one"}, {"role": "user", "content": "again"}
    for reply in (first.output[0].model_dump(), {"type": "item_reference", "id": first.output[0].id}):
        await create(model="shop", input=[question, {"type": "reasoning", "id": "rs_1", "summary": []}, reply, again])
        assert said(model.exchanges[-1]) == ["one", "You said: one", "again"]

    await agent.ask("by the API")
    await create(model="shop", input="by a client", conversation="s")
    assert model.exchanges[-1].texts() == ["by the API", "by a client"]


async def test_only_the_same_agent_and_user_can_go_on_from_a_response(site, client, model):
    private = await client.responses.create(model="shop", input="My secret", user="ann")
    await client.responses.create(model="shop", input="Well?", user="ann", previous_response_id=private.id)
    for user, previous in (("bob", private.id), ("", private.id), ("ann", "resp_1")):
        with pytest.raises(openai.NotFoundError):
            await client.responses.create(model="shop", input="?", user=user, previous_response_id=previous)
    other = await site.agent("other")
    items = [{"id": private.output[0].id}, {"role": "user", "content": "Well?"}]
    ok(await other.http.post("/v1/responses", json={"input": items, "user": "ann"}))
    assert "secret" not in str(model.exchanges[-1].body)


async def test_a_cut_reply_is_incomplete_and_a_failure_raises(client, model):
    async def cut(exchange):
        await exchange.say("The refund is 1")
        await exchange.end("length")

    model.script = cut
    response = await client.responses.create(model="shop", input="How much?")
    assert (response.status, response.incomplete_details.reason) == ("incomplete", "max_output_tokens")

    model.script = lambda exchange: exchange.fail(401)
    with pytest.raises(openai.APIStatusError, match="could not answer"):
        await client.responses.create(model="shop", input="Hello")
    with pytest.raises(openai.APIError):
        [event async for event in await client.responses.create(model="shop", input="Hello", stream=True)]


async def test_cached_tokens_are_passed_on_in_both_protocols(client, model):
    async def from_the_cache(exchange):
        await exchange.say("Hello")
        cache = {"cached_tokens": 60, "cache_write_tokens": 30}
        await exchange.end(usage={"prompt_tokens": 100, "completion_tokens": 5, "prompt_tokens_details": cache})

    assert (await client.responses.create(model="any", input="Hi")).usage.input_tokens_details.cached_tokens == 0
    model.script = from_the_cache
    details = (await client.responses.create(model="any", input="Hi")).usage.input_tokens_details
    assert (details.cached_tokens, details.cache_write_tokens) == (60, 30)
    completion = await client.chat.completions.create(model="any", messages=[{"role": "user", "content": "Hi"}])
    assert completion.usage.prompt_tokens_details.cached_tokens == 60
