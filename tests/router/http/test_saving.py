"""Two editors and one profile, server or channel."""

import pytest
from playwright.async_api import expect

from tests.router.web.console.pages import button, dialog, field, shows, signed_in
from tests.site import ok, refused
from tests.skill_files import skill_md
from tests.standins.shop_api import ShopApi


@pytest.mark.both_stores
async def test_a_save_over_one_that_was_not_seen_is_refused(site, model):
    await site.save()
    bodies = {
        "/api/profiles/one": {"base_url": model.base_url, "model": "m"},
        "/api/mcp-servers/one": {"url": model.url},
        "/api/me/mcp-servers/one": {"url": model.url},
        "/api/me/profiles/one": {"base_url": model.base_url, "model": "m"},
        "/api/http-apis/one": {"url": model.url},
        "/api/alerts/one": {"url": model.url},
        "/api/channels/one": {"kind": "share", "agent": "shop"},
        "/api/knowledge/one": {},
    }

    def save(path, seen):
        return site.admin.put(path, json=bodies[path], headers={"If-Match": str(seen)})

    for path in bodies:
        first = ok(await save(path, 0))["updated_at"]
        refused(await save(path, 0), 409, "changed_meanwhile")
        second = ok(await save(path, first))["updated_at"]
        refused(await save(path, first), 409, "changed_meanwhile")
        refused(await save(path, "yesterday"), 422, "invalid_request")
        ok(await site.admin.delete(path))
        refused(await save(path, second), 409, "changed_meanwhile")


async def test_the_console_says_so_and_then_shows_the_colleagues_change(site, model, browser):
    ok(await site.admin.put("/api/profiles/one", json={"base_url": model.base_url, "model": "first"}))
    page = await signed_in(browser, site, "editor", "/profiles")
    await page.get_by_role("button", name="Edit").click()
    ok(await site.admin.put("/api/profiles/one", json={"base_url": model.base_url, "model": "theirs"}))
    await button(page, "Save").click()
    await shows(page, "Someone else has saved")
    await shows(page, "theirs")
    await page.keyboard.press("Escape")
    await page.get_by_role("button", name="Edit").click()
    await expect(field(page, "Model")).to_have_value("theirs")
    await button(page, "Save").click()
    await expect(dialog(page)).to_be_hidden()


@pytest.mark.both_stores
async def test_a_skill_that_was_not_seen_is_not_replaced(site):
    await site.save()

    def save(path, text, seen):
        return site.admin.put(path, content=skill_md(text), headers={"If-Match": str(seen)})

    for path in ("/api/skills/one", "/api/agents/shop/skills/two"):
        first = ok(await save(path, "First.", 0))["updated_at"]
        refused(await save(path, "Mine.", 0), 409, "changed_meanwhile")
        ok(await save(path, "Theirs.", first))
        refused(await save(path, "Mine.", first), 409, "changed_meanwhile")


@pytest.mark.both_stores
async def test_a_case_that_was_not_seen_is_not_replaced(site):
    await site.save()

    def save(message, seen):
        return site.admin.put("/api/agents/shop/cases/one", json={"message": message}, headers={"If-Match": seen})

    first = ok(await save("First", "0"))
    refused(await save("Mine", "0"), 409, "changed_meanwhile")
    ok(await save("Theirs", first["revision"]))
    refused(await save("Mine", first["revision"]), 409, "changed_meanwhile")


async def test_the_console_keeps_a_colleagues_case_and_the_tool_choices_of_another_tab(site, browser):
    await site.save()
    ok(await site.admin.put("/api/agents/shop/cases/one", json={"message": "First"}))
    page = await signed_in(browser, site, "editor", "/tools")
    editors = [
        ("/tools", "Tools of stellwerk", "/api/me/tool-choices/stellwerk", {"ask_always": True}),
        ("/agents/shop/checks", "Edit", "/api/agents/shop/cases/one", {"message": "Theirs"}),
    ]
    for place, opener, path, change in editors:
        await page.evaluate("place => { location.hash = place }", place)
        await page.get_by_role("button", name=opener).click()
        assert (await page.request.put(site.url + path, data=change)).ok
        await dialog(page).get_by_role("button", name="Save").click()
        await shows(page, "Someone else has saved")
        await page.keyboard.press("Escape")


async def test_the_console_keeps_a_colleagues_tool_base_and_skill(site, browser):
    async def change_tool(text):
        api = ok(await site.admin.get("/api/http-apis/orders"))
        api["tools"]["refund"]["description"] = text
        return await site.admin.put("/api/http-apis/orders", json={"url": api["url"], "tools": api["tools"]})

    editors = [
        ("/http-apis", "Edit the tool refund", change_tool),
        ("/knowledge/one", "Settings", lambda text: site.admin.put("/api/knowledge/one", json={"description": text})),
        ("/skills", "Open one", lambda text: site.admin.put("/api/skills/one", content=skill_md(text))),
    ]
    async with ShopApi() as shop:
        await shop.register(site)
        page = await signed_in(browser, site, "editor", "/profiles")
        for place, opener, change in editors:
            ok(await change("First."))
            await page.evaluate("place => { location.hash = place }", place)
            await page.get_by_role("button", name=opener).click()
            await button(page, "Save").click()
            await expect(dialog(page)).to_be_hidden()
            await page.get_by_role("button", name=opener).click()
            ok(await change("Theirs."))
            await button(page, "Save").click()
            await shows(page, "Someone else has saved")
            await page.keyboard.press("Escape")


async def test_the_console_refuses_a_stale_personal_server_but_not_a_second_try_at_its_sign_in(site, model, browser):
    page = await signed_in(browser, site, "editor", "/tools")
    await button(page, "New server").click()
    await field(page, "Name").fill("own")
    await field(page, "URL").fill(f"{site.url}/mcp")
    await page.route("**/own/sign-in", lambda route: route.abort())
    await dialog(page).get_by_text("OAuth", exact=True).click()
    await button(page, "Save and connect").click()
    await expect(dialog(page).get_by_role("alert")).to_be_visible()
    await dialog(page).get_by_text("None", exact=True).click()
    await button(page, "Save and connect").click()
    await shows(dialog(page), "Tools of own")
    await page.keyboard.press("Escape")

    await button(page, "Edit own").click()
    other_tab = await page.request.put(f"{site.url}/api/me/mcp-servers/own", data={"url": model.url})
    assert other_tab.ok
    await button(page, "Save and connect").click()
    await shows(page, "Someone else has saved")
