"""Skills in the Agent Skills format: reading them, and keeping them."""

from engine.skills.library import Skill
from engine.skills.platform import Platform

__all__ = ["Platform", "Skill", "file_changes", "library", "package"]
