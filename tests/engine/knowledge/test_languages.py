"""Stemming in each language, and knowing which languages a base is in."""

import pytest
import Stemmer

from engine.documents.languages import FUNCTION_WORDS, NAMES
from tests.knowledge import texts, upload
from tests.site import ok

# A sentence, and another form of one of its words.
SENTENCES = {
    "ar": ("الشحن مجاني للطلبات فوق 200 درهم.", "شحن"),
    "ca": ("Les bicicletes s'envien amb un transportista i arriben en tres dies feiners.", "transportistes"),
    "cs": ("Zboží můžete vrátit do třiceti dnů ve všech našich prodejnách.", "prodejna"),
    "da": ("Vi sender cyklerne inden for tre dage, og du får besked om pakkerne.", "pakke"),
    "de": ("Für alle Rahmen gilt eine Garantie von zehn Jahren.", "Jahr"),
    "el": ("Οι παραγγελίες αποστέλλονται μέσα σε τρεις ημέρες.", "ΗΜΕΡΑ"),
    "en": ("You can return unused goods, and we refund the price.", "refunded"),
    "eo": ("Ni sendas la biciklojn al ĉiuj landoj de la mondo.", "biciklo"),
    "es": ("Los pedidos se envían en tres días y puedes devolverlos sin coste.", "pedido"),
    "et": ("Kõik tellimused saadetakse välja kolme tööpäeva jooksul ja see on tasuta.", "tellimuse"),
    "eu": ("Eskaerak hiru egunetan bidaltzen dira eta doakoak dira.", "egun"),
    "fa": ("کتابها را در سه روز برای شما ارسال می‌کنیم.", "کتاب"),
    "fi": ("Toimitus on ilmainen kaikissa myymälöissä ja verkkokaupassa, myös kesällä.", "kesä"),
    "fr": ("Le café est fermé pendant les fêtes de Noël.", "fermée"),
    "ga": ("Tá na rothair ar fáil sa siopa agus ar an mbóthar gach lá.", "bóthar"),
    "hi": ("सभी किताबें तीन दिन में भेजी जाती हैं।", "किताबों"),
    "hu": ("A kerékpárokat három napon belül szállítjuk, és ez nem kerül pénzbe.", "kerékpár"),
    "hy": ("Պատվերները առաքվում են երեք օրվա ընթացքում։", "պատվերների"),
    "id": ("Pengiriman gratis untuk semua pesanan yang dibayar dengan kartu.", "bayar"),
    "it": ("Le spedizioni sono gratuite per gli ordini di almeno cinquanta euro.", "spedizione"),
    "lt": ("Užsakymus pristatome per tris dienas ir tai yra nemokama.", "užsakymas"),
    "ne": ("हामी किताबहरू तीन दिनभित्र पठाउँछौं र यो निःशुल्क छ।", "किताब"),
    "nl": ("Wij bezorgen de fietsen binnen drie dagen bij u thuis.", "bezorg"),
    "no": ("Vi sender varene innen tre dager, og du får beskjed når hjelmene er på vei.", "hjelm"),
    "pl": ("Dostawa rowerów jest bezpłatna i trwa do trzech dni.", "rowery"),
    "pt": ("As encomendas são enviadas em três dias e não têm custos.", "encomenda"),
    "ro": ("Livrăm comenzile în trei zile și transportul este gratuit pentru căștile noi.", "comenzilor"),
    "ru": ("Мы доставляем велосипеды по всей стране за три дня.", "велосипедов"),
    "sr": ("Достава је бесплатна за све поруџбине и траје три дана.", "поруџбина"),
    "st": ("Re romela dibuka ka matsatsi a mararo, mme ha ho na tefo ya ho di romela.", "letsatsi"),
    "sv": ("Cyklarna levereras inom tre dagar och frakten är gratis för medlemmarna.", "medlemmar"),
    "ta": ("புத்தகங்கள் மூன்று நாட்களில் அனுப்பப்படும்.", "புத்தகம்"),
    "tr": ("Siparişleriniz üç gün içinde kargoya verilir.", "sipariş"),
    "yi": ("מיר שיקן די ביכער מיט דער פּאָסט און דאָס איז אומזיסט.", "שיקט"),
}


def test_each_language_of_the_stemmer_is_known_and_tried():
    assert {NAMES[code].lower() for code in FUNCTION_WORDS} == {*Stemmer.algorithms()} - {"porter", "dutch_porter"}
    assert SENTENCES.keys() == FUNCTION_WORDS.keys()


async def languages(site, base="help"):
    return ok(await site.admin.get(f"/api/knowledge/{base}"))["languages"]


@pytest.mark.both_stores
async def test_another_form_of_a_word_finds_it_in_each_language(site):
    for code, (sentence, _) in SENTENCES.items():
        ok(await upload(site, "a.txt", sentence, base=code))
    ok(await upload(site, "all.md", "".join(f"## {n}\n{text}\n" for n, (text, _) in enumerate(SENTENCES.values()))))
    missed = [
        (code, base)
        for code, (sentence, word) in SENTENCES.items()
        for base in (code, "help")
        if sentence not in await texts(site, word, base=base)
    ]
    assert missed == []
    assert {code: found for code in SENTENCES if (found := await languages(site, code)) != [code]} == {}

    assert await texts(site, "rowerow", base="pl") and await texts(site, "شَحْن ٢٠٠", base="ar")
    assert await texts(site, "Hur är det och för vad?", base="sv") == []


async def test_a_base_is_in_the_languages_of_the_documents_that_it_has_now(site):
    ok(await upload(site, "codes.csv", "SKU,Price\nA-1,5\n"))
    assert await languages(site) == []
    ok(await upload(site, "a.txt", "Ми доставляємо велосипеди по всій країні за три дні."))
    ok(await upload(site, "b.txt", "订单满五十元免运费，退货请在三十天内申请。"))
    assert await languages(site) == ["uk", "zh"]
    ok(await upload(site, "a.txt", SENTENCES["de"][0]))
    ok(await site.admin.delete("/api/knowledge/help/documents/b.txt"))
    assert await languages(site) == ["de"]

    rows = "".join(f"Rower górski {number},{number},dostępny od ręki\n" for number in range(50))
    ok(await upload(site, "ceny.csv", f"Produkt,Cena,Dostępność\n{rows}Kask dziecięcy,90,brak\n", base="prices"))
    assert "Kask" in (await texts(site, "kaski", base="prices"))[0]
    assert await languages(site, "prices") == ["pl"]


async def test_the_model_is_told_the_languages_in_the_same_words_in_each_turn(site, model):
    ok(await upload(site, "a.txt", SENTENCES["pl"][0]))
    ok(await upload(site, "a.txt", SENTENCES["de"][0], base="terms"))
    ok(await upload(site, "a.txt", SENTENCES["fr"][0], base="internal"))
    agent = await site.agent(knowledge=["help", "terms"])
    await agent.ask("Is there a warranty?")
    ok(await upload(site, "b.txt", SENTENCES["pl"][0] + " Rowery są dostępne od ręki."))
    await agent.ask("And for tyres?")
    [told] = {line for each in model.exchanges for line in each.system.splitlines() if "documents are in" in line}
    assert "are in German, Polish." in told
