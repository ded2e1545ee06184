"""The chat's words and the notices, in the visitor's language."""

import re

import pytest
from playwright.async_api import expect

from channels.web.wording import WORDS
from engine.messages.notices import CATALOGUE
from tests.browser import PHONE, assert_accessible
from tests.site import ok, refused
from tests.visitors import bubbles, chat, launcher, share, widget


@pytest.mark.parametrize("catalogue", [WORDS, CATALOGUE], ids=["words", "notices"])
def test_each_text_exists_in_each_language_with_the_same_places_for_values(catalogue):
    for name, texts in catalogue.items():
        assert texts.keys() == WORDS["title"].keys() >= {"fr", "nl", "es", "it", "pt", "pl", "tr", "ja", "zh", "ar"}
        assert all(texts.values())
        assert len({frozenset(re.findall(r"\{.*?\}", text)) for text in texts.values()}) == 1, name


async def wording(site, browser="", **query):
    answer = await site.client().get("/widget/site/look", params=query, headers={"Accept-Language": browser})
    return ok(answer)["wording"]


async def test_the_site_chooses_then_the_channel_then_the_page_then_the_browser(site):
    await site.publish()
    await widget(site)
    assert (await wording(site, "fi,pt-BR;q=0.9,en;q=0.8"))["language"] == "pt"
    assert (await wording(site, "fi,*"))["language"] == "en"
    assert (await wording(site, "fr", page_language="zh-Hans"))["language"] == "zh"
    await widget(site, language="nl")
    assert (await wording(site, "fr", page_language="zh", language=""))["language"] == "nl"
    assert (await wording(site, "fr", language="JA"))["words"] == {name: texts["ja"] for name, texts in WORDS.items()}


async def test_a_team_rewords_the_chat_and_adds_a_language(site):
    await site.publish(notices={"failed": {"fi": "Soita meille."}})
    await widget(site, words={"send": {"he": "שליחה", "en": "Go", "fr": "Hop"}})
    hebrew, finnish, french = [await wording(site, each) for each in ("he-IL", "fi", "fr")]
    assert (hebrew["direction"], hebrew["words"]["send"], hebrew["words"]["copy"]) == ("rtl", "שליחה", "Copy")
    assert (finnish["language"], finnish["words"]["send"]) == ("fi", "Go")
    assert (french["words"]["send"], french["words"]["copy"]) == ("Hop", "Copier")
    wrong = {"kind": "share", "agent": "shop", "words": {"sned": {"en": "Go"}}}
    assert "no word 'sned'" in refused(await site.admin.put("/api/channels/link", json=wrong), 422, "invalid_request")


async def test_the_widget_follows_its_page_and_a_french_notice_reaches_it(site, model, browser, website):
    model.script = lambda exchange: exchange.fail(401)
    page = await browser.page(website.origin)
    await expect(launcher(page)).to_have_accessible_name("Open chat")
    await page.evaluate("document.documentElement.lang = 'fr-CA'; Stellwerk.open()")
    await expect(launcher(page)).to_have_accessible_name("Fermer le chat")
    await chat(page).get_by_placeholder("Écrivez un message…").fill("Bonjour")
    await chat(page).get_by_role("button", name="Envoyer").click()
    await expect(chat(page).get_by_role("main")).to_contain_text(CATALOGUE["failed"]["fr"])


async def test_an_arabic_visitor_reads_from_right_to_left(site, browser):
    await site.publish()
    page = await browser.page((await share(site, greeting=""))["url"], locale="ar-EG", viewport=PHONE)
    await expect(empty := page.get_by_placeholder(WORDS["placeholder"]["ar"])).to_have_css("direction", "rtl")
    await empty.fill("أين طلبي؟")
    await page.get_by_role("button", name=WORDS["send"]["ar"]).click()
    await expect(bubbles(page)).to_have_count(2)
    own, send = await bubbles(page).first.bounding_box(), await page.get_by_label(WORDS["send"]["ar"]).bounding_box()
    assert max(own["x"], send["x"]) < PHONE["width"] / 4
    await assert_accessible(page)
