import asyncio
import gzip
import time

import pytest
from aiohttp import web

from tests.knowledge import documents, pdf, search, settled, texts
from tests.site import Site, ok, refused, until
from tests.standins.base import StandIn


class HelpCentre(StandIn):
    """`pages` holds, by path, a text, a status, or a function that gives the response."""

    def __init__(self):
        super().__init__()
        self.pages = {}
        self.asked = []
        self.app.router.add_get("/{path:.*}", self._serve)

    async def _serve(self, request):
        if "Stellwerk" not in request.headers["User-Agent"]:
            self.violations.append(request.headers)
        self.asked.append((request.path_qs, time.monotonic()))
        self.changed()
        page = self.pages.get(request.path, 404)
        if callable(page):
            return await page()
        if isinstance(page, int):
            return web.Response(status=page)
        return web.Response(body=page) if isinstance(page, bytes) else web.Response(text=page, content_type="text/html")

    @property
    def paths(self):
        return [path for path, _ in self.asked]


def page(text, *links, head=""):
    menu = "".join(f'<a href="{link}">Menu</a>' for link in links)
    return (
        f"<html><head><title>On {text}</title>{head}</head><body><nav>{menu}</nav><main><p>All about {text}.</p></main>"
    )


def sitemap(*urls, tag="url"):
    root, places = "urlset" if tag == "url" else "sitemapindex", "".join(f"<{tag}><loc>{u}</loc></{tag}>" for u in urls)
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{places}</{root}>'.encode()
    )


def answering(status, **headers):
    async def answer():
        return web.Response(status=status, headers={name.replace("_", "-"): value for name, value in headers.items()})

    return answer


@pytest.fixture
async def centre():
    async with HelpCentre() as server:
        yield server


async def add(site, url, **settings):
    ok(await site.admin.put("/api/knowledge/help/sources/web", json={"url": url, "pause_seconds": 0, **settings}))
    return await settled(site)


async def refresh(site):
    ok(await site.admin.post("/api/knowledge/help/sources/web/refresh"))
    return await settled(site)


async def paths(site, centre):
    return [name.removeprefix(centre.url) for name in await documents(site)]


async def test_links_are_followed_within_the_folder_as_far_as_robots_txt_allows(site, centre):
    links = ["tyres#top", "tyres?utm_source=x", "index.html", "old", "staff/pay", "hidden", "terms.pdf", "a.png"]
    centre.pages = {
        "/robots.txt": b"User-agent: *\nDisallow: /help/staff/\nCrawl-delay: 0.05",
        "/help": answering(301, Location="/help/"),
        "/help/": page("help", *links, "/helpers/", "mailto:a@shop.example", "http://[broken"),
        "/help/index.html": page("help"),
        "/help/tyres": page("tyres", "./"),
        "/help/old": answering(302, Location="tyres"),
        "/help/hidden": page("drafts", head='<meta name="robots" content="noindex">'),
        "/help/terms.pdf": pdf("The terms of sale"),
    }
    source = await add(site, f"{centre.url}/help")
    assert await paths(site, centre) == ["/help/", "/help/terms.pdf", "/help/tyres"]
    assert source["problems"] == [f"{centre.url}/help/staff/pay: robots.txt forbids it"]
    assert set(centre.paths) == set(centre.pages)
    assert all(later - sooner >= 0.04 for (_, sooner), (_, later) in zip(centre.asked, centre.asked[1:], strict=False))
    [found] = await search(site, "tyre")
    assert (found["text"], found["title"], found["link"]) == (
        "All about tyres.",
        "On tyres",
        f"{centre.url}/help/tyres",
    )

    usual, centre.pages = centre.pages, centre.pages | dict.fromkeys(["/help/", "/help/tyres"], page("maintenance"))
    await refresh(site)
    assert await texts(site, "tyre") == ["All about tyres."]
    centre.pages = usual

    assert "limit of 2" in (await add(site, f"{centre.url}/help", max_pages=2))["problems"][0]
    assert await paths(site, centre) == ["/help/", "/help/tyres"]
    ok(await site.admin.delete("/api/knowledge/help/sources/web"))
    assert await texts(site, "tyre") == []


@pytest.mark.both_stores
async def test_a_refresh_removes_what_is_gone_and_a_failed_one_nothing(site, centre):
    listed = [f"{centre.url}/{name}" for name in "abcd"]
    pages = {f"/{name}": page(f"topic{name}") for name in "abcd"} | {
        "/sitemap.xml": sitemap(f"{centre.url}/pages.xml.gz", tag="sitemap"),
        "/pages.xml.gz": gzip.compress(sitemap(*listed)),
    }
    centre.pages = dict(pages)
    assert (await add(site, f"{centre.url}/sitemap.xml"))["pages"] == 4
    before = ok(await site.admin.get("/api/knowledge/help/documents"))
    for broken in (
        {"/sitemap.xml": 500},
        {"/sitemap.xml": 404},
        {"/sitemap.xml": b"<urlset><url>"},
        {"/sitemap.xml": page("maintenance")},
        {"/pages.xml.gz": 503},
        {"/pages.xml.gz": sitemap()},
        {"/robots.txt": 500},
        dict.fromkeys(["/a", "/b", "/c", "/d"], 404),
    ):
        centre.pages = pages | broken
        assert (await refresh(site))["state"] == "failed", broken
        assert ok(await site.admin.get("/api/knowledge/help/documents")) == before, broken

    centre.pages = pages | {"/a": page("news"), "/b": 410, "/c": 500, "/pages.xml.gz": sitemap(*listed[:3])}
    assert (await refresh(site))["state"] == "ready"
    assert await paths(site, centre) == ["/a", "/c", "/d"]
    assert (await texts(site, "news"), await texts(site, "topica")) == (["All about news."], [])
    centre.pages["/c"] = pages["/c"]
    await refresh(site)
    assert await paths(site, centre) == ["/a", "/c"]


