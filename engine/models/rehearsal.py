"""The rehearsal profile: no language model. It slowly repeats what it was given."""

import asyncio
import re
from itertools import takewhile

from engine.history import Entry
from engine.models.answers import Answer, Prompt

SECONDS_PER_WORD = 0.06


async def ask(prompt: Prompt, answer: Answer) -> Entry:
    new = list(takewhile(lambda entry: entry.role == "user", reversed(prompt.entries)))[::-1]
    lines = [
        "**Rehearsal: no language model is connected.** I only repeat what I was given.",
        f"My persona begins: “{_opening(prompt.system, 160)}”",
        "You wrote:" if len(new) == 1 else f"You wrote {len(new)} messages, which I got together:",
        "\n".join(f"{number}. {_opening(entry.text, 300)}" for number, entry in enumerate(new, 1)),
    ]
    for word in re.findall(r"\s*\S+", "\n\n".join(lines)):
        answer.write(word)
        await asyncio.sleep(SECONDS_PER_WORD)
    return Entry("assistant", answer.text)


def _opening(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[:length] + "…"
