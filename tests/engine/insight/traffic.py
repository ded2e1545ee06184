"""Made-up turns, counted as real ones are, for benchmarks and pictures."""

import random
import time

from engine.sessions.work import Session
from engine.usage import counters
from engine.usage.progress import Progress

CHANNELS = ("@api", "telegram", "website", "slack")


def count_turns(conn, agents, turns, days, seed=0):
    """Spread over the last `days`, with a new version each week."""
    draw, now = random.Random(seed), time.time()
    for _ in range(turns):
        age = days * draw.random() ** 1.2
        session = Session("", draw.choice(agents), draw.choice(CHANNELS), "")
        version, at = int((days - age) // 7) + 1, now - age * 86_400
        prompt, completion = draw.randrange(500, 6000), draw.randrange(20, 400)
        progress = Progress(prompt_tokens=prompt, completion_tokens=completion, cost=(prompt + 4 * completion) / 1e6)
        progress.first_token_ms = int(draw.lognormvariate(6.5, 0.6))
        counts = {"turns": 1, "failures": int(draw.random() < 0.01), "merged_messages": int(draw.random() < 0.1)}
        counters.count_turn(conn, session, version, at, progress, counts)
        if draw.random() < 0.1:
            what = draw.choice(("handoffs", "thumbs_up", "thumbs_up", "thumbs_down"))
            counters.count(conn, session, version, at, {what: 1})
