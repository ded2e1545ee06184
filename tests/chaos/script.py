"""What the stand-in model does. It keeps no memory of a session, so a reply shows what its request held."""

import asyncio
import json
import re

from tests.actions import obey
from tests.chaos.checker import WORD
from tests.standins.model import text_of


class Script:
    def __init__(self, random):
        self._random = random
        self.failing = False
        """Every request is refused or broken off."""

    async def __call__(self, exchange):
        said = " ".join(text_of(message) for message in _unanswered(exchange.messages) if message["role"] == "user")
        words = WORD.findall(said)
        if self.failing:
            return await self._fail(exchange)
        if "refund" in exchange.tools:
            return await obey(exchange)
        if order := _to_pay(said, exchange.messages):
            return await exchange.reply_with_call("pay", {"order": order})
        await exchange.say("Got " + " ".join(words))
        await asyncio.sleep(self._random.uniform(0.05, 1))
        return await exchange.reply(" thanks")

    async def _fail(self, exchange):
        if status := self._random.choice([429, 500, 503, None]):
            return await exchange.fail(status, headers=self._random.choice([None, {"Retry-After": "1"}]))
        await exchange.say("Got half")
        return await exchange.drop()


def _unanswered(messages):
    replies = [n for n, message in enumerate(messages) if message["role"] == "assistant" and message.get("content")]
    return messages[replies[-1] + 1 :] if replies else messages


def _to_pay(said, messages):
    """Told that an outcome is unknown, it does the worst and asks again."""
    calls = [call for message in messages for call in message.get("tool_calls", ())]
    asked = [json.loads(call["function"]["arguments"])["order"] for call in calls]
    if messages[-1]["role"] == "tool" and "unknown:" in text_of(messages[-1]) and asked.count(asked[-1]) == 1:
        return asked[-1]
    return next((int(order) for order in re.findall(r"pay (\d+)", said) if int(order) not in asked), None)
