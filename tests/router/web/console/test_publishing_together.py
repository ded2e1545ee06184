"""Publishing, versions and checks in the console, while a colleague works on the same agent."""

from playwright.async_api import expect

from tests.engine.agents.test_reviews import SHOP, equipped, orders, publish, read, skill
from tests.router.web.console.pages import button, dialog, field, link, shows, signed_in
from tests.router.web.console.test_every_page import inspect
from tests.site import ok


async def test_what_a_colleague_changes_is_read_before_it_goes_live_and_can_be_brought_back(site, browser):
    things = await equipped(site)
    await site.save(**things, persona="A canary.")
    ok(await publish(site, canary_percent=10))
    ok(await site.admin.post(f"{SHOP}/canary/withdraw", json={}))
    page = await signed_in(browser, site, "editor", "/agents/shop")
    await field(page, "Persona").fill("Mine.")
    await site.profile(timeout_seconds=60)  # That is no clash with what is being typed.
    await button(page, "Publish").click()
    await expect(dialog(page).locator("dt")).to_have_text(["Persona", "Profile › main › Timeout seconds"])

    await skill(site, "Refund up to 5000 euros.")
    await site.profile(model="newer", input_price=1, output_price=1)
    await orders(site, path="/all-refunds")
    await button(page, "Publish now").dblclick(delay=200)
    await shows(dialog(page), "Nothing was done")
    changed = [
        "Persona",
        "Profile › main › Model",
        "HTTP API › orders › Tools › refund › Path",
        "Private skill › returns › Instructions",
    ]
    await expect(dialog(page).locator("dt")).to_have_text(changed)
    assert ok(await site.admin.get(SHOP))["live_version"] == 1
    await button(page, "Publish now").dblclick()
    await shows(page, "Version 3 is live")
    await expect(dialog(page)).to_be_hidden()

    await link(page, "Versions").click()
    await shows(page, "Canary, withdrawn")
    await button(page, "Changes in version 3").click()
    await shows(dialog(page), "Compared with version 1")
    await expect(dialog(page).locator("dt")).to_have_text(changed)
    await expect(dialog(page).locator("ins").last).to_have_text("5000")
    await button(dialog(page), "Close").click()

    await button(page, "Copy to the draft: version 1").click()
    await shows(dialog(page), "stay as they are now")
    await inspect(page, "copy-to-draft")
    await button(page, "Copy now").click()
    await shows(page, "2 unpublished changes")
    assert (await read(site, "skills"))["skills"][0]["instructions"] == "Refund up to 50 euros."

    await button(page, "Roll back to version 1").click()
    await expect(dialog(page).locator("dt")).to_have_text(changed)
    ok(await publish(site, canary_percent=25))
    await button(page, "Roll back now").click()
    await shows(dialog(page), "Nothing was done")
    await shows(dialog(page), "This ends the canary of version 4, which 25% of the sessions get.")
    await button(page, "Roll back now").click()
    await shows(page, "Canary, replaced")
    assert [each["live"] for each in (await read(site, "versions"))["versions"]] == [True, *[False] * 4]


async def test_checks_count_only_what_has_run_and_was_expected(site, browser):
    await site.save()
    ok(await site.admin.put(f"{SHOP}/cases/empty", json={"message": "hi"}))
    ok(await site.admin.put(f"{SHOP}/cases/hello", json={"message": "hi", "expect": {"contains": "hi"}}))
    page = await signed_in(browser, site, "editor", "/agents/shop/checks")
    await shows(page, "2 checks not yet run on this draft.")
    await expect(page.get_by_text("passed")).to_have_count(0)
    await button(page, "Run the checks").click()
    tally = "1 check passed on this draft. 1 case without expectations only had to finish the reply."
    await shows(page, tally)
    await expect(page.get_by_text("Passed", exact=True)).to_have_count(1)
    await link(page, "Replay").click()
    await shows(page, "Expects nothing")
    await expect(page.get_by_text("Passed", exact=True)).to_have_count(1)
    await button(page, "Publish").click()
    await shows(dialog(page), tally)
