"""Choices and cards that the agent shows by itself."""

from tests.actions import calling
from tests.site import ok, refused


async def test_choices_and_cards_cost_one_request_and_a_press_is_the_persons_message(site, model, till):
    agent = await site.agent(options={"picture_hosts": ["*.shop.example"]})
    pictures = (
        "https://img.shop.example/a.png",
        "https://evilshop.example/a.png",
        "https://x.example\\@a.shop.example/",
    )
    cards = [{"title": "Bike", "image": each, "link": "javascript:alert(1)"} for each in pictures]
    shown = calling("show_options", text="Which size?", choices=["M", "L", " m "], cards=cards)
    reply = ok(await agent.post(shown))["reply"]
    assert len(model.exchanges) == 1
    assert (reply["text"], len(reply["choices"])) == ("Which size?", 2)
    assert reply["cards"] == [{"title": "Bike", "image": pictures[0]}, {"title": "Bike"}, {"title": "Bike"}]
    replayed = (await (await agent.events(after=0)).next("reply")).data
    assert (replayed["choices"], replayed["cards"]) == (reply["choices"], reply["cards"])

    press = {"choice": reply["choices"][1]["id"]}
    answered = ok(await agent.http.post("/v1/sessions/s/messages", json=press))
    assert answered["reply"]["text"] == "You said: L"
    refused(await agent.http.post("/v1/sessions/s/messages", json=press), 409, "choice_closed")
