"""A shop's check of one-time codes, and a draft whose refunds need it."""

from aiohttp import web
from msgspec.structs import replace
from sqlalchemy import select, update

from engine.store.tables.sessions import sessions
from tests.actions import TOOLS, calling
from tests.site import ok
from tests.standins.base import StandIn

CUSTOMERS = {"ada@example.com": 1, "bob@example.com": 2}
CODE = "735190"
VERIFIER = {"claim": "email", "success": {"ok": True}, "sets": {"attributes.number": "customer.id"}}

_FIELDS = {name: {"place": "field", "accepts": {}} for name in ("email", "code", "more")}
CHECK = {"method": "POST", "path": "/check", "arguments": _FIELDS, "answer_fields": ["ok"]}


class Gate(StandIn):
    """Answers 200 to a wrong code too, with the customer in it. `calls` has each body that it got."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/check", self._check)
        self.calls = []

    async def register(self, site):
        ok(await site.admin.put("/api/http-apis/gate", json={"url": self.url, "tools": {"check": CHECK}}))

    async def _check(self, request):
        self.calls.append(body := await request.json())
        return web.json_response({"ok": body.get("code") == CODE, "customer": {"id": CUSTOMERS.get(body["email"])}})


def draft(rule=None, pin="attributes.number", **verifier):
    return {
        "http_tools": {"till": list(TOOLS), "gate": ["check"]},
        "attributes": {"number": {}, "plan": {}},
        "pins": {"till": {"refund": {"customer": {"verified": pin}}}},
        "actions": {"till": {"refund": rule or {}}},
        "verification": {"gate": {"check": VERIFIER | {"sets": {pin: "customer.id"}} | verifier}},
    }


def proof(who="ada", code=CODE):
    return calling("check", email=f"{who}@example.com", code=code)


async def lapse(site, at=1):
    """Have every verification end at a time that has passed."""

    def write(conn):
        for session_id, found in conn.execute(select(sessions.c.id, sessions.c.verification)).all():
            if found:
                conn.execute(update(sessions).filter_by(id=session_id).values(verification=replace(found, until=at)))

    await site.app.engine.store.write(write)
