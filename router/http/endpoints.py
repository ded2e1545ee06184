"""A route is declared once, as a typed function. Validation and the OpenAPI document come from that."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from engine.agents import Key
from engine.base import redaction
from engine.base.byte_queue import SMALL
from engine.engine import Engine
from engine.errors import Unavailable
from engine.store import Spool, files
from engine.usage import Meter
from router.accounts import audit
from router.accounts.members import Access, Member
from router.http import bodies
from router.http.access import authorise, network
from router.http.access_recheck import AccessRecheck
from router.http.core import Core
from router.http.parsers import parse_body, parse_query, path_value
from router.http.responses import EventStream, json_response

LARGEST_BODY = 2_000_000

_NOTED_OF_A_RESULT = ("id", "version", "revision")

A = TypeVar("A", bound=Core, covariant=True)
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


@dataclass(slots=True)
class CallOn(Generic[A]):
    """One request to the application `A`."""

    app: A
    request: Request
    caller: Member | Key | None
    noted: dict[str, Any] = field(default_factory=dict)
    """The audit record's details, to which the handler may add. Never a secret, and never a contact's text."""
    uploads: list[str] = field(default_factory=list)
    """The files that its body brought. Those that no message has taken are dropped before the answer."""

    @property
    def engine(self) -> Engine:
        return self.app.engine

    @property
    def key(self) -> Key:
        assert isinstance(self.caller, Key)
        return self.caller

    @property
    def member(self) -> Member:
        assert isinstance(self.caller, Member)
        return self.caller

    @property
    def network(self) -> str:
        return network(self.app, self.request)

    @property
    def base_url(self) -> str:
        """The root of the links that we hand out."""
        return self.app.settings.public_url or str(self.request.base_url).rstrip("/")

    @property
    def sender(self) -> str:
        """The caller or network against whose share of the disk the request's files count."""
        return self.caller.id if self.caller else self.network

    @asynccontextmanager
    async def body(self, limit: int, meter: Meter | None = None, queue: str = "") -> AsyncIterator[Spool]:
        """The whole body, once there is room for it in memory. What is read of it must not outlast the block."""
        spools = self.engine.spools
        with closing(Spool(spools, self.sender)) as spool:
            async with aclosing(bodies.chunks(self.request, limit)) as chunks:
                await spool.fill(chunks, meter)
            async with spools.in_memory(spool.size, queue):
                yield spool


Call = CallOn[Core]


@dataclass(frozen=True)
class Endpoint:
    """The handler takes a `Call`, then by name the path's values, a `body` (a model, bytes or a spool) and a `query`.

    It returns a `Response`, or a value to be sent as JSON. A path value called `name` is checked as a name.
    Large bodies take turns in memory, so a handler that must then wait for a reply returns the coroutine that does.
    """

    method: str
    path: str
    access: Access
    handler: Callable[..., Awaitable[Any]]
    largest_body: int = LARGEST_BODY
    documents: Any = None
    """The shape of the result, where the handler's own annotation is `Response`."""
    takes: Any = None
    """The shape of the body, where the handler takes it as bytes or as a spool."""
    events: Mapping[str, Any] | None = field(default=None, compare=False)
    """The shape of each server-sent event, by its name, where the handler answers with a stream."""
    audited: bool = True
    """Whether a member's call, other than a GET, goes into the audit log. Off for one that only tries or chats."""

    @cached_property
    def types(self) -> dict[str, Any]:
        return inspect.get_annotations(self.handler, eval_str=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, app = Request(scope, receive), scope["app"].state.application
        call = CallOn(app, request, await authorise(app, request, self.access))
        result = await self.answer(call)
        recheck = AccessRecheck(partial(authorise, app, request, self.access))
        if call.caller and isinstance(result, EventStream):
            result.check = partial(recheck.confirm_chunk, result.feed, app.engine.store)
            receive = partial(recheck.receive, receive)
        elif call.caller and self.method == "POST" and (self.access is Access.KEY or not self.audited):
            await recheck.confirm()  # Such a call may have waited long for a model or a tool.
        await (result if isinstance(result, Response) else json_response(result))(scope, receive, send)

    async def answer(self, call: Call) -> Any:
        """Check the request, run the handler and write the audit record, for a caller who has the right."""
        request, scope = call.request, call.request.scope
        if isinstance(call.caller, Member):
            redaction.acting_for.set(call.caller.id)
        arguments = {name: path_value(name, value) for name, value in scope["path_params"].items()}
        if model := self.types.get("query"):
            arguments["query"] = parse_query(model, request)
        if model := self.types.get("body"):
            # The team's work, such as an import, may take minutes, and must hold up no other.
            queue = self.path if isinstance(call.caller, Member) else ""
            async with call.body(self.largest_body, queue=queue) as spool:
                try:
                    result = await self._handle(call, {**arguments, "body": await _parsed(model, spool)})
                finally:
                    await _drop_unsent(call)
        else:
            result = await self._handle(call, arguments)
        return await result if inspect.iscoroutine(result) else result

    async def _handle(self, call: Call, arguments: dict[str, Any]) -> Any:
        scope = call.request.scope
        if self.method == "GET" or not self.audited or not isinstance(call.caller, Member):
            return await self.handler(call, **arguments)
        call.noted |= _fields_sent(arguments.get("body"))
        async with audit.recording(call.engine.store, call.caller, self.handler.__name__, scope["path"], call.noted):
            result = await self.handler(call, **arguments)
            call.noted |= {name: value for name in _NOTED_OF_A_RESULT if (value := getattr(result, name, None))}
        return result


class Endpoints(list[Endpoint]):
    """Each module of `router.api` has one, called `endpoints`."""

    def route(self, method: str, path: str, access: Access, **options: Any) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.append(Endpoint(method, path, access, handler, **options))
            return handler

        return add

    def get(self, path: str, access: Access, **options: Any) -> Callable[[Handler], Handler]:
        return self.route("GET", path, access, **options)

    def post(self, path: str, access: Access, **options: Any) -> Callable[[Handler], Handler]:
        return self.route("POST", path, access, **options)

    def put(self, path: str, access: Access, **options: Any) -> Callable[[Handler], Handler]:
        return self.route("PUT", path, access, **options)

    def delete(self, path: str, access: Access, **options: Any) -> Callable[[Handler], Handler]:
        return self.route("DELETE", path, access, **options)


async def _drop_unsent(call: Call) -> None:
    with suppress(Unavailable):  # They then go like any upload that is not sent.
        for file_id in call.uploads:
            await files.drop_unless_sent(call.engine.store, file_id)


async def _parsed(model: Any, spool: Spool) -> Any:
    if model is Spool:
        return spool
    raw = await spool.read()
    if model is bytes:
        return raw
    return parse_body(model, raw) if len(raw) <= SMALL else await asyncio.to_thread(parse_body, model, raw)


def _fields_sent(body: Any) -> dict[str, list[str]]:
    sent = body.model_fields_set & type(body).model_fields.keys() if isinstance(body, BaseModel) else ()
    return {"fields": sorted(sent)} if sent else {}
