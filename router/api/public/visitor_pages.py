"""The sharing page, and the widget's loader and frame."""

from msgspec import Struct
from pydantic import Field
from starlette.responses import Response

from channels.config import Channel
from channels.web import wording
from channels.web.config import Look, WebChannel
from channels.web.share import Share, no_such_chat
from channels.web.widget import Widget
from channels.web.wording import Wording
from engine.agents import stored_agents
from engine.base.config import Config
from engine.errors import Forbidden, Problem
from engine.store import resources
from engine.visitors import visitor_chat
from router.accounts import attempts
from router.accounts.members import Access
from router.api.services import Call
from router.http import pages
from router.http.endpoints import Endpoints
from router.http.responses import error_response, json_response
from router.visitors.visit import find_channel, place_of

endpoints = Endpoints()

LOADER_CACHING = "public, max-age=300"


class Languages(Config):
    language: str | None = None
    """The site's choice. It goes before the channel's."""
    page_language: str | None = None
    """It goes before the browser's."""


class Password(Config):
    password: str = Field(max_length=1000)


class Unlocked(Struct):
    link_pass: str
    """For the header `X-Link-Pass`."""


class Tokens(Config):
    tokens: list[str] = Field(max_length=2)
    """The visitor's anonymous token, their signed identity, or both."""


class Expected(Struct):
    answer: bool


@endpoints.get("/s/{code}", Access.PUBLIC)
async def sharing_page(call: Call, code: str) -> Response:
    """The page of a sharing link."""
    if not (found := await _shared(call, code)):
        return _gone("no_such_chat", 404, wording.choose(_accepted_languages(call), (), {}))
    name, share = found
    look = await _look(call, share, Languages())
    if share.has_expired:
        return _gone("link_expired", 410, look.wording)
    title = share.title if isinstance(share.title, str) else "Chat"
    hosts = await call.engine.store.lookup(stored_agents.picture_hosts, share.agent)
    return pages.page("visitor", title, {"channel": name, "code": code, "look": look}, picture_hosts=hosts)


@endpoints.post("/s/{code}/unlock", Access.PUBLIC)
async def unlock_link(call: Call, code: str, body: Password) -> Unlocked:
    """Check the password of a sharing link. Wrong ones are throttled as at sign-in."""
    if not (found := await _shared(call, code)):
        raise no_such_chat()
    (name, share), address = found, call.network
    await call.engine.store.write(attempts.count, f"{name} {address}", address)
    link_pass = share.unlock(body.password)
    await call.engine.store.write(attempts.forget, f"{name} {address}")
    return Unlocked(link_pass)


@endpoints.get("/widget.js", Access.PUBLIC)
async def widget_loader(call: Call) -> Response:
    """The script that a site includes."""
    return pages.asset(call.request, pages.bundle("loader").script, LOADER_CACHING)


@endpoints.get("/widget/{name}/look", Access.PUBLIC, documents=Look)
async def widget_look(call: Call, name: str, query: Languages) -> Response:
    """For the loader, which shows nothing on a site that is refused here."""
    try:
        widget, origin = await find_channel(call, name, Widget), call.request.headers.get("origin")
        if origin == "null":
            advice = "Serve it over HTTP, from one of the channel's allowed_origins."
            raise Forbidden("origin_not_allowed", f"This page is a local file or in a sandbox. {advice}")
        if origin and not widget.allows(origin):
            raise Forbidden("origin_not_allowed", f"{origin} is not among the channel's allowed_origins.")
        response = json_response(await _look(call, widget, query))
    except Problem as problem:
        response = error_response(problem)
    response.headers["Access-Control-Allow-Origin"] = "*"  # A site's developer may read the refusal too.
    return response


@endpoints.post("/widget/{name}/expected", Access.PUBLIC, documents=Expected)
async def widget_expects_answer(call: Call, name: str, body: Tokens) -> Response:
    """For the loader, which loads the closed chat if an answer waits or may come soon. It stores nothing."""
    try:
        widget = await find_channel(call, name, Widget)
        found = [place_of(widget.admit(name, token, {}), name, widget) for token in body.tokens]
        answers = [await call.engine.store.read(visitor_chat.expects_answer, place) for place in found]
        response = json_response(Expected(any(answers)))
    except Problem as problem:
        response = error_response(problem)
    response.headers["Access-Control-Allow-Origin"] = "*"  # It takes a token, and never a cookie.
    return response


@endpoints.get("/widget/{name}", Access.PUBLIC)
async def widget_frame(call: Call, name: str) -> Response:
    """The chat inside the widget. A browser shows it only in a frame on an allowed origin."""
    widget = await find_channel(call, name, Widget)
    data = {"channel": name, "look": await _look(call, widget, Languages())}
    hosts = await call.engine.store.lookup(stored_agents.picture_hosts, widget.agent)
    return pages.page("visitor", "Chat", data, frame_ancestors=widget.allowed_origins, picture_hosts=hosts)


async def _look(call: Call, channel: WebChannel, site: Languages) -> Look:
    of_notices = await call.engine.store.lookup(stored_agents.notice_languages, channel.agent)
    return channel.look(site.language, [site.page_language, *_accepted_languages(call)], of_notices)


def _accepted_languages(call: Call) -> list[str]:
    """Browsers list them in the order of preference."""
    return [each.partition(";")[0] for each in call.request.headers.get("accept-language", "").split(",")]


def _gone(code: str, status: int, chosen: Wording) -> Response:
    return pages.page("visitor", "Chat", {"gone": code, "wording": chosen}, status=status)


async def _shared(call: Call, code: str) -> tuple[str, Share] | None:
    for stored in await call.engine.store.lookup(resources.find_all, call.engine.vault, Channel):
        if isinstance(stored.value, Share) and stored.value.has_code(stored.name, code):
            return stored.name, stored.value
    return None
