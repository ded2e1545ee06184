"""Keeps `<think>` text out of an answer, wherever the chunks happen to split its tags."""

import re

from engine.models.answers import Answer

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile("</?think>")
_OPEN_MODELS = re.compile(
    r"think|reason|qw[eq]|deepseek|\br1\b|glm|kimi|minimax|nemotron|olmo|exaone|hunyuan|ernie|seed|step|mimo|gguf",
    re.IGNORECASE,
)
_OPEN_SERVERS = re.compile(rb'"(prompt_token_ids|matched_stop)"')
"""Fields of vLLM and of SGLang, which serve a model under any name and by default leave its thinking in the text."""
_SERVED_MODEL = re.compile(rb'"model": ?"([^"]*)"')


def may_open_with_thinking(model: str, first_bytes: bytes) -> bool:
    """Whether the profile or the stream points to a kind of model whose chat template can write the opening tag."""
    if _OPEN_SERVERS.search(first_bytes):
        return True
    served = _SERVED_MODEL.search(first_bytes)
    return bool(_OPEN_MODELS.search(f"{model} {served[1].decode(errors='replace') if served else ''}"))


class ThinkFilter:
    def __init__(self, answer: Answer, thinking: bool = False) -> None:
        self._answer = answer
        self._thinking = self.wary = thinking
        """If `wary`, the text before the first tag is taken for thinking."""
        self._held = ""
        self._untagged: list[str] = []
        self._first_tag: str | None = None

    @property
    def opener_was_missing(self) -> bool:
        """Whether the thinking had no opening tag, because the chat template had written that."""
        return self._first_tag == _CLOSE

    def beware(self) -> None:
        self._thinking = self.wary = True

    def feed(self, text: str) -> None:
        text, self._held = self._held + text, ""
        if "<" in text:
            position = 0
            for tag in _TAG.finditer(text):
                self._pass(text[position : tag.start()])
                if tag[0] == _CLOSE and not self._first_tag:
                    self._answer.discard()
                self._thinking, self._first_tag, position = tag[0] == _OPEN, self._first_tag or tag[0], tag.end()
            text = text[position:]
            start = text.rfind("<")
            if start >= 0 and (_OPEN.startswith(text[start:]) or _CLOSE.startswith(text[start:])):
                text, self._held = text[:start], text[start:]
        self._pass(text)

    def close(self, *, cut_off: bool) -> None:
        """What was taken for thinking is the answer after all, if it came to its end without a tag."""
        self._pass(self._held)
        if not (self._first_tag or cut_off):
            self._answer.write("".join(self._untagged))

    def _pass(self, text: str) -> None:
        if not self._thinking:
            self._answer.write(text)
        elif not self._first_tag:
            self._untagged.append(text)
