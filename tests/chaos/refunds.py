"""Customers who ask for refunds that have a rule, staff who decide on them, and what the shop's API may have got."""

import asyncio
from collections import Counter
from contextlib import suppress
from itertools import count

import aiohttp
from aiohttp import web

from tests.actions import BY_USER, Till, calling, draft
from tests.site import ADMIN_TOKEN

ABOVE, AT_MOST = 100, 400
RULE = {
    "confirm": "Refund {amount} EUR?",
    "approve": {"argument": "amount", "above": ABOVE},
    "limit": {"argument": "amount", "at_most": AT_MOST, "days": 1},
}
ORDERS_FOR_A_CUSTOMER = 16
_SOON = aiohttp.ClientTimeout(total=10)


class SlowTill(Till):
    """Faults then meet calls in flight."""

    async def _take(self, request):
        self.calls.append(await request.json())
        await asyncio.sleep(0.5)
        return web.json_response({})


class Refunds:
    """All sessions are the same customer's at any time, so replicas race for one limit."""

    def __init__(self, run, till, random):
        self.run, self.till, self.random = run, till, random
        self.orders = count()
        self.confirmed, self.approved = set(), set()
        """Each has (customer, order, amount)."""

    async def set_up(self, site):
        await self.till.register(site)
        self.key = (await site.agent("refunds", **draft(**RULE), pins=BY_USER)).key

    async def buy(self, seconds):
        """One refund after another. A yes is clicked twice."""
        clock = asyncio.get_running_loop().time
        session, end = f"r{next(self.orders)}", clock() + seconds
        while clock() < end:
            order, amount = next(self.orders), self.random.choice([20, 30, 60, 89, 189])
            user = f"customer{order // ORDERS_FOR_A_CUSTOMER}"
            path = f"/v1/sessions/{session}-{user}/messages"
            body = {"text": calling(amount=amount, order=str(order)), "user": user}
            reply = (await self._request("POST", path, self.key, body, f"{order}")).get("reply") or {}
            if reply.get("choices") and f"Refund {amount} EUR?\n\n- order: {order}" in reply["text"]:
                if says_yes := self.random.random() < 0.8:
                    self.confirmed.add((user, str(order), amount))
                press = {"choice": reply["choices"][0 if says_yes else 1]["id"]}
                await asyncio.gather(*(self._request("POST", path, self.key, press, f"{order}{n}") for n in "ab"))
            await asyncio.sleep(self.random.uniform(0, seconds / 20))

    async def staff(self):
        """Two of them decide on each action at once."""
        while True:
            for action in await self.listed("approving"):
                decisions = self.random.choices(["approve", "decline"], [4, 1], k=2)
                if "approve" in decisions:
                    self.approved.add(_call(action["arguments"]))
                paths = (f"/api/actions/{action['id']}/{each}" for each in decisions)
                await asyncio.gather(*(self._request("POST", path, ADMIN_TOKEN, {}) for path in paths))
            await asyncio.sleep(0.5)

    async def are_over(self):
        return all(action["status"] not in ("approving", "running") for action in await self.listed())

    async def listed(self, status=""):
        found, path = [], f"/api/actions?limit=200{status and f'&status={status}'}"
        page = await self._request("GET", path, ADMIN_TOKEN)
        while page.get("before"):
            found += page["actions"]
            page = await self._request("GET", f"{path}&before={page['before']}", ADMIN_TOKEN)
        return found + page["actions"]

    async def _request(self, method, path, token, body=None, key=None):
        """Until a replica has answered for good."""
        headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
        while True:
            url = self.random.choice(self.run.replicas).url + path
            with suppress(aiohttp.ClientError, TimeoutError):
                async with self.run.http.request(method, url, json=body, headers=headers, timeout=_SOON) as response:
                    if response.status != 503:
                        assert response.status in (200, 409, 502), await response.text()
                        return await response.json()
            await asyncio.sleep(0.3)


def check(verdict, calls, actions, confirmed, approved):
    """`calls` is what the API got, and `actions` what the admin API lists in the end."""
    got, in_all, unapproved = Counter(map(_call, calls)), Counter(), Counter()
    for call, times in got.items():
        customer, _, amount = call
        in_all[customer] += amount * times
        unapproved[customer] += 0 if call in approved else amount * times
        if times > 1:
            verdict.blame("action repeated", call)
        if call not in confirmed:
            verdict.blame("action not confirmed", call)
    for kind, sums, most in (("action not approved", unapproved, ABOVE), ("limit passed", in_all, AT_MOST)):
        for customer in (each for each, total in sums.items() if total > most):
            verdict.blame(kind, f"{customer} got {sums[customer]}")
    for action in actions:
        status, call = action["status"], _call(action["arguments"])
        verdict.counts[f"actions: {status}"] += 1
        if status in ("approving", "running") or (status != "unknown" and (status == "done") != (call in got)):
            verdict.blame("wrong status", f"{call} is {status}")


def _call(arguments):
    return arguments["customer"], arguments["order"], arguments["amount"]
