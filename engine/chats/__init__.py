"""Hosted chat: an account's own conversations, on the same turn loop as the agents."""

from engine.chats.ability import ChatTools
from engine.chats.records import Archived, MessageMode
from engine.chats.running import Writer
from engine.chats.views import ChatPage, ChatView, WholeCall

__all__ = [
    "Archived",
    "ChatPage",
    "ChatTools",
    "ChatView",
    "MessageMode",
    "WholeCall",
    "Writer",
    "export",
    "fill",
    "records",
    "running",
    "views",
]
