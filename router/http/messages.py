"""A message as callers send it over HTTP: to the Open API, the debug chat or a hosted chat."""

from typing import Annotated, Any, Self

import msgspec
from msgspec.structs import replace
from pydantic import AfterValidator, Field, model_validator

from engine.agents import Key
from engine.base.config import Config
from engine.base.ids import digest
from engine.messages import Attachment, Inbound
from engine.store import Spool
from router.http import uploads
from router.http.endpoints import Call
from router.http.parsers import checked_id
from router.http.replies import ResponseMode
from router.http.uploads import NewAttachment, UploadQuery

LARGEST_CONTEXT = 4096


def _small(context: dict[str, Any]) -> dict[str, Any]:
    if len(msgspec.json.encode(context)) > LARGEST_CONTEXT:
        raise ValueError(f"must have at most {LARGEST_CONTEXT:,} bytes as JSON")
    return context


Context = Annotated[dict[str, Any], AfterValidator(_small)]


class NewMessage(Config):
    text: str = ""
    """May be empty if there are attachments."""
    choice: str | None = Field(None, min_length=1, max_length=200)
    """In place of `text`: the id of one of a reply's `choices`, to press it. 409 `choice_closed` if it is not open."""
    attachments: list[NewAttachment] = Field(default_factory=list, max_length=50)
    """Images, audio and files."""
    user: str | None = Field(None, min_length=1, max_length=200)
    """Your name for the person, taken as verified. The session's first message fixes it."""
    language: str | None = Field(None, max_length=35)
    """The person's language, such as `de`, for the model and for notices."""
    user_name: str | None = Field(None, min_length=1, max_length=200)
    """What the model may call the person. It counts as verified if the session has a `user`."""
    context: Context | None = None
    """What the model should know of the situation, such as the product in view. It counts as unverified."""
    response_mode: ResponseMode = "blocking"
    """Whether the call waits for the reply, streams it, or returns at once."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.choice and (self.text or self.attachments):
            raise ValueError("choice: a press has no text and no attachments")
        if not (self.choice or self.attachments) and (not self.text or self.text.isspace()):
            raise ValueError("text: must not be empty")
        return self

    async def with_attachments(self, call: Call, inbound: Inbound) -> Inbound:
        if not self.attachments:
            return inbound
        return replace(inbound, attachments=await uploads.resolve(call, uploader(call), self.attachments))

    def inbound(self, call: Call, agent: str, session_key: str, webhook_key: str | None = None) -> Inbound:
        dedupe = dedupe_key(call, agent, session_key)
        unused = {name for name in ("user_name", "context", "choice") if getattr(self, name) is None}
        return Inbound(
            session_key,
            self.text,
            dedupe=dedupe,
            fingerprint=dedupe and digest(self.model_dump_json(exclude={"response_mode", *unused})),
            user_id=self.user,
            verified_user=self.user,
            language=self.language,
            user_name=self.user_name,
            context=self.context,
            choice=self.choice,
            address={"to": webhook_key} if webhook_key and self.response_mode == "async" else None,
        )


def uploader(call: Call) -> str:
    return f"agent:{call.caller.agent}" if isinstance(call.caller, Key) else f"member:{call.member.id}"


async def upload(call: Call, query: UploadQuery, body: Spool) -> Attachment:
    media_type = call.request.headers.get("content-type", "").replace("application/x-www-form-urlencoded", "")
    return await uploads.store(call.engine, uploader(call), query.name, media_type, body)


def idempotency_key(call: Call) -> str | None:
    key = call.request.headers.get("idempotency-key")
    return checked_id("Idempotency-Key", key) if key else None


def dedupe_key(call: Call, agent: str, session_key: str) -> str | None:
    """An idempotency key counts within one session of one agent."""
    key = idempotency_key(call)
    return f"{agent}\n{session_key}\n{key}" if key else None
