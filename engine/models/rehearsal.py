"""The rehearsal profile: no language model. It slowly repeats what it was given."""

import asyncio
import re
from itertools import takewhile

from engine.history import Entry
from engine.models.answers import Answer, Prompt
from engine.snapshots import Snapshot
from engine.text import opening

SECONDS_PER_WORD = 0.06

_BEST_PASSAGE = re.compile(r'<passages>\nAccording to [^\n]* (\[\d+\]):\n"(.*?)"\n\(', re.DOTALL)


async def ask(snapshot: Snapshot, prompt: Prompt, answer: Answer) -> Entry:
    new = list(takewhile(lambda entry: entry.role == "user", reversed(prompt.entries)))[::-1]
    lines = [
        "**Rehearsal: no language model is connected.** I only repeat what I was given.",
        _introduction(snapshot, prompt),
        "You wrote:" if len(new) == 1 else f"You wrote {len(new)} messages, which I got together:",
        "\n".join(f"{number}. {opening(entry.text, 300)}" for number, entry in enumerate(new, 1)),
    ]
    if best := _BEST_PASSAGE.search(prompt.system):
        lines += ["The best passage in my knowledge base says:", f"> {opening(best[2], 300)} {best[1]}"]
    for word in re.findall(r"\s*\S+", "\n\n".join(lines)):
        answer.write(word)
        await asyncio.sleep(SECONDS_PER_WORD)
    return Entry("assistant", answer.text)


def _introduction(snapshot: Snapshot, prompt: Prompt) -> str:
    """The persona is not for contacts to read. Only the team talks to a snapshot without a version."""
    if snapshot.version:
        return f"You are talking to version {snapshot.version}."
    return f"My persona begins: “{opening(prompt.system, 160)}”"
