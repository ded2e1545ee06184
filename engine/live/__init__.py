"""Passing a session's events and running text to those who watch it, in this process and on other replicas."""

from engine.live.awaited_reply import AppendOnly, AwaitedReply
from engine.live.broadcasts import Asked, Broadcast, HandedOn, Happened, Wrote
from engine.live.feed import Feed
from engine.live.hub import Live

__all__ = [
    "AppendOnly",
    "Asked",
    "AwaitedReply",
    "Broadcast",
    "Feed",
    "HandedOn",
    "Happened",
    "Live",
    "Wrote",
    "broadcasts",
    "relay",
]
