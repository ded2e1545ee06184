"""Metrics, the two probes, and the log."""

import json
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from engine.base.log_context import working_for
from router.monitoring import logs
from tests.channels.platforms.telegram import Telegram
from tests.postgres import Postgres
from tests.site import ENCRYPTION_KEY, Process, Site, ok, refused, until
from tests.soak import trend
from tests.standins.telegram import Refusal

TOKEN = "only-for-prometheus-0123456789"
PRIVATE = "my iban is DE02120300000000202051"


@pytest.fixture
def settings(settings):
    return {**settings, "metrics_token": TOKEN}


async def metrics(site):
    """By name, followed by the labels' values."""
    families = text_string_to_metric_families((await site.client(TOKEN).get("/metrics")).raise_for_status().text)
    samples = [sample for family in families for sample in family.samples]
    return {" ".join([s.name.removeprefix("stellwerk_"), *s.labels.values()]): s.value for s in samples}


async def test_the_metrics_token_opens_the_metrics_and_nothing_else(site):
    for stranger in (site.client(), site.client(TOKEN[:-1]), (await site.agent()).http):
        refused(await stranger.get("/metrics"), 401, "unauthorized")
    refused(await site.client(TOKEN).get("/api/agents"), 401, "unauthorized")
    assert (await site.admin.get("/metrics")).status_code == 200


@pytest.mark.both_stores
async def test_metrics_count_what_has_happened(site, model):
    agent = await site.agent()
    model.hold()
    await agent.send("one", headers={"Idempotency-Key": "1"})
    await agent.send("one", headers={"Idempotency-Key": "1"})
    queued = await agent.send("two")
    first = await model.next()
    assert (await metrics(site))["turns_running"] == 1
    await first.reply("Yes.")
    await (await model.next()).fail(401)
    await agent.final(queued)
    expected = {
        "messages_total shop @api running": 1,
        "messages_total shop @api duplicate": 1,
        "messages_total shop @api queued": 1,
        "turns_total shop complete": 1,
        "turns_total shop model_failed": 1,
        "tokens_total shop completion": 7,
        "turn_seconds_count shop": 2,
        "first_token_seconds_bucket shop +Inf": 1,
        "database_up": 1,
    }
    assert (await metrics(site)).items() >= expected.items()


async def test_without_its_database_the_server_lives_but_is_not_ready(model, tmp_path):
    async def status(path):
        return (await site.client().get(path)).status_code

    async def is_ready():
        return await status("/healthz") == 200

    with Postgres() as own:
        store = {"database_url": own.url("postgres"), "encryption_key": ENCRYPTION_KEY}
        async with Site(model, data_dir=tmp_path, metrics_token=TOKEN, **store).running() as site:
            assert await is_ready()
            own.stop()
            assert (await status("/livez"), await status("/healthz")) == (200, 503)
            assert (await metrics(site))["database_up"] == 0
            own.start()
            await until(is_ready)


async def test_the_log_names_session_and_turn_but_not_what_a_provider_or_platform_repeats(model, settings):
    telegram = Telegram()
    async with telegram.server, Process(model, **settings, log_level="debug", log_format="json").running() as site:
        await site.publish()
        await telegram.connect(site)
        model.script = lambda exchange: exchange.fail(400, f"Refused: {exchange.new_input}", code="invalid_prompt")
        telegram.server.refusals[1] = Refusal(503, f"Cannot send {PRIVATE}")
        await telegram.say(1, PRIVATE)

        async def has_failed():
            return "was not delivered" in site.log

        await until(has_failed)
        assert (await metrics(site))["outbox_waiting line"] >= 1
        [session] = await site.sessions()
        [turn] = await site.turns(session["id"])
        ok(await site.admin.put("/api/agents/shop/draft", json={"persona": [PRIVATE]}), 422)
    assert PRIVATE in turn["cause"] and "DE02" not in site.log
    [line] = [line for line in map(json.loads, site.log.splitlines()) if line["logger"] == "engine.turns.loop"]
    assert (line["level"], line["session"], line["turn"]) == ("warning", session["id"], turn["reply_id"])
    assert line["message"].endswith("HTTP 400 invalid_prompt")


@pytest.mark.parametrize("formatter", [logs._Text(), logs._Json()], ids=["text", "json"])
async def test_a_fault_is_logged_with_its_place_and_kind_but_not_its_data(formatter):
    working_for.set(("ses_1", "rep_1"))
    try:
        try:
            int(PRIVATE)
        except ValueError as cause:
            raise ExceptionGroup(PRIVATE, [KeyError(PRIVATE), OSError(28, "No space left")]) from cause
    except ExceptionGroup as error:
        ours = logging.LogRecord("engine.x", logging.ERROR, "", 1, "It broke: %r", (error,), (None, error, None))
    theirs = logging.LogRecord("mcp.client", logging.WARNING, "session.py", 7, f"Bad message: {PRIVATE}", (), None)
    text = formatter.format(ours) + formatter.format(theirs)
    shown = ["int(PRIVATE)", "ValueError", "KeyError", "No space left", "rep_1", "Bad message (session.py, line 7)"]
    assert "DE02" not in text and [part for part in shown if part not in text] == []


def test_the_soak_tells_a_slow_leak_from_a_warm_up_and_from_noise():
    assert trend.is_flat("RSS, MB", [150 + min(step, 40) / 4 + step % 3 for step in range(240)])
    assert not trend.is_flat("RSS, MB", [150 + step / 20 for step in range(240)])
