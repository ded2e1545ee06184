"""schemathesis makes requests from our OpenAPI document, valid and invalid ones, and none may get a 500.

For a longer run: `EXAMPLES=30 make test ARGS="tests/router/api/test_any_request.py --timeout 0"`.
"""

import asyncio
import logging
import os
import re
from collections import Counter
from contextlib import suppress

import hypothesis
import pytest
import requests
import schemathesis
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from engine.backup.restoration import move
from router.api import all_endpoints
from tests.accounts import PASSWORD
from tests.releases import shop
from tests.site import ADMIN_TOKEN, ok
from tests.standins.base import WAIT_SECONDS

EXAMPLES = int(os.environ.get("EXAMPLES", "3"))
"""For each route."""


IS_LONG = "EXAMPLES" in os.environ

FITTING = {
    "agent": "shop",
    "profile": "main",
    "base_url": "http://model.test/v1",
    "api_url": "http://telegram.test",
    "url": "http://shop.test/api/",
    "webhook_url": "http://receiver.test",
}
"""Fields for which chance would never find a value that is accepted."""

LAST = ("/api/sign-out", "/api/me/password", "/api/accounts/{id}/role")


@pytest.mark.parametrize("store_kind", ["sqlite", "postgres"] if IS_LONG else ["sqlite"])
@pytest.mark.usefixtures("bundles")
async def test_no_request_gets_a_500(store_kind, request, outside, data_dir, key, held, tmp_path, caplog):
    # `outside` leaves no other host to dial, and a folder as the embedding model leaves nothing to download.
    settings = {"data_dir": data_dir, "encryption_key": key, "embedding_model": str(tmp_path)}
    if store_kind == "postgres":
        settings["database_url"] = await request.getfixturevalue("postgres").new_database()
        await move(data_dir / "stellwerk.db", data_dir, settings["database_url"], key, replace=False)
    outside.telegram.server.chats[shop.CHAT] = []
    async with outside.site(**settings).running() as site:
        document = ok(await site.admin.get("/openapi.json"))
        caller = Caller(site.url, held, await things(site, held))
        await asyncio.to_thread(caller.try_all, document)
    for server in outside.servers.values():
        server.violations.clear()  # A made-up token or model is no fault of ours.
    print(f"{caller.statuses.total():,} requests: {dict(sorted(caller.statuses.items()))}")
    assert caller.faults == []
    assert [r.getMessage() for r in caplog.records if r.exc_info and r.levelno >= logging.ERROR] == []
    assert len(caller.tried) == len(all_endpoints()) and caller.statuses[200] > len(caller.tried) / 2


async def things(site, held):
    """What exists, by the part of a path that comes before its name."""
    [session] = ok(await site.admin.get("/api/search/sessions", params={"q": "saddle"}))["sessions"]
    asked, answered, *_ = await site.messages(session["id"])
    return {
        "agents": "shop",
        "versions": 1,
        "profiles": "main",
        "me/profiles": "mine",
        "channels": "line",
        "hooks": "line",
        "http-apis": "orders",
        "tools": "get_order",
        "knowledge": "help",
        "documents": "returns.md",
        "skills": "returns",
        "v1/sessions": "s",
        "sessions": session["id"],
        "messages": asked["id"],
        "files": asked["attachments"][0]["id"],
        "replies": answered["id"],
        "users": "ada",
        "contacts": ok(await site.admin.post("/api/contacts", json={"session": session["id"]}))["id"],
        "chats": held["chat"],
        "visitor": held["link"]["name"],
        "s": held["link"]["code"],
        "widget": "site",
    }


class Caller:
    """Has the right to every route, and mostly names things that exist, so that requests get past the first check."""

    def __init__(self, url, held, things):
        self.url, self.held, self.things = url, held, things
        self.http = requests.Session()
        self.http.trust_env = False
        self.statuses, self.tried, self.faults = Counter(), set(), []

    def try_all(self, document):
        operations = [result.ok() for result in schemathesis.openapi.from_dict(document).get_all_operations()]
        with self.http:
            operations.sort(key=_destructiveness)
            # A long run makes a round before, so that the next meets what was configured by chance.
            harmless = [each for each in operations if IS_LONG and each.method.lower() in ("put", "post")]
            for operation in [each for each in harmless if each.path not in LAST] + operations:
                if "stellwerk_sign_in" not in self.http.cookies:
                    self.http.post(f"{self.url}/api/sign-in", json={"email": "owner@example.com", "password": PASSWORD})
                self._try(operation, GenerationMode.POSITIVE, EXAMPLES)
                self._try(operation, GenerationMode.NEGATIVE, EXAMPLES // 2)

    def _try(self, operation, mode, examples):
        @hypothesis.settings(max_examples=examples, phases=[hypothesis.Phase.generate])
        @hypothesis.given(operation.as_strategy(mode), st.integers(0, 3))
        def send(case, dice):
            if dice < 3:
                case.path_parameters = {**(case.path_parameters or {}), **self._existing(operation.path)}
                if isinstance(case.body, dict) and mode is GenerationMode.POSITIVE:
                    case.body = {name: FITTING.get(name, value) for name, value in case.body.items()}
            self._send(case)

        with suppress(Unsatisfiable):  # Nothing about this route can be wrong.
            send()

    def _existing(self, path):
        found = {}
        for match in re.finditer(r"\{(\w+)\}", path):
            before = path[: match.start() - 1]
            if parts := [part for part in self.things if before.endswith(f"/{part}")]:
                found[match[1]] = self.things[max(parts, key=len)]
        return found

    def _send(self, case):
        path = case.operation.path
        token = self.held["key"] if path.startswith("/v1/") else self.held["visitor_token"]
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN if path in ('/mcp', '/metrics') else token}"}
        headers = {} if path.startswith("/api/") else {**headers, "X-Link-Code": self.held["link"]["code"]}
        options = case.as_transport_kwargs(self.url)
        options["headers"] = {n: v for n, v in options["headers"].items() if n.lower() != "authorization"} | headers
        assert options["url"].startswith(f"{self.url}/")
        with self.http.request(**options, allow_redirects=False, stream=True, timeout=WAIT_SECONDS) as response:
            self.statuses[response.status_code] += 1
            self.tried.add(case.operation.label)
            answer = "" if "event-stream" in response.headers.get("Content-Type", "") else response.content
            if response.status_code == 500:
                self.faults.append(f"{case.method} {response.url} {case.body!r:.2000}: {answer}")


def _destructiveness(operation):
    """Reading comes first, and deleting last, parts before the whole."""
    deletes = operation.method.lower() == "delete"
    place = ["get", "post", "put", "patch", "delete"].index(operation.method.lower())
    return operation.path in LAST, place, -operation.path.count("/") if deletes else 0
