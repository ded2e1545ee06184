"""The monthly budget."""

import asyncio
import time
from datetime import UTC, datetime

import pytest
from sqlalchemy import update
from sqlalchemy.util import await_

from engine.messages.notices import CATALOGUE
from engine.store import open_store
from engine.store.tables.config import agents
from engine.usage import budgets, counters, monthly_budgets
from engine.usage.progress import Progress
from tests.channels.platforms.telegram import Telegram
from tests.command_line import CommandLine
from tests.engine.insight.figures import PRICES, SHOP, alerts_of
from tests.site import Site, ok, refused
from tests.visitors import Visitor, share

BUDGET = f"{SHOP}/budget"
SPENT = "monthly_budget_spent"


async def priced_agent(site, monthly, **budget):
    await site.profile(**PRICES)
    agent = await site.agent()
    ok(await site.admin.put(BUDGET, json={"monthly": monthly, **budget}))
    return agent


@pytest.mark.both_stores
async def test_at_the_budget_messages_are_refused_until_it_is_raised(site, model):
    agent, other = await priced_agent(site, 0.15), await site.agent("other")
    visitor = Visitor(site, await share(site))
    await other.ask("not counted")
    await agent.ask("one")
    ok(await site.admin.get("/api/insight"))
    ok(await site.admin.post(f"{SHOP}/debug", json={"text": "two"}))
    await agent.ask("three")

    refused(response := await agent.post("four"), 429, SPENT)
    budget = ok(await site.admin.get(BUDGET))
    assert (budget["spent"], budget["currency"], budget["unpriced_profiles"]) == (0.15, "USD", [])
    assert int(response.headers["Retry-After"]) == pytest.approx(budget["renews_at"] - time.time(), abs=30)
    assert refused(await visitor.post("hallo", language="de"), 429, SPENT) == CATALOGUE[SPENT]["de"]
    refused(await site.admin.post(f"{SHOP}/debug", json={"text": "hi"}), 429, SPENT)
    assert len(model.exchanges) == 4

    await other.ask("still answers")
    for monthly in (0.16, None):
        ok(await site.admin.put(BUDGET, json={"monthly": monthly}))
        await agent.ask("again")


@pytest.mark.both_stores
async def test_the_team_is_alerted_once_before_the_budget_and_once_at_it(site):
    agent = await priced_agent(site, 0.2, alert_percent=50)
    async with alerts_of(site) as heard:
        for _ in range(4):
            await agent.ask("hi")
            await heard()
        ok(await site.admin.put(BUDGET, json={"monthly": 0.2, "alert_percent": 50}))
        await heard()
        ok(await site.admin.put(BUDGET, json={"monthly": 0.3, "alert_percent": 50}))
        near, reached, near_again = await heard(3)
    assert "spent 0.10 of its monthly budget of 0.20 USD" in near and "refuses" not in near
    assert "spent 0.20 of" in reached and "refuses messages" in reached
    assert "spent 0.20 of its monthly budget of 0.30" in near_again


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_a_replica_refuses_at_once_what_another_has_spent(site, model, settings):
    here = await priced_agent(site, 0.05)
    async with Site(model, **settings).running() as replica:
        there = await replica.key()
        await here.ask("hi")
        refused(await there.post("hi"), 429, SPENT)


async def test_a_contact_on_a_platform_is_told_once(site):
    await site.profile(**PRICES)
    await site.publish(greeting=False)
    ok(await site.admin.put(BUDGET, json={"monthly": 0.05}))
    telegram = Telegram()
    async with telegram.server:
        await telegram.connect(site)
        await telegram.say(1, "one")
        await telegram.read(1)
        for text in ("two", "three"):
            await telegram.say(1, text)
        assert (await telegram.read(1, 2))[1] == CATALOGUE[SPENT]["en"]
    assert [message["receipt"].get("reason") for message in await telegram.stored("user")] == [None, SPENT, SPENT]
    assert len(await telegram.stored("notice")) == 1


async def test_last_months_cost_does_not_count(site, monkeypatch):
    agent = await priced_agent(site, 1)
    first = monthly_budgets.month(time.time()).start * 86_400
    with monkeypatch.context() as patched:
        patched.setattr(counters, "time", lambda: first - 1)
        await site.app.engine.store.write(counters.spend, "shop", "@replay", Progress(cost=5))
    await agent.ask("before it is summed up")
    ok(await site.admin.get("/api/insight"))
    await agent.ask("and after")
    assert ok(await site.admin.get(BUDGET))["spent"] == 0.1