@pytest.mark.parametrize("instead", [answering(302, Location="/notice"), page("a pause")])
async def test_pages_stay_while_all_of_them_give_one_notice(site, centre, instead):
    centre.pages = {f"/{name}": page(f"topic{name}") for name in "abc"}
    centre.pages["/sitemap.xml"] = sitemap(*(centre.url + path for path in centre.pages))
    await add(site, f"{centre.url}/sitemap.xml")
    centre.pages |= dict.fromkeys(["/a", "/b", "/c"], instead) | {"/notice": page("a pause")}
    assert "same text" in (await refresh(site))["error"]
    assert await texts(site, "pause") == []
    for name in "abc":
        assert await texts(site, f"topic{name}") == [f"All about topic{name}."]


@pytest.mark.parametrize("other", [page("a pause"), answering(302, Location="/"), 500])
async def test_a_notice_without_links_does_not_replace_the_first_page(site, centre, other):
    centre.pages = {"/": page("bells", "tyres"), "/tyres": page("tyres")}
    await add(site, f"{centre.url}/")
    centre.pages = {"/": page("a pause"), "/tyres": other}
    source = await refresh(site)
    assert "notice" in (source["error"] or source["problems"][0])
    assert [await texts(site, word) for word in ("pause", "bells")] == [[], ["All about bells."]]

    centre.pages = {"/": page("horns"), "/tyres": page("tyres")}
    await refresh(site)
    assert (await refresh(site))["state"] == "ready"
    assert [await texts(site, word) for word in ("horns", "tyres")] == [["All about horns."], ["All about tyres."]]


async def test_only_the_configured_origin_may_be_private(site, centre):
    async with HelpCentre() as inner:
        inner.pages = {"/secret": page("secrets")}
        centre.pages = {
            "/sitemap.xml": sitemap(f"{inner.url}/secret", f"{centre.url}/away", f"{centre.url}/a"),
            "/away": answering(302, Location=f"{inner.url}/secret"),
            "/a": page("tyres"),
        }
        source = await add(site, f"{centre.url}/sitemap.xml")
        assert ["does not apply" in problem for problem in source["problems"]] == [True, True]
        assert (inner.asked, await paths(site, centre)) == ([], ["/a"])
    unlisted = await site.admin.put("/api/knowledge/help/sources/web", json={"url": f"http://localhost:{centre.port}/"})
    assert "STELLWERK_PRIVATE_HOSTS" in refused(unlisted, 422, "url_not_allowed")


async def test_it_waits_as_told_and_refreshes_by_itself(site, centre):
    async def busy():
        centre.pages["/"] = page("tyres")
        return web.Response(status=429, headers={"Retry-After": "0"})

    async def renewed():
        site.app.engine.knowledge.jobs.wake()
        return await texts(site, "bells")

    centre.pages = {"/": busy}
    assert (await add(site, centre.url, refresh_hours=0.0001))["state"] == "ready"
    centre.pages["/"] = page("bells")
    await until(renewed)


@pytest.mark.parametrize("store_kind", ["postgres"])
async def test_one_replica_refreshes_and_a_deleted_source_gets_no_more_pages(site, centre, model, settings):
    async def slow():
        await release.wait()
        return web.Response(text=page("tyres"), content_type="text/html")

    release, centre.pages = asyncio.Event(), {"/": slow}
    async with Site(model, **settings).running() as other:
        all_jobs = [each.app.engine.knowledge.jobs for each in (site, other)]
        ok(await site.admin.put("/api/knowledge/help/sources/web", json={"url": centre.url, "pause_seconds": 0}))
        all_jobs[1].wake()
        await centre.until(lambda: "/" in centre.paths)
        assert ok(await other.admin.post("/api/knowledge/help/sources/web/refresh"))["state"] == "running"
        ok(await other.admin.delete("/api/knowledge/help/sources/web"))
        [running] = [task for jobs in all_jobs for task in jobs._refreshes]
        release.set()
        await running
        assert (centre.paths, await documents(other)) == (["/robots.txt", "/"], [])


@pytest.mark.both_stores
async def test_two_editors_do_not_overwrite_each_others_source(site, centre):
    async def save(seen, max_pages):
        source = {"url": centre.url, "pause_seconds": 0, "max_pages": max_pages}
        return await site.admin.put("/api/knowledge/help/sources/web", json=source, headers={"If-Match": str(seen)})

    seen = ok(await save(0, 1))["updated_at"]
    refused(await save(0, 2), 409, "changed_meanwhile")
    await settled(site)  # A refresh is no edit.
    ok(await save(seen, 3))
    assert "web source 'web'" in refused(await save(seen, 4), 409, "changed_meanwhile")
    assert (await settled(site))["settings"]["max_pages"] == 3


async def test_a_linked_style_sheet_hides_and_strikes_out_and_is_fetched_once(site, centre):
    async def sheet():
        css = ".own { display: none } .was { text-decoration: line-through } .late { visibility: hidden }"
        return web.Response(text=css, content_type="text/css")

    head = '<link rel="stylesheet" href="/site.css"><link rel="stylesheet" href="/gone.css">'
    bells = 'bells <i class="was">59</i> <span class="late">49</span><span class="own"> cost 17</span>'
    centre.pages = {"/": page("shops", "/bells", head=head), "/bells": page(bells, head=head), "/site.css": sheet}
    assert not (await add(site, centre.url))["problems"]
    [found] = await texts(site, "bells")
    assert "~~59~~" in found and "49" in found and "17" not in found
    assert centre.paths.count("/site.css") == centre.paths.count("/gone.css") == 1
