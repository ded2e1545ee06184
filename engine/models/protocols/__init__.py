"""How a prompt is written to each kind of API, and how its stream is read."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from engine.models.answers import Prompt
from engine.models.profiles import Profile
from engine.models.protocols import chat_request, messages_request, responses_request
from engine.models.protocols.chat_stream import ChatParser
from engine.models.protocols.messages_stream import MessagesParser
from engine.models.protocols.request import Json
from engine.models.protocols.responses_stream import ResponsesParser
from engine.models.protocols.stream import Stream


class Protocol(NamedTuple):
    route: str
    request_body: Callable[[Profile, Prompt, bool], Json]
    parser: type[Stream]
    headers: Mapping[str, str] = {}


PROTOCOLS = {
    "chat_completions": Protocol("chat/completions", chat_request.request_body, ChatParser),
    "responses": Protocol("responses", responses_request.request_body, ResponsesParser),
    "messages": Protocol("messages", messages_request.request_body, MessagesParser, messages_request.HEADERS),
}