@pytest.mark.parametrize(
    ("now", "first", "next_first"),
    [("2028-02-29 23:59", "2028-02-01", "2028-03-01"), ("2026-12-01", "2026-12-01", "2027-01-01")],
)
def test_a_month_is_the_calendars(now, first, next_first):
    now, first, next_first = (
        datetime.fromisoformat(t).replace(tzinfo=UTC).timestamp() for t in (now, first, next_first)
    )
    assert monthly_budgets.month(now) == range(int(first // 86_400), int(next_first // 86_400))


async def test_profiles_without_a_price_are_named_and_a_wrong_budget_is_refused(site):
    await site.profile(input_price=1)
    await site.profile("free", input_price=0, output_price=0)
    await site.publish(fallback_profile="free")
    assert ok(await site.admin.get(BUDGET))["unpriced_profiles"] == ["main"]
    for body in ({}, {"monthly": 0}, {"monthly": "10"}, {"monthly": 10, "alert_percent": 100}):
        refused(await site.admin.put(BUDGET, json=body), 422, "invalid_request")
    refused(await site.admin.put("/api/agents/nobody/budget", json={"monthly": 1}), 404, "not_found")


@pytest.mark.both_stores
async def test_no_way_leads_to_a_budget_without_prices(site):
    async def set_budget():
        return await site.admin.put(BUDGET, json={"monthly": 10})

    async def put_main(**fields):
        return await site.admin.put("/api/profiles/main", json={"base_url": site.model.base_url, **fields})

    await site.profile("unpriced", input_price=1)
    await site.save(profile="unpriced")
    assert "'unpriced'" in refused(await set_budget(), 409, "prices_missing")
    await site.publish(profile="unpriced")
    await site.publish()
    assert "'main'" in refused(await set_budget(), 409, "prices_missing")
    await site.profile(input_price=0, output_price=0)
    ok(await set_budget())

    assert "shop" in refused(await put_main(model="stand-in", input_price=0), 409, "prices_missing")
    refused(await put_main(model="other", **PRICES), 409, "prices_missing")  # The live version holds no prices.
    for field in ("profile", "fallback_profile", "transcription_profile"):
        assert "'unpriced' needs" in (await site.save(**{field: "unpriced"}))["problems"][0]
        for body in ({}, {"canary_percent": 10}):
            assert "budget" in refused(await site.admin.post(f"{SHOP}/publish", json=body), 422, "invalid_draft")
    assert "budget" in refused(await site.admin.post(f"{SHOP}/rollback", json={"version": 1}), 422, "invalid_draft")

    await site.publish()
    ok(await put_main(model="other", **PRICES))
    assert ok(await site.admin.get(BUDGET))["unpriced_profiles"] == []
    ok(await site.admin.put(BUDGET, json={"monthly": None}))
    ok(await site.admin.post(f"{SHOP}/rollback", json={"version": 1}))


async def test_a_file_that_leaves_the_prices_out_changes_nothing(site, model, tmp_path):
    await priced_agent(site, 10)
    profile = f'{{base_url: "{model.base_url}", model: stand-in}}'
    (file := tmp_path / "shop.yaml").write_text(f"profiles:\n  another: {profile}\n  main: {profile}\n")
    refusal = await CommandLine(tmp_path, site).refused("apply", file)
    assert "monthly budget of shop" in refusal and "Nothing was changed" in refusal
    assert [each["input_price"] for each in ok(await site.admin.get("/api/profiles"))["profiles"]] == [2_000]


async def test_a_budget_without_prices_from_an_earlier_release_is_reported(site, tmp_path):
    await site.publish()
    await site.app.engine.store.write(lambda conn: conn.execute(update(agents).values(monthly_budget=10)).close())
    async with alerts_of(site) as heard:
        await site.restart()
        [alert] = await heard(1)
    assert "budget of shop cannot stop the profile main" in alert
    assert "FAILED  agent shop: its monthly budget" in (await CommandLine(tmp_path, site).run("doctor")).out
    await site.profile(api_key="sk-can-still-be-changed")


async def test_on_postgresql_a_turn_adds_to_a_daily_budget_while_another_has_yet_to_commit(postgres, tmp_path):
    store = await open_store(tmp_path, await postgres.new_database())

    def first(conn):
        budgets.spend(conn, "site", 0, 1)
        await_(asyncio.wait_for(store.write(budgets.spend, "site", 0, 2), 30))

    await store.write(first)
    assert await store.read(budgets.spent, "site", 0) == 3
    await store.close()


@pytest.mark.both_stores
async def test_the_spending_of_past_days_is_dropped(site):
    store, days = site.app.engine.store, [time.time() - 2 * budgets.DAY, time.time()]
    for now in days:
        await store.write(budgets.spend, "site", now, 5)
    await site.app.engine.usage_cleanup.sweep()
    assert [await store.read(budgets.spent, "site", now) for now in days] == [0, 5]
