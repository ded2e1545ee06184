"""A site that answers 200 with a notice, or whose style sheets fail, must not spoil what a base knows."""

import itertools

import pytest
from aiohttp import web
from sqlalchemy import select, update

from engine.documents.formats import notes
from engine.guard import Guard
from engine.knowledge.doubts import DOUBT_HOURS
from engine.store.tables import NOW
from engine.store.tables.knowledge import sources
from tests.engine.knowledge.test_web_sources import HelpCentre, add, answering, page, paths, refresh, sitemap
from tests.knowledge import settled, texts
from tests.site import ok

RETURNS = (
    "returns. You may send back any unused item within thirty days of delivery, in its own box.</p><p>"
    "We pay the postage inside the country, and refund 49 euros to the card that you used. Helmets and "
    "shoes that were worn outdoors cannot be taken back, and neither can frames painted to order"
)
PAUSE = page("a pause")
PRICE = 'bells 49<span class="own"> cost 17</span>'


@pytest.fixture
async def centre():
    async with HelpCentre() as server:
        yield server


async def comes_due(site, hours=1):
    """The refresh that the source makes by itself, so many hours later."""

    def age(conn):
        doubts = {key: since - hours * 3600 for key, since in conn.scalar(select(sources.c.doubts)).items()}
        conn.execute(update(sources).values(due_at=NOW, doubts=doubts))

    await site.app.engine.store.write(age)
    site.app.engine.knowledge.jobs.wake()
    return await settled(site)


async def hours_until_due(site):
    return round(await site.app.engine.store.read(lambda conn: conn.scalar(select(sources.c.due_at - NOW))) / 3600)


async def stored(site):
    return ok(await site.admin.get("/api/knowledge/help/documents"))["documents"]


async def add_listed(site, centre, **pages):
    centre.pages = {f"/{name}": content for name, content in pages.items()}
    centre.pages["/sitemap.xml"] = sitemap(*(centre.url + path for path in centre.pages))
    await add(site, f"{centre.url}/sitemap.xml")
    return await stored(site)


def with_request_ids(ids):
    ids = itertools.cycle(ids)

    async def answer():
        return web.Response(text=page(f"a pause. Request {next(ids)}"), content_type="text/html")

    return answer


def sheet(css):
    async def answer():
        return web.Response(text=css, content_type="text/css")

    return answer


def styled(text, address):
    return page(text, head=f'<link rel="stylesheet" href="{address}">')


@pytest.mark.both_stores
async def test_a_page_that_loses_its_text_stays_until_that_has_lasted_or_a_person_asks_again(site, centre):
    centre.pages = {"/": page(RETURNS)}
    await add(site, f"{centre.url}/")
    before, centre.pages = await stored(site), {"/": PAUSE}
    [problem] = (await refresh(site))["problems"]
    assert problem.startswith(f"{centre.url}/: ") and await hours_until_due(site) == 1
    assert (await comes_due(site, DOUBT_HOURS - 1))["problems"] == [problem]
    assert await stored(site) == before

    centre.pages = {"/": page(RETURNS)}
    assert not (await comes_due(site))["problems"] and await hours_until_due(site) == 24
    centre.pages = {"/": PAUSE}
    assert (await comes_due(site, DOUBT_HOURS))["problems"] == [problem], "The earlier doubt is forgotten."
    assert not (await comes_due(site, DOUBT_HOURS))["problems"]
    assert await texts(site, "pause refund") == ["All about a pause."]

    centre.pages = {"/": page(RETURNS)}
    await comes_due(site)
    centre.pages = {"/": PAUSE}
    assert (await comes_due(site))["problems"] == [problem]
    assert not (await refresh(site))["problems"]
    assert await texts(site, "pause refund") == ["All about a pause."]


