"""Cards and choices for callers that read only text."""

import openai
import pytest

from tests.actions import obey
from tests.mcp_clients import connected, use
from tests.options import AS_TEXT, SHOW, WITH_OPTIONS
from tests.site import ADMIN_TOKEN


@pytest.fixture
async def client(site, model):
    model.script = obey
    key, http = (await site.agent(**WITH_OPTIONS)).key, openai.DefaultAsyncHttpxClient(trust_env=False)
    async with openai.AsyncOpenAI(base_url=f"{site.url}/v1", api_key=key, http_client=http) as client:
        yield client


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
async def test_openai_clients_read_them_and_a_number_or_label_presses_in_a_named_session(client, stream):
    options = {"model": "shop", "stream": stream, "extra_headers": {"X-Session-Id": "s"}}

    async def complete(text):
        answer = await client.chat.completions.create(messages=[{"role": "user", "content": text}], **options)
        if not stream:
            return answer.choices[0].message.content
        return "".join([choice.delta.content or "" async for chunk in answer for choice in chunk.choices])

    async def respond(text):
        answer = await client.responses.create(input=text, **options)
        if not stream:
            return answer.output_text
        return "".join([event.delta async for event in answer if event.type == "response.output_text.delta"])

    for ask in (complete, respond):
        answers = [await ask(text) for text in (SHOW, "2", "2", SHOW, "small")]
        assert answers == [AS_TEXT, "You said: Large", "You said: 2", AS_TEXT, "You said: Small"]


async def test_a_reply_that_is_only_referred_to_comes_back_with_them(client, model):
    first = await client.responses.create(model="shop", input=SHOW)
    await client.responses.create(model="shop", input="2", previous_response_id=first.id)
    reference = {"type": "item_reference", "id": first.output[0].id}
    await client.responses.create(model="shop", input=[reference, {"role": "user", "content": "2"}])
    assert [exchange.texts("assistant") for exchange in model.exchanges[1:]] == [[AS_TEXT]] * 2


async def test_ask_agent_reads_them_and_presses_by_number(client, site):
    async with connected(site, token=ADMIN_TOKEN) as tools:
        first = await use(tools, "ask_agent", agent="shop", text=SHOW)
        second = await use(tools, "ask_agent", agent="shop", text="1", conversation=first["conversation"])
    assert [first["reply"]["text"], second["reply"]["text"]] == [AS_TEXT, "You said: Small"]
