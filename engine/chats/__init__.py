"""Hosted chat: an account's own conversations, on the same turn loop as the agents."""

from engine.chats.ability import ChatTools
from engine.chats.chat_turns import Writer
from engine.chats.hosted_chats import HostedChats
from engine.chats.stored_chats import Archived, MessageMode
from engine.chats.views import ChatPage, ChatView, WholeCall

__all__ = [
    "Archived",
    "ChatPage",
    "ChatTools",
    "ChatView",
    "HostedChats",
    "MessageMode",
    "WholeCall",
    "Writer",
    "chat_turns",
    "export",
    "fill",
    "stored_chats",
]
