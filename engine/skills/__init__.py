"""Skills in the Agent Skills format: reading them, and keeping them."""

from engine.skills.library import Skill
from engine.skills.package import Package
from engine.skills.platform import Platform

__all__ = ["Package", "Platform", "Skill", "library", "package"]
