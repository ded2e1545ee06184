"""Words that tell what a cell is for. Each pattern is matched against a whole cell, in any case."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(word.replace("_", " ") for word in words.split()), re.IGNORECASE)


QUESTION = _any_of(r"(q|questions?|fragen?|pregunta|pergunta|domanda|vraag|pytanie|вопрос|问题|問題|質問):?")
ANSWER = _any_of(r"(a|answers?|antwort(en)?|réponse|respuesta|resposta|risposta|antwoord|odpowiedź|ответ|答案|回答):?")
LINK = _any_of(r"(url|link|source|quelle):?")
TOTAL = _any_of(r"((sub|grand_|sous-)?totals?|sum|(zwischen|gesamt)?summe|gesamt|insgesamt|totale|totaal|合计|合計):?")
YES = _any_of(r"yes y true ja wahr oui vrai s[iíì] sim tak да 是 x [✓✔✅☑☒]\ufe0f?")
NO = _any_of(r"no n false nein falsch non faux não nee nie нет 否 [✗✘❌☐]\ufe0f?")

INSTEAD_OF_A_VALUE = _any_of(
    r"""[-–—?/.]+ n\.?/?a\.? k\._?a\. none null nan tb[acd] unknown free included unlimited varies poa
    (call|ask|contact|please)(_.{1,20})?
    (made|built)_to_order (price_)?(up)?on_request sold_out out_of_stock not_available
    discontinued closed coming_soon
    (preis_)?auf_anfrage kostenlos gratis inklusive ausverkauft geschlossen sur_demande gratuit épuisé fermé agotado
    \#[a-z/0]+[!?]?"""
)

UNIT = _any_of(
    r"""[(\[].{1,20}[)\]] (in|per|pro|je)_.{1,15} [$€£¥₹₽₺%°] °[cf] [mck]?m[²³23]? [mk]?g t [mc]?l lbs? oz in(ch(es)?)?
    ft mi [km]?wh? v m?ah? nm bar psi [kmgt]b s sec min h hrs? hours days weeks months years tage pcs\.? pieces units
    st(k|ück)\.? km/h mph eur usd gbp chf jpy cny cad aud sek nok dkk pln czk inr euros? [$€£]_?/_?\w+"""
)
UNITS_ROW = _any_of(r"[-–—] units?:? einheit(en)?:?")
"""What else may stand in a row of units."""

MONEY = re.compile(r"pri[cjx]|preis|prezzo|preço|cena|cost|kosten|fee|gebühr|amount|betrag|msrp|uvp", re.IGNORECASE)
"""This one is searched for in a column's label."""

DATE = re.compile(r"\b(date|datum|fecha|valid|gültig|expir\w+|since|until)\b", re.IGNORECASE)
"""So is this one."""

KEY = _any_of("name sku item article product model store shop branch service country city artikel produkt filiale")
"""What a table's first column is often called."""

FIELD = _any_of(
    """name title id no nr number code sku ean item article product model brand type kind category group description
    details note notes comment comments remarks status value field key setting property attribute feature term
    definition meaning topic subject price cost fee amount currency quantity qty stock availability size colour color
    weight material unit date day time hours opens closes duration company store shop branch location address street
    city town country region postcode zip phone telephone fax email website url link contact manager owner role
    department team service plan language question answer problem solution error cause
    artikel artikelnummer produkt modell marke typ kategorie bezeichnung beschreibung bemerkung hinweis wert begriff
    thema preis gebühr menge bestand größe farbe gewicht einheit datum tag öffnungszeiten firma filiale standort
    adresse straße stadt ort land plz telefon ansprechpartner abteilung leistung
    nom produit référence catégorie prix taille couleur ville pays téléphone nombre producto descripción categoría
    precio ciudad país dirección teléfono nome prodotto descrizione prezzo città indirizzo produto preço cidade naam
    omschrijving prijs plaats nazwa opis cena miasto
    название товар описание цена город адрес телефон 名称 产品 商品 价格 価格"""
)
"""What the columns of many tables are called, and the keys of many lists."""
