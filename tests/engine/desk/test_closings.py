"""Telling a closing "thanks" from a message that needs an answer."""

import pytest

from engine.desk.closings import closes

CLOSINGS = """Thanks!|thx :)|Thank you so much, have a nice day|Perfect, that worked. Thanks Kim|That's all, thanks
ok thanks for the quick reply|Cheers, much appreciated 👍🏽|Vielen lieben Dank für die schnelle Hilfe!|Dankeschoen
Super, danke dir. Schönen Tag noch|Alles klar, das war's|Merci beaucoup, bonne journée|D'accord, merci pour votre aide
Muchas gracias, muy amable|Grazie mille per l'aiuto|Dankjewel, fijne dag|Muito obrigada pela ajuda
Спасибо большое, всё работает|谢谢|ありがとうございました"""

OTHERS = """Thanks, help|ok help|Thanks. Is it ok|is that all ok|Thanks for nothing|No thanks|not great|thanks :(
Thanks, it is not working|ok but when|Danke, Hilfe|Super, schon wieder|Danke für nichts|Ist das alles ok|Kim|and
Merci, mais ça ne marche pas|Gracias, no funciona|Grazie, non funziona|Bedankt, het werkt niet|Obrigado, não funcionou
Спасибо, не работает|...|Thanks 4711|Thanks 😡|that's all"""


def each(texts):
    return texts.replace("\n", "|").split("|")


def test_only_whole_known_phrases_close():
    assert [text for text in each(CLOSINGS) if not closes([text], "It is refunded.", "Kim")] == []
    assert [text for text in each(OTHERS) if closes([text], "It is refunded.", "Kim")] == []


@pytest.mark.parametrize(
    ("answer", "text", "is_closing"),
    [
        ("Shall I cancel it?", "Ok, thanks", False),
        ("Shall I cancel it?", "No", False),
        ("Shall I cancel https://shop.example/7?", "Thanks", False),
        ("Anything else?", "That's all, thank you", True),
        ("Sonst noch etwas?", "Nein danke, das wär's", True),
        ("See https://shop.example/track?id=7", "Thanks", True),
    ],
)
def test_after_a_question_it_takes_a_no(answer, text, is_closing):
    assert closes([text], answer, None) == is_closing
