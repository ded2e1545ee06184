"""The chat of a visitor of the widget or the sharing page: which sessions it shows, and whose they are."""

from engine.visitors.places import Place
from engine.visitors.visitor_chat import ChatPage

__all__ = ["ChatPage", "Place", "places", "sign_in", "visitor_chat"]
