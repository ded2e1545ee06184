import asyncio
import time

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import text, update

from engine.base.units import DAY
from engine.store import migrate, open_store
from engine.store.tables.accounts import password_attempts
from engine.usage import Quota, UsedUp, budgets, quotas
from router.accounts import attempts
from tests.visitors import Visitor, share

pytestmark = pytest.mark.both_stores


async def test_a_window_frees_one_place_for_each_row_that_leaves_it(site):
    store, rows = site.app.engine.store, password_attempts.c

    async def guess():
        await store.write(attempts.count, "ada@example.com", "192.0.2.1")

    async def time_passes(seconds):
        earlier = update(password_attempts).values(created_at=rows.created_at - seconds)
        await store.write(lambda conn: conn.execute(earlier).rowcount)

    await guess()
    await time_passes(600)
    for _ in range(4):
        await guess()
    with pytest.raises(UsedUp, match="Try again in 5 min"):
        await guess()
    await time_passes(301)
    await guess()
    with pytest.raises(UsedUp, match="Try again in 10 min"):
        await guess()


async def test_guesses_at_a_links_password_that_come_together_all_count(site):
    await site.agent()
    channel = await share(site, password="sesame")
    http = Visitor(site, channel).http
    answers = await asyncio.gather(*(http.post(f"{channel['url']}/unlock", json={"password": "no"}) for _ in range(8)))
    assert sorted(answer.status_code for answer in answers) == [401] * 5 + [429] * 3


async def test_the_migration_keeps_what_was_used_of_quotas_and_budgets(settings, tmp_path, monkeypatch):
    now = time.time()

    def as_in_0_1_0(conn):
        if conn.dialect.name == "postgresql":
            conn.exec_driver_sql("DROP SCHEMA public CASCADE")
            conn.exec_driver_sql("CREATE SCHEMA public")
        config = Config(attributes={"connection": conn})
        config.set_main_option("script_location", str(migrate.FOLDER))
        command.upgrade(config, "0002")
        conn.execute(text("INSERT INTO allowances (name, used, renews_at) VALUES ('link', 2, NULL)"))
        spend = text("INSERT INTO spending (budget, day, writer, tokens) VALUES ('site', :day, :writer, :tokens)")
        for days_ago, writer, tokens in ((0, 0, 5), (0, 7, 6), (2, 0, 100)):
            conn.execute(spend, {"day": int(now // DAY) - days_ago, "writer": writer, "tokens": tokens})

    with monkeypatch.context() as patched:
        for kind in ("sqlite", "postgres"):
            patched.setattr(f"engine.store.{kind}.migrate", as_in_0_1_0)
        await (await open_store(tmp_path / "former", settings.get("database_url"))).close()

    store = await open_store(tmp_path / "former", settings.get("database_url"))
    try:
        await store.write(quotas.drop_renewed)
        await store.write(budgets.spend, "site", now, 1)
        assert [await store.read(budgets.spent, "site", day) for day in (now, now - 2 * DAY)] == [12, 0]
        link = [Quota("link", 3, None, "link_used_up")]
        await store.write(quotas.use, link)
        with pytest.raises(UsedUp):
            await store.write(quotas.use, link)
    finally:
        await store.close()
