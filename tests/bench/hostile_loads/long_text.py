"""A text attachment of 20 MB, and ten later turns."""

from tests.bench.paced_model import Script
from tests.site import ok

BRIEF = Script(chunks=5, ms_apart=1)


async def load(site):
    agent = await site.agent()
    content = "Die Sendung nach Köln ist unterwegs, Größe 42.\n".encode("cp1252") * 446_000
    file = ok(await agent.http.post("/v1/files", params={"name": "log.txt"}, content=content))
    for number in range(1, 12):
        attachments = [{"id": file["id"]}] if number == 1 else []
        assert (await agent.ask(BRIEF.question(number), attachments=attachments)).startswith(BRIEF.reply(number))
