"""Reading what outside servers answer. The connections themselves come from `engine.guard`."""

__all__ = ["retry_after", "whole_answers"]
