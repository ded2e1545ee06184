"""The chat component, on the sharing page."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from engine.messages.notices import CATALOGUE
from engine.models import retries
from tests.browser import PHONE, assert_accessible
from tests.site import ok
from tests.visitors import PIXEL, box, bubbles, finished, say, share

RICH = """## Delivery
It costs **4 €** &amp; takes `a < b` days. See [the terms](https://shop.example/terms?a=1&amp;b=2).

- [x] paid
- sent

| Country | Days | A long heading that makes the table wide | And_another_one_that_cannot_break_anywhere |
|---|--:|---|---|
| Austria | 3<br>4 | a | b |

```js
const line = "a long line that is wider than any phone, and so has to scroll inside its own block";
```"""


@pytest.fixture
def open_chat(site, browser):
    async def opened(draft=None, channel=None, **options):
        await site.publish(**draft or {})
        link, page = await share(site, **{"greeting": "", **(channel or {})}), await browser.page(**options)
        async with page.expect_response("**/messages"):
            await page.goto(link["url"])
        await expect(box(page)).to_be_visible()
        return page

    return opened


def marks(page):
    return page.locator(".chat-mark")


async def test_saving_changes_nothing_on_the_page_and_publishing_does(site, model, open_chat):
    model.script = lambda exchange: exchange.reply("New" if "Be new." in exchange.system else "Old")
    page = await open_chat()
    await site.save(persona="Be new.")
    await say(page, "one")
    await expect(bubbles(page)).to_have_text(["one", "Old"])
    await site.publish(persona="Be new.")
    await say(page, "two")
    await expect(bubbles(page)).to_have_text(["one", "Old", "two", "New"])


async def test_the_word_about_a_wait_stays_above_its_reply_and_a_cut_off_shows(model, open_chat, monkeypatch):
    monkeypatch.setattr(retries, "LONG_SILENCE", 0.01)
    page, told = await open_chat(), CATALOGUE["delayed"]["en"]
    model.hold()
    await say(page, "one")
    await expect(page.locator(".chat-messages")).to_contain_text(told)
    exchange = await model.next()
    await exchange.say("The refund is 1")
    await exchange.end("length")
    in_order = re.compile(f"one.*{told}.*The refund is 1.*{CATALOGUE['cut_off']['en']}", re.DOTALL)
    await expect(page.locator(".chat-messages")).to_contain_text(in_order)
    await page.reload()
    await expect(page.locator(".chat-messages")).to_contain_text(in_order)


async def test_a_burst_is_marked_as_queued_and_gets_one_more_reply(model, open_chat):
    page = await open_chat()
    model.hold()
    for text in ("one", "two", "three"):
        await say(page, text)
    first = await model.next()
    await first.say("About one")
    await expect(marks(page)).to_have_text(["Queued", "Queued"])
    await expect(bubbles(page)).to_have_text(["one", "About one", "two", "three"])
    await first.end()
    second = await model.next()
    assert second.new_input == ["two", "three"]
    await second.reply("About both")
    for _ in range(2):
        await expect(bubbles(page)).to_have_text(["one", "About one", "two", "three", "About both"])
        await expect(marks(page)).to_have_count(0)
        await page.reload()


async def test_a_burst_is_added_to_the_running_answer_whose_text_is_taken_back(model, open_chat):
    page = await open_chat({"message_mode": "APPEND"})
    model.hold()
    await say(page, "order 123")
    first = await model.next()
    await first.say("About 123")
    await say(page, "sorry, 124")
    await expect(marks(page)).to_have_text(["Added to the running answer"])
    await first.end()
    await (await model.next()).reply("About 124")
    await expect(bubbles(page)).to_have_text(["order 123", "sorry, 124", "About 124"])
    await expect(marks(page)).to_have_count(0)


async def test_a_reply_goes_on_after_a_reload_and_can_be_stopped(model, open_chat):
    page = await open_chat()
    model.hold()
    await say(page, "hello")
    step = await model.next()
    await step.say("First half")
    await expect(bubbles(page)).to_have_text(["hello", "First half"])
    await page.reload()
    await expect(bubbles(page)).to_have_text(["hello", "First half"])
    await step.say(", second half")
    await expect(bubbles(page)).to_have_text(["hello", "First half, second half"])
    await page.get_by_role("button", name="Stop the answer").click()
    await expect(marks(page)).to_have_text(["Stopped"])
    await expect(bubbles(page)).to_have_text(["hello", "First half, second half"])
    await expect(page.get_by_role("button", name="Stop the answer")).to_have_count(0)


async def test_markup_that_is_still_being_written_does_not_show(model, open_chat):
    page = await open_chat()
    model.hold()
    await say(page, "hello")
    step = await model.next()
    shown = ""
    for piece, added in [
        ("It is **very", "It is very"),
        (" late*", " late"),
        ("* for `x", " for x"),
        ("` [now](htt", " now"),
    ]:
        await step.say(piece)
        await expect(bubbles(page).last).to_have_text(shown := shown + added)


async def test_the_chat_rides_out_a_restart_and_sends_what_was_typed_meanwhile(site, model, open_chat):
    page = await open_chat()
    script = model.script
    model.hold()
    await say(page, "one")
    await (await model.next()).say("Cut off")
    await expect(bubbles(page)).to_have_text(["one", "Cut off"])
    await site.stop()
    await say(page, "two")
    await expect(page.get_by_role("status")).to_contain_text("No connection")
    model.script = script
    await site.start()
    await expect(bubbles(page)).to_have_text(["one", "You said: one", "two", "You said: two"])
    await expect(page.get_by_role("status")).to_be_empty()


@pytest.mark.chromium_only("repeat a request")
async def test_a_message_whose_answer_was_lost_is_not_sent_twice(site, open_chat):
    page = await open_chat()

    async def lose_the_answer(route):
        await route.fetch()
        await route.abort()

    await page.route("**/messages", lose_the_answer, times=1)
    await say(page, "once")
    await expect(finished(page)).to_have_text(["once", "You said: once"])
    [session] = await site.sessions()
    assert len(await site.messages(session["id"])) == 2


async def test_a_message_over_the_cap_stays_in_the_box_with_the_reason(model, open_chat):
    page = await open_chat()
    model.hold()
    await say(page, "one")
    step = await model.next()
    await say(page, long := "😀" * 8193)
    await expect(page.get_by_role("alert")).to_contain_text("has 8,193 characters. While an answer is being written")
    await expect(box(page)).to_have_value(long)
    await step.reply("Done")
    await expect(finished(page)).to_have_text(["one", "Done"])
    await box(page).press("Enter")
    assert (await model.next()).new_input == [long]


async def test_refused_messages_come_back_in_their_order(open_chat):
    page = await open_chat(channel={"messages_per_minute": 1})
    held = asyncio.Future()
    await page.route("**/messages", lambda route: held.set_result(route), times=1)
    for text in ("one", "two", "three"):
        await say(page, text)
    await box(page).fill("four")
    await (await held).continue_()
    await expect(box(page)).to_have_value("two\nthree\nfour")
    await expect(page.get_by_role("alert")).to_contain_text("wait a minute")


@pytest.mark.chromium_only("compose text")
async def test_enter_sends_nothing_during_a_composition_or_just_after_it(open_chat):
    page = await open_chat()
    keyboard = await page.context.new_cdp_session(page)
    await expect(box(page)).to_be_focused()
    await keyboard.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
    await keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    await keyboard.send("Input.insertText", {"text": "日本"})
    await box(page).evaluate("""async (box) => {  // The order of Safari's events.
        const enter = new KeyboardEvent("keydown", { key: "Enter", bubbles: true, cancelable: true });
        box.dispatchEvent(new CompositionEvent("compositionend"));
        box.dispatchEvent(enter);
        await new Promise((done) => setTimeout(done, 60));
    }""")
    await page.keyboard.press("Shift+Enter")
    await page.keyboard.type("語")
    await expect(box(page)).to_have_value("日本\n語")
    await page.keyboard.press("Enter")
    await expect(bubbles(page)).to_have_text(["日本\n語", "You said: 日本語"])


async def test_text_stays_text_and_a_reply_loads_nothing(site, model, open_chat):
    markup = "<img src=x onerror=alert(1)><b>bold</b>"
    reply = f"{markup} [click](javascript:alert(1)) [here](&#106;avascript:alert(1)) ![map]({site.url}/pixel.png)"
    model.script = lambda exchange: exchange.reply(f"{reply}\n\n<script>alert(1)</script>")
    page = await open_chat(channel={"title": f'"></title>{markup}', "suggestions": [markup]})
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    await page.get_by_role("button", name=markup).click()
    await expect(bubbles(page)).to_have_text([markup, f"{markup} click here Image: map<script>alert(1)</script>"])
    await page.set_input_files("input[type=file]", {"name": "<b>.txt", "mimeType": "text/plain", "buffer": b"x"})
    await expect(page.locator(".chat-file")).to_contain_text("<b>.txt")
    await expect(page.get_by_role("heading")).to_have_text(f'"></title>{markup}')
    await expect(page.locator("#app :is(img, b, script)")).to_have_count(0)
    await expect(page.get_by_role("link")).to_have_text(["Image: map"])
    assert all("/visitor/" in url for url in requested)


@pytest.mark.chromium_only("catch this download")
async def test_files_reach_the_model_and_outlast_a_reload(site, model, open_chat):
    await site.profile(inputs=["image", "file"])
    page = await open_chat()
    files = [("map.png", "image/png", PIXEL), ("Größe.txt", "text/plain", b"size 44"), ("no.txt", "text/plain", b"x")]
    await page.set_input_files("input[type=file]", [{"name": n, "mimeType": t, "buffer": b} for n, t, b in files])
    await page.get_by_role("button", name="Remove no.txt").click()
    await page.get_by_role("button", name="Send").click()
    await expect(bubbles(page)).to_contain_text(["size 44"])
    assert "image_url" in str(model.exchanges[0].messages)
    await page.reload()
    await expect(page.get_by_role("img", name="map.png")).to_have_js_property("naturalWidth", 1)
    async with page.expect_download() as saving:
        await page.locator(".chat-file").click()
    assert (await (await saving.value).path()).read_bytes() == b"size 44"


async def test_the_keyboard_alone_asks_rates_and_starts_afresh_in_every_tab(site, open_chat):
    page = await open_chat()
    await expect(box(page)).to_be_focused()
    await page.keyboard.type("hello\n")
    bad = page.get_by_role("button", name="Bad answer")
    await expect(page.locator("[aria-live]")).to_have_text("You said: hello")
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(bad).to_have_attribute("aria-pressed", "true")
    other = await page.context.new_page()
    await other.goto(page.url)
    await expect(other.get_by_role("button", name="Bad answer")).to_have_attribute("aria-pressed", "true")

    await page.bring_to_front()
    for key in ("Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter", "Tab", "Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(bubbles(page)).to_have_count(0)
    await other.bring_to_front()
    await expect(bubbles(other)).to_have_count(0)
    await page.bring_to_front()
    await page.keyboard.type("again\n")
    await expect(bubbles(page)).to_have_text(["again", "You said: again"])
    assert len(await site.sessions()) == 2


async def test_staff_messages_arrive_and_earlier_ones_can_be_loaded(site, open_chat):
    page = await open_chat()
    await say(page, "hello")
    await expect(finished(page)).to_have_count(2)
    [session] = await site.sessions()
    for number in range(50):
        ok(await site.admin.post(f"/api/sessions/{session['id']}/messages", json={"text": f"Line {number}"}))
    await expect(page.get_by_text("You are writing with our team")).to_be_visible()
    await expect(bubbles(page).last).to_have_text("Line 49")
    await expect(bubbles(page).last).to_be_in_viewport()
    await page.reload()
    await page.get_by_role("button", name="Show earlier messages").click()
    await expect(bubbles(page)).to_have_count(52)
    await expect(bubbles(page).get_by_text("Line 0")).to_be_in_viewport()
    await page.get_by_role("button", name="Go to the latest message").click()
    await expect(bubbles(page).last).to_be_in_viewport()


async def test_what_the_agent_writes_as_it_hands_off_stays_and_so_does_a_draft(model, open_chat):
    page = await open_chat({"handoff": {}})
    model.hold()
    await say(page, "A person, please")
    step = await model.next()
    await step.say("Keep your receipt ready.")
    await step.reply_with_call("hand_off", {"note": "Refund"})
    await box(page).fill("I have it")
    for _ in range(2):
        told = ["A person, please", "Keep your receipt ready.", CATALOGUE["handed_over"]["en"]]
        await expect(bubbles(page)).to_have_text(told)
        await expect(box(page)).to_have_value("I have it")
        await page.reload()


async def test_a_locked_link_asks_once_in_the_visitors_language(site, browser):
    await site.publish(privacy_url="https://shop.example/privacy")
    channel = await share(site, password="sesame", greeting={"en": "Hello", "de": "Servus"})
    page = await browser.page(channel["url"], locale="de-AT")
    await expect(page.get_by_label("Passwort")).to_be_focused()
    await page.keyboard.type("wrong\n")
    await expect(page.get_by_role("alert")).to_have_text("Das Passwort stimmt nicht.")
    await assert_accessible(page)
    await page.get_by_label("Passwort").fill("sesame")
    await page.keyboard.press("Enter")
    await expect(bubbles(page)).to_have_text(["Servus"])
    await page.reload()
    await expect(page.get_by_role("link", name="Datenschutz")).to_have_attribute("href", "https://shop.example/privacy")
    ok(await site.admin.delete("/api/channels/link"))
    await page.reload()
    await expect(page.get_by_role("main")).to_contain_text("nicht verfügbar")
    await assert_accessible(page)


async def test_a_full_page_fits_a_phone_and_is_accessible_in_light_and_dark(model, open_chat):
    model.script = lambda exchange: exchange.reply(RICH)
    page = await open_chat(channel={"suggestions": ["Delivery?"], "color": "#fc0"}, viewport=PHONE)
    await assert_accessible(page)
    await say(page, "https://shop.example/" + "x" * 200)
    await expect(page.get_by_role("button", name="Good answer")).to_be_visible()
    await expect(bubbles(page).get_by_text("It costs")).to_have_text("It costs 4 € & takes a < b days. See the terms.")
    await expect(page.get_by_role("link")).to_have_attribute("href", "https://shop.example/terms?a=1&b=2")
    await expect(page.locator("[aria-live]")).to_contain_text("Delivery It costs 4 € & takes a < b days.")
    await expect(page.get_by_role("listitem")).to_have_text(["☑ paid", "sent"])
    assert await page.locator(".chat-scroll").evaluate("box => box.scrollWidth") <= PHONE["width"]
    for scheme in ("light", "dark"):
        await page.emulate_media(color_scheme=scheme)
        await assert_accessible(page)
