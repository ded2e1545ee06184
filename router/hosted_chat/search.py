"""Where the tools' definitions would crowd the context, the model gets two tools that stand for them all."""

import math
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from engine.base.text import shorten, tokens
from engine.tools import Result, Tool, Toolbox
from engine.tools.toolbox import MOST_TOOLS

CALL_TOOL = "call_tool"
SHARE = 0.25
"""The share of a request's tokens that the tools' definitions may take."""
MOST_TOKENS = 30_000
MOST_FOUND = 5


_QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
_CALL = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "arguments": {"type": "object", "additionalProperties": True}},
    "required": ["name"],
}


def crowds(toolbox: Toolbox, input_tokens: int) -> bool:
    return len(toolbox.tools) > MOST_TOOLS or toolbox.tokens > min(input_tokens * SHARE, MOST_TOKENS)


def stand_ins(toolbox: Toolbox, input_tokens: int, call: Callable[[dict[str, Any]], Awaitable[Result]]) -> list[Tool]:
    async def search(arguments: dict[str, Any]) -> Result:
        found = _best(toolbox, arguments["query"], min(input_tokens // 5, 8000))
        return Result("\n".join(found) or "No tool fits. Try other words, or a tool's name.")

    names = shorten(", ".join(toolbox.tools), min(input_tokens // 16, 2000))
    about = f"Find tools by name or by a few English keywords, and get their parameters. The tools: {names}"
    return [
        Tool("search_tools", about, _QUERY, search, safe=True),
        Tool(CALL_TOOL, "Call a tool that search_tools has found.", _CALL, call, dispatches_by="name"),
    ]


def _best(toolbox: Toolbox, query: str, room: int) -> list[str]:
    """Rare words count for more than common ones, and a word of the name for three of the description."""
    wanted, named = _words(query), set(re.findall(r"[\w-]+", query))
    matches = [
        (wanted & _words(f"{name} {tool.source}"), wanted & _words(tool.description))
        for name, tool in toolbox.tools.items()
    ]
    seen = Counter(word for in_name, in_text in matches for word in in_name | in_text)
    weight = {word: math.log(1 + len(matches) / count) for word, count in seen.items()}
    scores = [
        3 * sum(weight[word] for word in in_name) + sum(weight[word] for word in in_text)
        for in_name, in_text in matches
    ]
    scored = zip(toolbox.definitions, scores, strict=True)
    ranked = sorted(scored, key=lambda pair: (pair[0]["name"] in named, pair[1]), reverse=True)
    found: list[str] = []
    for definition, score in ranked[:MOST_FOUND]:
        line = msgspec.json.encode(definition).decode()
        room -= tokens(line)
        if not score or (found and room < 0):
            break
        found.append(line)
    return found


def _words(text: str) -> set[str]:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", apart)}
