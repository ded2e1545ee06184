"""Help desks: Chatwoot, and LiveDesk, whose webhooks have the same fields."""

from typing import Any

from channels.contract import Adapter, Host
from channels.helpdesk.config import ChatwootConfig, LiveDeskConfig


class LiveDeskChannel(LiveDeskConfig):
    def adapter(self, host: Host) -> Adapter[Any]:
        from channels.helpdesk.adapter import HelpDesk
        from channels.helpdesk.livedesk import LiveDesk

        return HelpDesk(self, host, LiveDesk(self, host))


class ChatwootChannel(ChatwootConfig):
    def adapter(self, host: Host) -> Adapter[Any]:
        from channels.helpdesk.adapter import HelpDesk
        from channels.helpdesk.chatwoot import Chatwoot

        return HelpDesk(self, host, Chatwoot(self, host))


CHANNELS = [LiveDeskChannel, ChatwootChannel]