async def test_pages_that_give_a_notice_stay_while_the_others_change(site, centre):
    before = await add_listed(site, centre, a=page("axles"), b=page("bells"), c=page("chains 0"))
    notices = {
        "the same": PAUSE,
        "varying": with_request_ids(["7f3a-90c1", "abcdef", "fedcba"]),
        "redirected": answering(302, Location="/notice"),
        "not to be indexed": page("a pause", head='<meta name="robots" content="noindex">'),
        "empty": "<html><script>pause()</script></html>",
    }
    usual = centre.pages | {"/notice": PAUSE}
    for price, (kind, notice) in enumerate(notices.items(), 1):
        centre.pages = usual | {"/a": notice, "/b": notice, "/c": page(f"chains {price}")}
        source = await comes_due(site, 0)
        assert [each.partition(": ")[0] for each in source["problems"]] == [f"{centre.url}/a", f"{centre.url}/b"], kind
        assert (await stored(site))[:2] == before[:2], kind
        assert await texts(site, "chains pause") == [f"All about chains {price}."], kind


async def test_one_notice_on_all_pages_is_never_believed(site, centre):
    before = await add_listed(site, centre, a=page("axles"), b=page(RETURNS), c=page("chains"))
    centre.pages |= dict.fromkeys(["/a", "/b", "/c"], with_request_ids(f"7f{n}a-bc{n}" for n in range(99)))
    for _ in range(2):
        assert "same text" in (await refresh(site))["error"]
    assert await stored(site) == before


async def test_ordinary_edits_and_deletions_take_effect_at_once(site, centre):
    first = "more " + RETURNS.partition("</p>")[0]
    pages = {"a": page(RETURNS), "b": page(f"more {RETURNS}"), "c": page("chains"), "d": page("dynamos")}
    await add_listed(site, centre, **pages, e=page("ebikes"), f=page("forks"), h=page("horns"))
    centre.pages |= {
        "/sitemap.xml": sitemap(*(f"{centre.url}/{name}" for name in "abcdgh")),
        "/a": page(RETURNS.replace("49", "59")),
        "/b": page(first),
        "/c": page("our new opening hours"),
        "/d": answering(301, Location="/moved"),
        "/moved": page("dynamos"),
        "/e": 404,
        "/f": 410,
        "/g": page("gears"),
        "/h": page("hubs and spokes"),
    }
    await refresh(site)
    assert await paths(site, centre) == ["/a", "/b", "/c", "/g", "/h", "/moved"]
    assert ["59" in text for text in await texts(site, "refund")] == [True]
    assert await texts(site, "hours chains") == ["All about our new opening hours."]
    assert await hours_until_due(site) == 24


async def test_a_paragraph_that_all_pages_share_is_edited_at_once(site, centre):
    def shop(shipping):
        return {
            name: page(f"the sturdy {name}, made of brass for town and country.</p><p>{shipping}")
            for name in ("bell", "horn")
        }

    await add_listed(site, centre, **shop("We ship on Mondays"))
    centre.pages |= {f"/{name}": content for name, content in shop("Delivery takes two days").items()}
    assert not (await refresh(site))["problems"]
    assert len(await texts(site, "delivery")) == 2


async def test_an_edit_shows_at_once_on_a_page_that_has_two_addresses(site, centre):
    centre.pages = dict.fromkeys(["/", "/index.html"], page("bells", "index.html"))
    await add(site, f"{centre.url}/")
    centre.pages = dict.fromkeys(centre.pages, page("horns", "index.html"))
    assert not (await refresh(site))["problems"]
    assert (await paths(site, centre), await texts(site, "horns bells")) == (["/"], ["All about horns."])


async def test_pages_stay_while_a_notice_takes_the_place_of_their_links(site, centre):
    menu = '<html><nav><a href="/bells">Bells</a></nav></html>'
    centre.pages = {"/": page("shops", "/menu"), "/menu": menu, "/bells": page("bells")}
    await add(site, f"{centre.url}/")
    centre.pages["/menu"] = PAUSE
    for _ in range(2):
        [problem] = (await comes_due(site))["problems"]
        assert problem.startswith(f"{centre.url}/bells: it is no longer listed or linked")
    await refresh(site)
    assert await texts(site, "bells") == []


