"""LiveChat, as a bot that chats are routed to."""

from typing import Any

from channels.contract import Adapter, Host
from channels.livechat.config import LiveChatConfig


class LiveChatChannel(LiveChatConfig):
    def adapter(self, host: Host) -> Adapter[Any]:
        from channels.livechat.adapter import LiveChat

        return LiveChat(self, host)


CHANNELS = [LiveChatChannel]
