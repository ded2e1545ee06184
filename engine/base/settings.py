"""The part of the installation's settings that the engine and its abilities see."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from engine.base.config import Name, worded
from engine.base.mcp_command import Command


class EngineSettings(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    data_dir: Path = Path("data")
    """Holds the SQLite database and its encryption key."""
    skills_dir: Path | None = None
    """A folder of platform skills, each a folder with a `SKILL.md`. Give every replica the same."""
    embedding_model: str = "ibm-granite/granite-embedding-97m-multilingual-r2"
    """The ONNX model for knowledge bases with `local_embeddings`: a name at Hugging Face, or a folder."""
    hosted_chat: bool = True
    """Whether accounts can have chats of their own."""
    currency: str = Field("USD", pattern=worded(r"^[A-Z]{3}$", "must be three capital letters, such as EUR"))
    """What the profiles' prices and the agents' budgets are in, as a code such as `EUR`. Nothing is converted."""
    mcp_servers: dict[Name, Command] = Field(default_factory=dict)
    """MCP servers that run a command."""
    max_turns: int = Field(1000, ge=1)
    """How many turns one process runs at once. As many again may wait; then messages get 503 `overloaded`."""
