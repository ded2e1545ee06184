import datetime

import docx
import openpyxl
import pytest
from sqlalchemy import update

from engine.documents.cutting import PASSAGE_BYTES
from engine.documents.document import decode
from engine.documents.jobs import LARGEST_FILE
from engine.errors import Unavailable
from engine.knowledge import leases, versions
from engine.knowledge.bulk import Bulk
from engine.store.tables import knowledge as tables
from tests.knowledge import archive, documents, passages, pdf, saved, search, texts, upload
from tests.site import ok, refused, until

FAQ = 'Question,Answer\nWhat does shipping cost?,"4,90 € within Österreich"\nCan I pay by card?,"Yes; any card"\n'
SEMICOLONS = 'Question;Answer\nWhat does shipping cost?;4,90 € within Österreich\nCan I pay by card?;"Yes; any card"\n'
SECOND_EDITION = "".join(f"Paragraph {number} is about the second edition. " * 20 + "\n\n" for number in range(100))


async def test_each_format_is_read_with_its_headings(site):
    word = docx.Document()
    word.add_heading("Terms", 0)
    word.add_heading("Returns", 1)
    word.add_paragraph("Within 30 days, order_id needed.")
    for cell, text in zip(word.add_table(1, 2).rows[0].cells, ["Fee", "5 €"], strict=True):
        cell.text = text
    page = """<html><head><title>Help</title></head><body><nav><a href="/">Home</a> <a href="/cart">Cart</a></nav>
        <main><h2>Repairs</h2><p>We mend flat tyres while you wait, on every working day of the week.</p>
        <details><summary>Do you lend bikes?</summary><p>Yes, for the length of the repair.</p></details></main>
        <footer>Imprint</footer></body></html>"""
    files = {
        "a.PDF": (pdf("Grüße from page one", "Two"), [("Page 1", "Grüße from page one"), ("Page 2", "Two")]),
        "a.docx": (saved(word), [("Returns", "Within 30 days, order_id needed.\n\n| Fee | 5 € |\n| --- | --- |")]),
        "a.md": (
            "---\ntitle: Shop\n---\n# Pay\n## By *card*\nVisa.\n```\n# no heading\n```\n",
            [("Pay > By card", "Visa.\n```\n# no heading\n```")],
        ),
        "b.md": (
            "Grüße\n\n## [1.0] &amp; `more` ##\nNeu.\n\n> Two\n> lines\n> ---\nEnde.\n\n[1.0]: /a",
            [("", "Grüße"), ("[1.0] & more", "Neu."), ("Two lines", "Ende.\n\n[1.0]: /a")],
        ),
        "a.txt": ("# Plain\r\n\r\ntext".encode("utf-16"), [("", "# Plain\n\ntext")]),
        "a.html": (
            page,
            [
                ("Repairs", "We mend flat tyres while you wait, on every working day of the week."),
                ("Repairs > Do you lend bikes?", "Yes, for the length of the repair."),
            ],
        ),
        "unmarked.html": (
            f"""<html><body><div class="cookie-bar">We use cookies</div><div><a href="/">Shop</a></div><div><h1>FAQ</h1>
            <ul>{'<li><a href="#a">Contents</a></li>' * 3}</ul>
            <div><div><h2><button aria-expanded="false">Is it free?</button></h2></div>
            <div hidden><p>{"It is free of charge. " * 20}</p></div></div></div><footer>Imprint</footer>""",
            [("Is it free?", ("It is free of charge. " * 20).strip())],
        ),
        "b.html": ("<p>Just a fragment.</p>", [("", "Just a fragment.")]),
    }
    for name, (content, expected) in files.items():
        ok(await upload(site, name, content))
        assert await passages(site, name) == expected, name


