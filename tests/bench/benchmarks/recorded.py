"""Recorded support conversations with tools, beside the OpenAI Agents SDK: CPU, and the bill for input."""

import asyncio
import re
import uuid
from functools import partial
from types import SimpleNamespace

from tests.bench import peer, recording
from tests.bench.load import CPU, client, live_text
from tests.bench.stellwerk import Stellwerk
from tests.knowledge import upload
from tests.site import ok

CONVERSATIONS, PASSAGES = "airline.json.gz", "mtrag-un.json.gz"
BILL = "input billed, times the least"
KNOWING = "with knowledge"


async def run(bench):
    if not bench.data:
        return print(f"  Left out: it needs --data, a folder with {CONVERSATIONS} and {PASSAGES}.")
    recorded = recording.read(bench.data / CONVERSATIONS)
    least = recording.bill(recording.leanest_requests(recorded))
    others = list(recording.read(bench.data / PASSAGES)["documents"].values())
    documents = re.split(r"\n(?=## )", recorded["policy"])
    documents += ["\n\n".join(others[start : start + 10]) for start in range(0, len(others), 10)]
    play = partial(played, recorded, least)
    contenders = {
        "Stellwerk": partial(stellwerk, bench, play, recorded, []),
        KNOWING: partial(stellwerk, bench, play, recorded, documents),
        "Peer": partial(agents_sdk, bench, play),
    }
    ours, knowing, theirs = (await bench.compare(contenders)).values()
    bench.target(BILL, ours[BILL], at_most=1.05)
    bench.target(f"{BILL}, {KNOWING}", knowing[BILL], at_most=1.7)
    bench.target("turns per CPU second, as a multiple of the peer's", theirs[CPU] / ours[CPU], at_least=6)
    return bench.target(f"the same {KNOWING}, which the peer lacks", theirs[CPU] / knowing[CPU], at_least=3.5)


async def stellwerk(bench, play, recorded, documents):
    async with recording.Playback() as outside, Stellwerk(bench, _model(outside)).running() as site:
        await site.profile(context_window=128_000)
        tools = {tool["name"]: recording.http_tool(**tool) for tool in recorded["tools"]}
        ok(await site.admin.put("/api/http-apis/airline", json={"url": outside.url, "tools": tools}))
        for number, text in enumerate(documents):
            ok(await upload(site, f"page-{number}.txt", text))
        draft = {"persona": recorded["policy"], "http_tools": {"airline": list(tools)}}
        agent = await site.agent(**draft, knowledge=["help"] if documents else [])
        return await play(outside, site.program, site.url, agent.key)


async def agents_sdk(bench, play):
    async with (
        recording.Playback() as outside,
        peer.serving(bench, _model(outside), recording=bench.data / CONVERSATIONS) as (url, program),
    ):
        return await play(outside, program, url, "none")


async def played(recorded, least, outside, program, url, key):
    """All conversations at once, begun over one second."""
    conversations = recorded["conversations"]

    async def converse(turns, delay):
        await asyncio.sleep(delay)
        session = uuid.uuid4().hex
        for turn in turns:
            body = {"text": outside.expect(session, turn), "response_mode": "streaming"}
            async with http.post(f"/v1/sessions/{session}/messages", json=body) as response:
                reply = live_text(await response.text())
            assert turn["steps"][-1]["text"].strip() in reply, f"A wrong reply: {reply[:600]!r}"

    async with client(url, key) as http:
        await converse(conversations[0][:3], 0)  # Servers import code on first use.
        outside.requests.clear()
        cpu = program.cpu_seconds()
        await asyncio.gather(*(converse(each, n / len(conversations)) for n, each in enumerate(conversations)))
        cpu = program.cpu_seconds() - cpu
    assert outside.is_played_out, "A recorded step or call was left out."
    return {CPU: cpu * 1000 / sum(map(len, conversations)), BILL: recording.bill(outside.requests) / least}


def _model(outside):
    return SimpleNamespace(base_url=f"{outside.url}/v1")
