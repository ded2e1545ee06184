"""Visitors of the widget and the sharing page: who they are, their limits, and what they may see."""

__all__ = ["proxies", "streams", "views", "visit"]