async def test_a_table_reads_the_same_however_it_was_saved(site):
    book = openpyxl.Workbook()
    rows = [["Our FAQ"], [], ["Question", "Answer"], ["What does shipping cost?", "4,90 € within Österreich"], []]
    for row in [*rows, ["Can I pay by card?", "Yes; any card"]]:
        book.active.append([None, *row])
    book.create_sheet("Margins").append(["secret", "numbers"])
    book["Margins"].sheet_state = "hidden"
    forms = {
        "clean.csv": FAQ,
        "EXCEL.CSV": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
        "marked.csv": FAQ.encode("utf-8-sig"),
        "titled.csv": "Our FAQ, as of May;\n;\n" + SEMICOLONS.replace("\n", "\n;\n\n"),
        "hinted.csv": "sep=;\n" + SEMICOLONS,
        "headless.csv": FAQ.partition("\n")[2],
        "unicode.tsv": SEMICOLONS.replace("n;", "n\t").replace("?;", "?\t").encode("utf-16"),
        "book.xlsx": saved(book),
    }
    for name, content in forms.items():
        ok(await upload(site, name, content))
        assert [text for _, text in await passages(site, name)] == [
            "What does shipping cost?\n4,90 € within Österreich",
            "Can I pay by card?\nYes; any card",
        ], name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Öffnungszeiten, Montag bis Freitag 👩 ✅", "utf-8"),
        ("a", "ascii"),
        ("Our name is Tuë Sälé-Buçlüré", "utf-8"),
        ("Artikel;Preis\nHelm;49,00 €\nLampe;19,00 €\n", "cp1252"),
        ("Artikel;Größe;Preis\nHelm;M;5\nMütze;L;7\n", "cp850"),
        ("Ile kosztuje wysyłka? Wysyłka jest bezpłatna od 200 zł.", "cp1250"),
        ("Η αποστολή είναι δωρεάν από 50 ευρώ.", "cp1253"),
        ("המשלוח חינם מעל 200 שקלים.", "cp1255"),
        ("Доставка бесплатна при заказе от ста рублей.", "cp1251"),
        ("営業時間は午前九時から午後六時までです。", "cp932"),
        ("订单满五十元免运费，退货请在三十天内申请。", "gb18030"),
    ],
)
def test_short_texts_are_decoded_as_they_were_saved(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("name", ["prices.csv", "prices.txt", "prices.md"])
async def test_the_note_names_an_encoding_that_could_only_be_guessed(site, name):
    prices = "SKU,Name,Price\n" + "".join(f"{n},Helmet,£{n}.99\n" for n in range(100))
    assert "was guessed" in ok(await upload(site, name, prices.encode("cp1252")))["note"]
    assert not ok(await upload(site, name, prices.encode()))["note"]


async def test_a_row_names_its_columns_and_shows_values_as_excel_does(site):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Group", "Number", "Price", "Tax", "Since", "Link"])
    sheet.append(["Bells", 42, 9.9, 0.19, datetime.date(2026, 3, 1), "https://shop.example/bell"])
    sheet.append([None, 43, 12, 0.07])
    sheet.merge_cells("A2:A3")
    for cell, style in {"B2": "00000", "C2": '#,##0.00\\ "€"', "D2": "0%"}.items():
        sheet[cell].number_format = style
    ok(await upload(site, "prices.xlsx", saved(book)))
    [bell] = await search(site, "00042")
    assert bell["text"] == "Group: Bells\nNumber: 00042\nPrice: 9.90 €\nTax: 19%\nSince: 2026-03-01"
    assert bell["link"] == "https://shop.example/bell"
    assert await texts(site, "43") == ["Group: Bells\nNumber: 43\nPrice: 12\nTax: 0.07"]


async def test_a_refused_file_names_its_cause_and_leaves_the_earlier_version(site):
    word = docx.Document()
    word.add_paragraph("earlier")
    for name, content in {
        "a.pdf": pdf("earlier"),
        "a.docx": saved(word),
        "a.csv": "earlier",
        "a.txt": "earlier",
    }.items():
        ok(await upload(site, name, content))
    before = ok(await site.admin.get("/api/knowledge/help/documents"))
    locked = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<01> <01>]"
    for name, content, status, cause in [
        ("a.pdf", pdf(None, None), 422, "scanned"),
        ("a.pdf", pdf("text", trailer=locked), 422, "encrypted"),
        ("a.pdf", b"%PDF-1.4 and no more", 422, "broken"),
        ("a.docx", saved(word)[:900], 422, "broken"),
        ("a.docx", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), 422, "encrypted"),
        ("a.docx", archive({"../../up.xml": (b"x", 1)}), 422, "leaves its folder"),
        ("a.docx", archive({"word/document.xml": (bytes(2**20), 301)}), 413, "unpacks to over 300 MB"),
        ("a.csv", "Item,Price\nBell,9,90\nLock,20\nPump,30\n", 422, "Line 2 has 3 cells"),
        ("a.csv", 'Item,Price\nBell,9\nLock,"20\nPump,30\n', 422, "Line 3 opens a quote"),
        ("a.txt", bytes(range(256)) * 4, 422, "not text"),
        ("a.txt", " \n", 422, "no text"),
        ("a.txt", b"", 422, "empty"),
        ("a.txt", bytes(LARGEST_FILE + 1), 413, "over"),
        ("a.doc", "old", 422, ".docx"),
    ]:
        assert cause in ok(await upload(site, name, content), status)["error"]["message"], (name, cause)
    assert ok(await site.admin.get("/api/knowledge/help/documents")) == before
    refused(await upload(site, "a.pdf", pdf(None), base="new"), 422, "document_unreadable")
    refused(await site.admin.get("/api/knowledge/new"), 404, "not_found")
    assert "2" in ok(await upload(site, "a.pdf", pdf("text", None)))["note"]


