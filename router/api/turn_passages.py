"""The texts of the passages in a log of turns, which the history keeps only as references."""

from msgspec.structs import replace

from engine.knowledge import references
from engine.sessions import TurnLog
from engine.store import Store


async def filled_in(store: Store, log: TurnLog) -> TurnLog:
    found = await store.read(references.follow, {each.reference for turn in log.turns for each in turn.passages})
    for turn in log.turns:
        hits = ((each, found.get(each.reference)) for each in turn.passages)
        turn.passages = [replace(each, title=hit.title, text=hit.text) if hit else each for each, hit in hits]
    return log
