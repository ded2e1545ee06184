"""Accounts for tests, made as people make them."""

import httpx

from engine.guard import unused_tls_context
from tests.site import ok
from tests.standins.base import WAIT_SECONDS

PASSWORD = "correct horse battery"


def browser(site):
    """A client that keeps cookies. The site closes it."""
    client = httpx.AsyncClient(base_url=site.url, timeout=WAIT_SECONDS, trust_env=False, verify=unused_tls_context())
    site._clients.append(client)
    return client


def link_token(url):
    return url.rpartition("/")[2]


async def invitation(site, role, name):
    """The link."""
    return ok(await site.admin.post("/api/invitations", json={"email": f"{name}@example.com", "role": role}))["url"]


async def member(site, role, name=None):
    """A client that is signed in to a new account, whose address is `name`@example.com."""
    name, client = name or role, browser(site)
    joining = {"token": link_token(await invitation(site, role, name)), "name": name.title(), "password": PASSWORD}
    ok(await client.post("/api/join", json=joining))
    return client


async def with_token(site, signed_in, *scopes):
    """A client with a new personal token of that account."""
    made = ok(await signed_in.post("/api/me/tokens", json={"label": "script", "scopes": scopes}))
    return site.client(made["token"])
