"""A reply with a card and two choices, which a model that follows `tests.actions.obey` gives on request."""

from tests.actions import calling

WITH_OPTIONS = {"options": {"picture_hosts": ["shop.example"]}}
CARD = {"title": "Boot", "text": "Warm", "image": "https://shop.example/boot.png", "link": "https://shop.example/boot"}
SHOW = calling("show_options", text="Which size?", choices=["Small", "Large"], cards=[CARD])
AS_TEXT = "Which size?\n\n**Boot**\nWarm\n<https://shop.example/boot>\n\n1. Small\n2. Large"
