"""What routes may use of the application."""

from typing import Protocol

from router.accounts.members import Member
from router.alerts.poster import Alerts
from router.hosted_chat.servers import Servers
from router.http.core import Core
from router.http.endpoints import CallOn
from router.http.in_process import Api
from router.monitoring.metrics import Metrics
from router.monitoring.storage import Storage
from router.routing.answer_queue import AnswerQueue
from router.routing.channels import Channels
from router.routing.outbox import Outbox
from router.visitors.streams import Streams


class Services(Core, Protocol):
    channels: Channels
    outbox: Outbox
    answer_queue: AnswerQueue
    alerts: Alerts
    storage: Storage
    metrics: Metrics
    streams: Streams
    chat_servers: Servers

    def api_for(self, member: Member) -> Api: ...


Call = CallOn[Services]
