"""Keeps `<think>` text out of an answer, wherever the chunks happen to split its tags."""

import re

from engine.models.answers import Answer

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile("</?think>")


class ThinkFilter:
    def __init__(self, answer: Answer, thinking: bool = False) -> None:
        self._answer = answer
        self._thinking = thinking
        self._seen_tag = False
        self._held = ""

    def feed(self, text: str) -> None:
        text, self._held = self._held + text, ""
        if "<" in text:
            position = 0
            for tag in _TAG.finditer(text):
                self._pass(text[position : tag.start()])
                if tag[0] == _CLOSE and not self._seen_tag:
                    self._answer.discard()  # The chat template had opened the tag.
                self._thinking, self._seen_tag, position = tag[0] == _OPEN, True, tag.end()
            text = text[position:]
            start = text.rfind("<")
            if start >= 0 and (_OPEN.startswith(text[start:]) or _CLOSE.startswith(text[start:])):
                text, self._held = text[:start], text[start:]
        self._pass(text)

    def close(self) -> None:
        self._pass(self._held)

    def _pass(self, text: str) -> None:
        if not self._thinking:
            self._answer.write(text)
