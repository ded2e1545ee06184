"""What LiveChat posts to us."""

import hmac

from msgspec import Struct, field

from channels.kit.rest import read
from channels.livechat.chats import Chat, Event, User
from engine.errors import Unauthorized


class _Target(Struct):
    agent_ids: tuple[str, ...] = ()


class Payload(Struct):
    chat_id: str = ""
    thread_id: str = ""
    chat: Chat | None = None
    event: Event | None = None
    user: User | None = None
    user_id: str = ""
    requester_id: str | None = None
    transferred_to: _Target = field(default_factory=_Target)


class _Presence(Struct):
    chat_presence_user_ids: tuple[str, ...] | None = None


class _Sealed(Struct):
    secret_key: str


class Notification(_Sealed):
    action: str
    payload: Payload
    additional_data: _Presence | None = None

    @property
    def present(self) -> tuple[str, ...] | None:
        """Who is in the chat, if the webhook says."""
        return self.additional_data.chat_presence_user_ids if self.additional_data else None


def verified(body: bytes, secret: str) -> Notification | None:
    """Check the secret, which is a field of the body since nothing is signed. None if the rest cannot be read."""
    notification = read(body, Notification)
    sealed = notification or read(body, _Sealed)
    if sealed is None or not hmac.compare_digest(sealed.secret_key.encode(), secret.encode()):
        raise Unauthorized("unauthorized", "The webhook's secret_key is missing or wrong.")
    return notification
