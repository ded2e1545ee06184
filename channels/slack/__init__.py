"""Slack: one app in one workspace, by the Events API or Socket Mode."""

from typing import Any

from channels.contract import Adapter, Host
from channels.slack.config import SlackConfig


class SlackChannel(SlackConfig):
    def adapter(self, host: Host) -> Adapter[Any]:
        from channels.slack.adapter import Slack

        return Slack(self, host)


CHANNELS = [SlackChannel]
