"""Connecting an API and giving an agent skills, by the words on the screen."""

from playwright.async_api import expect

from tests.router.web.console.pages import button, dialog, field, publish, say, shows, signed_in, unfold
from tests.router.web.console.test_every_page import inspect
from tests.site import ROOT, ok
from tests.skill_files import skill_md, zipped
from tests.standins.app_server import AppServer, tool
from tests.standins.model import calling
from tests.standins.shop_api import ShopApi, call


async def choose(page, label, file):
    async with page.expect_file_chooser() as chooser:
        await button(page, label).click()
    await (await chooser.value).set_files(file)


async def save(page):
    await button(dialog(page), "Save").click()
    await expect(dialog(page)).to_be_hidden()


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


async def test_an_order_api_is_connected_tested_pinned_and_published(site, model, browser):
    agent, model.script = await site.agent(), calling
    page = await signed_in(browser, site, at="/http-apis")
    async with ShopApi() as shop:
        await button(page, "New API").click()
        await field(page, "Name").fill("orders")
        await choose(page, "Pick from an OpenAPI file", ROOT / "tests/standins/shop_openapi.yaml")
        await field(page, "listOrders").check()
        await expect(field(page, "URL")).to_have_value("https://eu.shop.example/api")
        await field(page, "URL").fill(shop.url)
        await field(page, "Credential").fill("key-of-the-shop")
        await inspect(page, "tools-new-api")
        await save(page)

        await button(page, "New tool of orders").click()
        await field(page, "Name").fill("refund")
        await field(page, "Method").select_option("POST")
        await field(page, "Path").fill("/orders/{order}/refunds")
        await button(page, "Add an argument").click()
        await field(page, "Argument").fill("cents")
        await field(page, "Type").last.select_option("Whole number")
        await inspect(page, "tools-new-tool")
        await save(page)
        await inspect(page, "tools-list")

        await button(page, "Test refund").click()
        await field(page, "order").fill("7")
        await field(page, "cents").fill("250")
        await button(page, "Send").click()
        await shows(page, "HTTP 200")
        await inspect(page, "tools-test")
        assert (shop.seen[0].body, shop.seen[0].headers["X-Api-Key"]) == ('{"cents":250}', "key-of-the-shop")

        await page.goto(f"{site.url}/#/agents/shop")
        await unfold(card(page, "HTTP tools"), "orders")
        await field(page, "listOrders").check()
        await shows(page, "listOrders No rule")
        await unfold(card(page, "Pinned arguments"), "listOrders")
        await field(page, "customer").select_option("The verified user")
        await field(page, "ids").select_option("A constant")
        await field(page, "Value of ids").press_sequentially("[1, 2]")
        await field(page, "Verified user").fill("17")
        await say(page, call("listOrders"))
        await shows(page, "GET /customers/17/orders")
        await inspect(page, "tools-pins")
        await publish(page)
        assert await agent.ask(call("listOrders", customer=666), user="42") == "GET /customers/42/orders?ids=1,2"


async def test_the_pin_editor_shows_nested_fields_and_what_is_left_to_decide(site, model, browser):
    fields = {"customer": {"type": "string"}, "labels": {"type": "object"}}
    arguments = {"customer": {}, "filter": {"place": "field", "accepts": {"type": "object", "properties": fields}}}
    async with ShopApi() as shop:
        await shop.register(site, tools={"find": {"method": "POST", "path": "/find", "arguments": arguments}})
        agent, model.script = await site.agent(http_tools={"orders": ["find"]}), calling
        page = await signed_in(browser, site, at="/agents/shop")
        await unfold(card(page, "Pinned arguments"), "find")
        await field(page, "customer").select_option("The verified user")
        await expect(field(page, "filter.customer")).to_contain_text("Pinned, like the argument of the same name")
        await shows(page, "Choose what fills it before you publish")
        await inspect(page, "tools-nested-pins")
        await field(page, "filter.labels").select_option("model")
        await publish(page)
        await agent.ask(call("find", filter={"customer": "43", "labels": {"a": 1}}), user="42")
        assert shop.seen[0].body == '{"filter":{"labels":{"a":1},"customer":"42"}}'


async def test_a_new_argument_of_a_pinned_tool_is_named_and_admitted_by_publishing(site, model, browser):
    async with AppServer() as crm:
        crm.tools, model.script = [tool("find", customer="string")], calling
        ok(await site.admin.put("/api/mcp-servers/crm", json={"url": crm.url}))
        agent = await site.agent(tools={"crm": ["find"]}, pins={"crm": {"find": {"customer": {"verified": "user"}}}})
        crm.tools = [tool("find", customer="string", status="string")]
        page = await signed_in(browser, site, at="/agents/shop")
        await button(page, "Publish").click()
        await expect(dialog(page).locator("dt, ins")).to_have_text(
            ["Pinned tool › crm › find › New argument", "status"]
        )
        await inspect(page, "publish-new-arguments")
        assert (await agent.ask(call("find", status="open"), user="42")).startswith("Not run.")
        await button(page, "Publish now").click()
        await expect(dialog(page)).to_be_hidden()
        await agent.ask(call("find", status="open"), user="42")
        assert crm.runs == [("find", {"customer": "42", "status": "open"})]
        await button(page, "Publish").click()
        await shows(dialog(page), "There is nothing to publish")


async def test_skills_are_uploaded_written_and_published(site, model, browser):
    agent, model.script = await site.agent(), calling
    page = await signed_in(browser, site, at="/skills")
    await button(page, "New skill").click()
    content = zipped({"returns/SKILL.md": skill_md(), "returns/form.md": "A", "returns/logo.png": b"\x89PNG"})
    await choose(
        page, "Upload a SKILL.md or zip", {"name": "returns.zip", "mimeType": "application/zip", "buffer": content}
    )
    await expect(field(page, "Name")).to_have_value("returns")
    await save(page)
    await shows(page, "cannot read logo.png")
    await inspect(page, "skills-list")

    await page.goto(f"{site.url}/#/agents/shop")
    await field(page, "returns").check()
    await button(page, "New private skill").click()
    await field(dialog(page), "Name").fill("tone")
    await field(dialog(page), "Description").fill('Tone: say "Moin" #1')
    await field(dialog(page), "Instructions").fill("Be brief.")
    await inspect(page, "skills-new")
    await save(page)
    await field(page, "tone").scroll_into_view_if_needed()
    await inspect(page, "skills-section")
    await publish(page)
    assert ok(await site.admin.get("/api/agents/shop"))["draft"]["skills"] == ["returns", "tone"]
    assert await agent.ask(call("load_skill", name="tone")) == "Be brief."
    assert '- tone: Tone: say "Moin" #1' in model.exchanges[0].system
