"""Judges a run by what the clients and stand-ins saw. Each message is a word of its own, and a reply repeats them."""

import re
from collections import Counter
from dataclasses import dataclass, field

WORD = re.compile(r"m\d+n\d+")


@dataclass
class Verdict:
    wrong: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)

    def blame(self, kind, detail):
        self.wrong.append(f"{kind}: {detail}")


def check(chats, tool_runs, resent, failed):
    """`chats` holds, for each, the acknowledged words and the texts that came back, both in order.

    `resent` has the texts, and `failed` the words, whose receipts say so.
    """
    verdict = Verdict()
    for acknowledged, texts in chats:
        answered, replies = [], Counter()
        for text in texts:
            words = WORD.findall(text)
            if words and replies[text] == 1 and text in resent:
                verdict.counts["flagged resends"] += 1
            elif again := set(words) & set(answered) or len(set(words)) < len(words):
                verdict.blame("answered twice", f"{again} in {texts}")
            else:
                verdict.counts["replies"] += bool(words)
            answered += [word for word in dict.fromkeys(words) if word not in answered]
            replies[text] += 1
        verdict.counts["acknowledged"] += len(acknowledged)
        told = failed & set(acknowledged) if not all(map(WORD.search, texts)) else set()
        verdict.counts["failed with a notice"] += len(told)
        if lost := [word for word in acknowledged if word not in answered and word not in told]:
            passed_over = not set(acknowledged[acknowledged.index(lost[0]) :]).isdisjoint(answered)
            verdict.blame("lost" if passed_over else "still unanswered", f"{lost} in {texts}")
        if answered != [word for word in acknowledged if word in answered]:
            verdict.blame("out of order", f"{acknowledged} got {texts}")
    if failed:
        verdict.blame("failed", sorted(failed))
    verdict.counts["tool runs"] = len(tool_runs)
    for run, times in Counter(tool_runs).items():
        if times > 1:
            verdict.blame("tool repeated", run)
    return verdict
