"""The rehearsal profile: no language model. It slowly repeats what it was given."""

import asyncio
import json
import re
from itertools import takewhile

from engine.history import Call, Entry
from engine.ids import new_id
from engine.models.answers import Answer, Prompt
from engine.text import opening

SECONDS_PER_WORD = 0.06
SEARCH = "search_knowledge"
"""The one tool that it calls, so that a knowledge base can be tried too."""


async def ask(prompt: Prompt, answer: Answer) -> Entry:
    entries, found = prompt.entries, None
    if entries[-1].role == "tool":
        entries, found = entries[:-2], entries[-1].text
    new = list(takewhile(lambda entry: entry.role == "user", reversed(entries)))[::-1]
    query = " ".join(entry.text for entry in new).strip()[:1000]
    if query and found is None and any(tool["name"] == SEARCH for tool in prompt.tools):
        return Entry("assistant", calls=(Call(new_id("call"), SEARCH, json.dumps({"query": query})),))
    lines = [
        "**Rehearsal: no language model is connected.** I only repeat what I was given.",
        f"My persona begins: “{opening(prompt.system, 160)}”",
        "You wrote:" if len(new) == 1 else f"You wrote {len(new)} messages, which I got together:",
        "\n".join(f"{number}. {opening(entry.text, 300)}" for number, entry in enumerate(new, 1)),
    ]
    if best := re.match(r"(\[\d+\]) .*\n((?s:.*?))(\n\n---\n\n|$)", found or ""):
        lines += ["The best passage in my knowledge base says:", f"> {opening(best[2], 300)} {best[1]}"]
    for word in re.findall(r"\s*\S+", "\n\n".join(lines)):
        answer.write(word)
        await asyncio.sleep(SECONDS_PER_WORD)
    return Entry("assistant", answer.text)
