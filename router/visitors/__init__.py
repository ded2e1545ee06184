"""Visitors of the widget and the sharing page: who they are, their limits, and what they may see."""

__all__ = ["chats", "proxies", "streams", "views", "visit"]