async def test_pages_stay_while_the_whole_site_leads_to_a_notice_elsewhere(site, centre):
    centre.pages = {"/help": answering(301, Location="/help/"), "/help/": page("shops", "a"), "/help/a": page("axles")}
    await add(site, f"{centre.url}/help")
    before = await stored(site)
    centre.pages = dict.fromkeys(centre.pages, answering(302, Location="/notice")) | {"/notice": PAUSE}
    assert (await refresh(site))["state"] == "failed"
    assert await stored(site) == before


async def test_pages_stay_while_their_sitemap_gives_a_notice(site, centre):
    centre.pages = {f"/{name}": page(f"topic{name}") for name in "ab"}
    centre.pages |= {f"/{name}.xml": sitemap(f"{centre.url}/{name}") for name in "ab"}
    centre.pages["/all.xml"] = sitemap(f"{centre.url}/a.xml", f"{centre.url}/b.xml", tag="sitemap")
    await add(site, f"{centre.url}/all.xml")
    centre.pages["/b.xml"] = PAUSE
    await refresh(site)
    assert await paths(site, centre) == ["/a", "/b"]


async def test_a_sheet_of_another_origin_counts_only_if_that_is_public(site, centre, monkeypatch):
    async with HelpCentre() as other:
        other.pages = {"/site.css": sheet('@import "own.css";'), "/own.css": sheet(".own { display: none }")}
        centre.pages = {"/": styled(PRICE, f"{other.url}/site.css")}
        await add(site, centre.url)
        assert (other.asked, [each["note"] for each in await stored(site)]) == ([], [notes.STYLE_SHEET])

        def check(guard, url, *, trusted=True):
            """Lets the other stand-in pass for a public host."""
            assert not (trusted and url.port == other.port)
            return real(guard, url, trusted=True)

        real = Guard.check
        monkeypatch.setattr(Guard, "check", check)
        await refresh(site)
        assert await texts(site, "bells") == ["All about bells 49."]
        assert [each["note"] for each in await stored(site)] == [notes.HIDDEN]


async def test_known_pages_wait_for_a_sheet_that_fails_in_a_way_that_may_pass(site, centre):
    usual = {"/": styled(PRICE, "/site.css"), "/site.css": sheet(".own { display: none }")}
    centre.pages = usual | {"/site.css": 503}
    assert "style sheet" in (await add(site, centre.url))["problems"][0]
    assert [each["note"] for each in await stored(site)] == [notes.STYLE_SHEET]
    centre.pages = usual
    await comes_due(site)
    for failure in (500, 429, PAUSE):
        centre.pages = usual | {"/site.css": failure}
        [problem] = (await comes_due(site))["problems"]
        assert problem.startswith(f"{centre.url}/site.css: ") and await hours_until_due(site) == 1
        assert await texts(site, "bells") == ["All about bells 49."]

    await comes_due(site, DOUBT_HOURS)
    centre.pages["/"] = styled(PRICE.replace("49", "59"), "/site.css")
    assert not (await comes_due(site))["problems"]
    assert await texts(site, "bells") == ["All about bells 59 cost 17."]
    assert [each["note"] for each in await stored(site)] == [notes.STYLE_SHEET]


async def test_a_page_stays_when_a_known_one_begins_to_lead_to_it(site, centre):
    await add_listed(site, centre, a=page("axles and their bearings"), b=page(RETURNS))
    centre.pages |= {"/a": answering(301, Location="/b"), "/b": page(RETURNS.replace("49", "59"))}
    await refresh(site)
    assert ["59" in text for text in await texts(site, "refund")] == [True]
    await comes_due(site, DOUBT_HOURS)
    assert await paths(site, centre) == ["/b"]


async def test_the_wait_for_a_failing_sheet_ends_though_its_query_keeps_changing(site, centre):
    centre.pages = {"/": styled("bells 49", "/site.css?t=1"), "/site.css": 503}
    await add(site, centre.url)
    centre.pages["/"] = styled("bells 59", "/site.css?t=2")
    await comes_due(site, DOUBT_HOURS)
    assert await texts(site, "bells") == ["All about bells 59."]
