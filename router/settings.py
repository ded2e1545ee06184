"""The installation's settings: `STELLWERK_` variables first, then `stellwerk.toml`."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from engine.base.config import explain
from engine.base.settings import EngineSettings
from engine.errors import StartError

FILE = "stellwerk.toml"


def _split(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings, EngineSettings):
    model_config = SettingsConfigDict(
        env_prefix="STELLWERK_", env_ignore_empty=True, extra="forbid", use_attribute_docstrings=True
    )

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(8000, ge=0, le=65535)
    """The port to listen on."""
    database_url: str | None = Field(None, repr=False)
    """A `postgresql://` URL, to use PostgreSQL instead of SQLite."""
    redis_url: str | None = Field(None, repr=False)
    """A `redis://` or `rediss://` URL, through which replicas on PostgreSQL share live events."""
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+")
    """Where platforms and browsers reach this server."""
    encryption_key: str | None = Field(None, repr=False)
    """32 bytes in URL-safe base64. Required with PostgreSQL."""
    private_hosts: CommaSeparated = Field(default_factory=list)
    """Hosts, each with an optional port, that configured URLs may reach privately or over plain HTTP."""
    trusted_proxies: CommaSeparated = Field(default_factory=list)
    """Addresses or networks of the proxies whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed."""
    admin_token: str | None = Field(None, repr=False)
    """An owner's bearer token, for scripts. Without it, `stellwerk token` prints one."""
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_lower)] = "info"
    """No level logs a secret."""
    log_format: Annotated[Literal["text", "json"], BeforeValidator(_lower)] = "text"
    """With `json`, each line of the log is one object."""
    metrics_token: str | None = Field(None, repr=False)
    """A bearer token that opens `/metrics` and nothing else."""
    drain_seconds: float = Field(20, ge=0)
    """How long running turns may go on after SIGTERM. Another replica or the next process carries on with the rest."""

    @field_validator("public_url")
    @classmethod
    def _no_trailing_slash(cls, url: str | None) -> str | None:
        return url and url.rstrip("/")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings() -> Settings:
    """`STELLWERK_SETTINGS_FILE` names another file than the one in the current folder."""
    named = os.environ.get("STELLWERK_SETTINGS_FILE")
    path = Path(named or FILE)
    try:
        values = tomllib.loads(path.read_text("utf-8-sig")) if named or path.exists() else {}
        return Settings(**{name.lower(): value for name, value in values.items()})
    except ValidationError as error:
        raise StartError(f"A setting is wrong: {explain(error)}") from None
    except SettingsError as error:
        raise StartError(f"A setting is wrong: {error}") from None
    except (OSError, ValueError) as error:
        raise StartError(f"{path} cannot be read: {error}") from None
