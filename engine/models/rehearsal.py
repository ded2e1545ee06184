"""The rehearsal profile: no language model. It slowly repeats what it was given."""

import asyncio
import re
from itertools import takewhile

from engine.base.text import opening
from engine.messages import Entry
from engine.models.answers import Answer, Prompt
from engine.models.protocols.request import BRIEFINGS

SECONDS_PER_WORD = 0.06


async def ask(version: int | None, prompt: Prompt, answer: Answer) -> Entry:
    latest_first = (entry for entry in reversed(prompt.entries) if entry.role != "briefing")
    new = list(takewhile(lambda entry: entry.role == "user", latest_first))[::-1]
    lines = [
        "**Rehearsal: no language model is connected.** I only repeat what I was given.",
        _introduction(version, prompt),
        "You wrote:" if len(new) == 1 else f"You wrote {len(new)} messages, which I got together:",
        "\n".join(f"{number}. {opening(entry.text, 300)}" for number, entry in enumerate(new, 1)),
    ]
    if not new:  # What a prompt says is not for the contact.
        lines[2:] = ["You have written nothing new. The server has prompted me to speak."]
    if prompt.excerpt:
        lines += ["The best passage in my knowledge base says:", f"> {prompt.excerpt}"]
    for word in re.findall(r"\s*\S+", "\n\n".join(lines)):
        answer.write(word)
        await asyncio.sleep(SECONDS_PER_WORD)
    return Entry("assistant", answer.text)


def _introduction(version: int | None, prompt: Prompt) -> str:
    """The persona is not for contacts to read. Only the team talks to a snapshot without a version."""
    if version:
        return f"You are talking to version {version}."
    return f"My persona begins: “{opening(prompt.system.partition(BRIEFINGS)[0], 160)}”"
