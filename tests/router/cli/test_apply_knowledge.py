import asyncio

import pytest

from router.cli.admin import Admin
from router.cli.output import Failed
from router.cli.plan import Plan
from tests.knowledge import documents, pdf, search
from tests.site import ADMIN_TOKEN, ok

SHOP = """\
knowledge:
  help:
    description: Shipping, returns and repairs
    files:
      - faq.csv
      - manuals/
      - {path: terms.md, link: "https://shop.example/terms"}
    sources:
      help-centre: {url: "https://shop.example/help/", max_pages: 500}
agents:
  shop: {profile: rehearsal, persona: You help., knowledge: [help]}
"""


def apply(site, file):
    with Admin(site.url, ADMIN_TOKEN) as admin:
        return list(Plan(admin, file).carry_out())


async def test_files_and_sources_are_applied_and_a_wrong_entry_changes_nothing(site, model, tmp_path):
    example, file = SHOP.replace("https://shop.example/help/", model.url), tmp_path / "shop.yaml"
    (tmp_path / "manuals/old").mkdir(parents=True)
    for name in ("faq.csv", "terms.md", "manuals/old/Größen #1.TXT", "manuals/~$open.docx", "manuals/photo.png"):
        (tmp_path / name).write_text(f"About {name[:3]}")
    (tmp_path / "broken.pdf").write_text("No PDF.")
    for wrong, cause in {
        ("faq.csv", "broken.pdf"): "knowledge.help: .*broken.pdf: .*PDF.*Nothing was changed",
        ("https://shop.example/terms", "terms"): "terms.md: link",
        (model.url, "http://shop.example/help/"): "http://shop.example/help/: .*plain HTTP",
        ("faq.csv", "fag.csv"): "fag.csv names no file in /",
        ("faq.csv", "manuals/photo.png"): "names no file that ends in one of .pdf",
        ("max_pages", "pages"): "pages: unknown field",
        ("description", "about"): "about: unknown field",
    }.items():
        file.write_text(example.replace(*wrong))
        with pytest.raises(Failed, match=cause):
            await asyncio.to_thread(apply, site, file)
        assert ok(await site.admin.get("/api/knowledge"))["bases"] == []

    file.write_text(example)
    await asyncio.to_thread(apply, site, file)
    assert sorted(await documents(site)) == ["Größen #1.TXT", "faq.csv", "terms.md"]
    assert (await search(site, "ter"))[0]["link"] == "https://shop.example/terms"
    assert ok(await site.admin.get("/api/knowledge/help/sources"))["sources"][0]["settings"]["max_pages"] == 500
    assert ok(await site.admin.get("/api/agents/shop"))["problems"] == []


async def test_a_base_is_saved_as_it_was_checked_and_no_variable_reaches_its_description(site, tmp_path, monkeypatch):
    ok(await site.admin.put("/api/profiles/vectors", json={"base_url": site.model.base_url, "model": "m"}))
    monkeypatch.setenv("EMBEDDER", "vectors")
    file = tmp_path / "shop.yaml"
    file.write_text("knowledge:\n  help:\n    description: Prices in $CURRENCY\n    embedding_profile: ${EMBEDDER}\n")
    await asyncio.to_thread(apply, site, file)
    base = ok(await site.admin.get("/api/knowledge/help"))
    assert (base["description"], base["embedding_profile"]) == ("Prices in $CURRENCY", "vectors")


async def test_a_scan_passes_the_check_only_with_a_vision_profile_and_is_paid_for_once(site, model, tmp_path):
    model.script = lambda exchange: exchange.reply("Open on Sundays.")
    await site.profile("eyes", inputs=["image"])
    (tmp_path / "scan.pdf").write_bytes(pdf(None))
    (file := tmp_path / "shop.yaml").write_text("knowledge: {help: {files: scan.pdf}}")
    with pytest.raises(Failed, match=r"is scanned.*Nothing was changed"):
        await asyncio.to_thread(apply, site, file)
    file.write_text("knowledge: {help: {files: scan.pdf, vision_profile: eyes}}")
    await asyncio.to_thread(apply, site, file)
    assert list(await documents(site)) == ["scan.pdf"]
    assert len(model.exchanges) == 1
