"""Keeping apart the turns that may be crashing the process, so that the guilty one uses up only its own attempts.

After one crash all turns go on at once. Those that a second crash has cut off go on a few at a time, and for its last
attempt a turn is the only suspect in its process. The others are not taken over yet, so no crash counts against them.
"""

import random
from collections.abc import Iterable
from math import isqrt

from engine.sessions import Abandoned, Held
from engine.sessions.leases import MOST_CRASHES

SUSPECT_AFTER = 2
"""A turn is a suspect after so many crashes."""
FEW = 8
"""So many suspects run at once, or their square root if that is more.

That makes groups and last attempts equally long.
"""


def may_go_on(found: list[Abandoned], running: Iterable[int]) -> list[Held]:
    """The turns to take over now. `running` has the crashes of each turn that this process runs."""
    found = random.sample(found, len(found))  # Other replicas have the same list.
    chosen = [turn.held for turn in found if turn.crashes < SUSPECT_AFTER or not turn.would_run]
    waiting = [turn for turn in found if turn.crashes >= SUSPECT_AFTER and turn.would_run]
    suspects = [crashes for crashes in running if crashes >= SUSPECT_AFTER]
    for turn in sorted(waiting, key=lambda turn: turn.crashes):
        last_attempt = max([turn.crashes, *suspects]) >= MOST_CRASHES - 1
        if len(suspects) >= (1 if last_attempt else max(FEW, isqrt(len(waiting)))):
            break
        suspects.append(turn.crashes)
        chosen.append(turn.held)
    return chosen
