"""A hosted chat as its account sees it, and tools for it."""

from engine.tools.toolbox import Result, Tool
from engine.turns.ability import Ability, Offer
from tests.site import ok, until


class Chat:
    def __init__(self, http, id):
        self.http = http
        self.id = id
        self.path = f"/api/chats/{id}"

    @classmethod
    async def start(cls, site, http=None, profile=None, **settings):
        """On the personal profile "mine", which is saved first."""
        http = http or site.admin
        ok(
            await http.put(
                "/api/me/profiles/mine", json={"base_url": site.model.base_url, "model": "m", **(profile or {})}
            )
        )
        return cls(http, ok(await http.post("/api/chats", json={"profile": "mine", **settings}))["id"])

    async def get(self, rest="", **params):
        return await self.http.get(self.path + rest, params=params)

    async def post(self, rest, headers=None, **body):
        return await self.http.post(self.path + rest, json=body, headers=headers)

    async def change(self, **settings):
        return await self.http.put(self.path, json=settings)

    async def ask(self, text, **fields):
        return ok(await self.post("/messages", text=text, **fields))["reply"]["text"]

    async def send(self, text, headers=None):
        return ok(await self.post("/messages", headers, text=text, response_mode="async"), 202)["receipt"]

    async def view(self):
        return ok(await self.get())

    async def reaches(self, state):
        async def probe():
            return (view := await self.view())["state"] == state and view

        return await until(probe)

    async def page(self, **params):
        return ok(await self.get("/messages", **params))

    async def said(self):
        return [(it["text"], it.get("receipt", {}).get("status")) for it in (await self.page())["messages"]]


async def titles(http, path="/api/chats", **params):
    found = ok(await http.get(path, params=params))
    return [chat["title"] for chat in found.get("chats", found.get("archives"))]


class Notebook(Ability):
    """Gives chats a tool `read` with a long result, and a tool `erase` about which it asks first."""

    name = "notebook"

    def __init__(self, site):
        self.runs = []
        site.app.engine.abilities.append(self)

    def serves(self, snapshot):
        return bool(snapshot.body.account)

    async def adjust(self, work, offer):
        async def run(arguments):
            self.runs.append(arguments)
            return Result("line\n" * arguments.get("lines", 1), data={"for": "the page"})

        async def question(tool, call):
            return {"tool": tool.name} if tool.name == "erase" else None

        tools = [Tool(name, name, {"type": "object"}, run) for name in ("read", "erase")]
        return Offer(persona=offer.persona, tools=tools, question=question)
