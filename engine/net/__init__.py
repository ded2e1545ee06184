"""Connections to outside servers, which only `engine.guard` makes, and reading what those answer."""

__all__ = ["connector", "retry_after", "whole_answers"]