async def test_a_reader_that_takes_too_long_is_ended_and_the_next_file_is_read(site):
    readers = site.app.engine.knowledge.readers
    readers.seconds = 0.001
    assert "seconds" in refused(await upload(site, "a.txt", "slow"), 413, "document_too_large")
    readers.seconds = 300
    ok(await upload(site, "a.txt", "quick"))


async def test_long_text_is_cut_into_passages_that_lose_nothing(site):
    for text in ("A short sentence. " * 400, "没有空格的句子" * 500, "x" * 5000):
        ok(await upload(site, "a.txt", text))
        parts = [part for _, part in await passages(site, "a.txt")]
        assert "".join(parts).replace(" ", "") == text.replace(" ", "")
        assert all(PASSAGE_BYTES / 8 < len(part.encode()) <= PASSAGE_BYTES * 4 / 3 for part in parts)


async def imports(site):
    return ok(await site.admin.get("/api/knowledge/help/documents"))["imports"]


def after_each_batch(monkeypatch, look):
    """An import waits for `look` whenever it has written some passages."""
    write = Bulk.write

    async def write_and_look(bulk, transaction, *arguments):
        result = await write(bulk, transaction, *arguments)
        if transaction is versions.add:
            await look()
        return result

    monkeypatch.setattr(Bulk, "write", write_and_look)


@pytest.mark.both_stores
async def test_replacing_shows_progress_and_searches_see_one_whole_version(site, monkeypatch):
    async def look():
        progress.extend(each["progress"] for each in await imports(site))
        found.append(await texts(site, "edition"))

    progress, found = [], []
    ok(await upload(site, "a.txt", "The first edition."))
    after_each_batch(monkeypatch, look)
    count = ok(await upload(site, "a.txt", SECOND_EDITION))["passages"]
    assert found == [["The first edition."]] * 4
    assert 0 < progress[0] < progress[1] < progress[2] < progress[3] < 1
    assert await texts(site, "first") == []
    assert ok(await site.admin.get("/api/knowledge/help"))["passages"] == count
    ok(await site.admin.delete("/api/knowledge/help/documents/a.txt"))
    assert (await texts(site, "edition"), await documents(site)) == ([], [])


@pytest.mark.both_stores
async def test_an_import_that_died_half_way_ends_with_its_lease_and_leaves_the_earlier_version(site, monkeypatch):
    async def die():
        raise Unavailable("died", "Nothing more is written.")

    async def swept():
        return not await site.app.engine.store.read(versions.any_not_live)

    ok(await upload(site, "a.txt", "The first edition."))
    jobs = site.app.engine.knowledge.jobs
    await jobs.close()
    after_each_batch(monkeypatch, die)
    monkeypatch.setattr(versions, "abandon", lambda *_: None)
    monkeypatch.setattr(leases, "LEASE_SECONDS", -1)
    refused(await upload(site, "a.txt", SECOND_EDITION), 503, "died")
    assert not await swept() and await imports(site) == []
    assert await texts(site, "second edition") == ["The first edition."]
    site.app.engine.store.alone = False  # As on a replica, which cannot take every import for dead.
    await jobs.start()
    await until(swept)
    assert await texts(site, "second edition") == ["The first edition."]


@pytest.mark.both_stores
async def test_an_import_that_has_to_wait_renews_its_lease(site, monkeypatch):
    async def outlast_the_lease():
        await site.app.engine.store.write(lambda conn: conn.execute(update(tables.documents).values(lease_until=0)))
        await until(lambda: imports(site))

    await site.app.engine.knowledge.jobs.close()
    after_each_batch(monkeypatch, outlast_the_lease)
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.02)
    assert ok(await upload(site, "a.txt", "The first edition."))["passages"] == 1


async def test_formulas_that_were_never_worked_out_are_named(site):
    book = openpyxl.Workbook()
    for row in (["Item", "Net", "Gross"], ["Jug", 10, 11.9]):
        book.active.append(row)
    assert ok(await upload(site, "prices.xlsx", saved(book)))["note"] is None
    book.active["C2"] = "=B2*1.19"
    book.active.append(["Cup", 5, "=B3*1.19"])
    assert "Formulas" in ok(await upload(site, "prices.xlsx", saved(book)))["note"]


async def test_a_form_is_not_taken_for_the_file_in_it(site):
    form = await site.admin.put("/api/knowledge/help/documents/a.txt", files={"file": ("a.txt", b"Open daily.")})
    assert "not a form" in refused(form, 422, "invalid_request")
