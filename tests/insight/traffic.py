"""Made-up turns, counted as real ones are, for benchmarks and pictures."""

import random
import time

from engine.insight import tallies
from engine.sessions.work import Progress, Session, Work
from engine.snapshots import Snapshot

CHANNELS = ("@api", "telegram", "website", "slack")


def count_turns(conn, agents, turns, days, seed=0):
    """Spread over the last `days`, with a new version each week."""
    draw, now = random.Random(seed), time.time()
    for _ in range(turns):
        age = days * draw.random() ** 1.2
        session = Session("", draw.choice(agents), draw.choice(CHANNELS), "")
        snapshot = Snapshot("", session.agent, int((days - age) // 7) + 1, None)
        prompt, completion = draw.randrange(500, 6000), draw.randrange(20, 400)
        progress = Progress(prompt_tokens=prompt, completion_tokens=completion, cost=(prompt + 4 * completion) / 1e6)
        progress.first_token_ms = int(draw.lognormvariate(6.5, 0.6))
        work, at = Work(session, snapshot, "reply", 1, "", 0, progress), now - age * 86_400
        tallies.count_turn(conn, work, at, failed=draw.random() < 0.01, messages=1 + (draw.random() < 0.1))
        if draw.random() < 0.1:
            what = draw.choice(("handoffs", "thumbs_up", "thumbs_up", "thumbs_down"))
            tallies.count(conn, session, snapshot.version, at, {what: 1})
