"""Whether a channel answers its contacts now, and if not, why. The console, the API and `doctor` all show this."""

import time
from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection

from channels.config import Channel
from channels.web.config import WebChannel
from channels.web.share import Share
from engine.agents import stored_agents
from engine.usage import budgets, monthly_budgets, quotas

State = Literal["running", "paused", "expired", "used_up", "needs_attention", "unpublished", "budget_spent"]


class Condition(Struct, frozen=True):
    state: State
    problem: str | None = None
    """The cause, and what to do."""


def condition(conn: Connection, name: str, channel: Channel, problem: str | None, is_paused: bool) -> Condition:
    """`problem` is what was found while the channel ran. The checks come in the order in which they decide."""
    if is_paused and not isinstance(channel, WebChannel):
        return Condition("paused", "It is paused after a restore, until an owner resumes the channels.")
    if isinstance(channel, Share) and (ended := _ended(conn, name, channel)):
        return ended
    if problem:
        return Condition("needs_attention", problem)
    agent = stored_agents.require(conn, channel.agent)
    if not agent.live_snapshot_id:
        return Condition("unpublished", f"{channel.agent} answers there once it is published.")
    if monthly_budgets.refusal(conn, channel.agent, agent.monthly_budget, now := time.time()):
        advice = "It answers nobody until the next month, unless you raise the budget under the agent's Insight."
        return Condition("budget_spent", f"The monthly budget of {channel.agent} is spent. {advice}")
    if budgets.refusal(conn, channel.origin(name).budget, channel.daily_tokens, now):
        advice = "It answers nobody until midnight UTC, unless you raise its daily tokens."
        return Condition("budget_spent", f"Its {channel.daily_tokens:,} tokens for today are spent. {advice}")
    return Condition("running")


def _ended(conn: Connection, name: str, link: Share) -> Condition | None:
    if link.has_expired:
        return Condition("expired", "The link has expired. Set a later end, or none.")
    quota = link.link_quota(name)
    if quotas.total(conn, quota.name) >= quota.limit:
        return Condition("used_up", "The link's messages are used up. Raise its message limit, or replace the link.")
    return None
