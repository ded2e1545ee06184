"""Slack's Web API, file server and Socket Mode, with the limits and errors that Slack documents."""

import asyncio
import hmac
import json
import re
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from html import unescape
from itertools import count

from aiohttp import WSMsgType, web

from tests.standins.base import StandIn

TEAM, BOT, BOT_ID = "T1", "UBOT", "B1"

_HISTORY = {"D": "im:history", "C": "channels:history", "G": "groups:history"}
_METHODS = {  # The scope, and the calls a minute.
    "auth.test": (None, None),
    "apps.connections.open": (None, None),
    "chat.postMessage": ("chat:write", None),
    "chat.update": ("chat:write", 50),
    "chat.delete": ("chat:write", 50),
    "chat.startStream": ("chat:write", 20),
    "chat.appendStream": ("chat:write", 100),
    "chat.stopStream": ("chat:write", 20),
    "agents.sessions.setStatus": ("assistant:write", None),
    "reactions.add": ("reactions:write", 50),
    "reactions.remove": ("reactions:write", 50),
    "conversations.history": (None, 50),
    "conversations.replies": (None, 50),
    "users.conversations": (None, 50),
    "users.info": ("users:read", 100),
    "files.info": ("files:read", 100),
    "files.getUploadURLExternal": ("files:write", 100),
    "files.completeUploadExternal": ("files:write", 100),
}
_LISTING = {"im": "im:read", "mpim": "mpim:read", "private_channel": "groups:read", "public_channel": "channels:read"}
_FORM_ONLY = ("conversations.history", "conversations.replies", "users.conversations", "users.info", "files.info")
_FORM_ONLY += ("files.getUploadURLExternal",)
_LINK = re.compile(r"<((?:https?://|mailto:|tel:)[^\s<>|]*)(?:\|([^<>\n]+))?>", re.IGNORECASE)
_MARKDOWN_PING = re.compile(r"<[!@]|\]\(<?[!@]\w|(?<![^\W_])[!@](?:here|channel|everyone|subteam)")


def mrkdwn_fault(text):
    """Why this text could ping somebody or would be shown wrongly, or None."""
    if re.search(r"[<>]", _LINK.sub("", text)):
        return "a control sequence that is no link"
    if re.search(r"&(?!amp;|lt;|gt;)", text):
        return "an unescaped &"
    return None if text.strip() and len(text) <= 4000 else f"{len(text)} characters"


def blocks_fault(blocks):
    """Why Slack would refuse these blocks, or None."""
    cards = [card for block in blocks if block["type"] == "carousel" for card in block["elements"]]
    if len(blocks) > 50 or len(cards) > 10:
        return "too many blocks"
    for block in [*blocks, *cards]:
        buttons = block["elements"] if block["type"] == "actions" else block.get("actions", [])
        ids = [button["action_id"] for button in buttons if "action_id" in button]
        if block["type"] not in ("actions", "card", "carousel") or len(buttons) > 25 or len(set(ids)) < len(ids):
            return f"a bad block: {block}"
        if any(each["text"]["type"] != "plain_text" or not 0 < len(each["text"]["text"]) <= 75 for each in buttons):
            return "a bad label"
        if any(len(block[name]["text"]) > most for name, most in (("title", 150), ("body", 200)) if name in block):
            return "a card's text is too long"
    return None


def may_ping(markdown):
    """Slack does not document which of these notify from Markdown, so all count."""
    return bool(_MARKDOWN_PING.search(unescape(markdown).replace("\\", "")))


def escape(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def as_read(mrkdwn):
    text = _LINK.sub(lambda link: link[2] or link[1], mrkdwn)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


class Refusal(Exception):
    def __init__(self, error, status=200, headers=None, **fields):
        self.response = web.json_response({"ok": False, "error": error, **fields}, status=status, headers=headers)


@dataclass
class Message:
    ts: str
    user: str
    text: str
    thread_ts: str | None = None
    metadata: dict | None = None
    is_markdown: bool = False
    streaming: bool = False
    reply_count: int = 0
    reactions: set = field(default_factory=set)
    blocks: list | None = None
    files: list | None = None

    @property
    def shown(self):
        return self.text if self.is_markdown else as_read(self.text)


class Slack(StandIn):
    def __init__(self):
        super().__init__()
        self.app.router.add_route("*", "/api/{method}", self._call)
        self.app.router.add_get("/files/{id}", self._download)
        self.app.router.add_post("/upload/{id}", self._take_upload)
        self.app.router.add_get("/link", self._socket)
        self.bot_token, self.app_token = "xoxb-1-stand-in", "xapp-1-stand-in"
        self.signing_secret = "8f2c1e0a-stand-in-signing"
        self.revoked = set()
        self.scopes = {scope for scope, _ in _METHODS.values() if scope} | {*_HISTORY.values()}
        self.scopes |= {"mpim:history", "app_mentions:read", *_LISTING.values()}
        self.lacking = set()
        """Methods that this server does not know."""
        self.keeps_metadata = True
        self.channels = defaultdict(dict)
        self.users = {BOT: {"real_name": "Stellwerk"}}
        self.files = {}
        self.shares_files = True
        self.statuses = {}
        self.calls = []
        self.blocked = set()
        self.down = False
        self.sockets = []
        self.socket_url = None
        self.acknowledged = set()
        self.tickets = []
        self._unused_tickets = set()
        self._tricks = defaultdict(deque)
        self._recent = defaultdict(deque)
        self._numbers = count(1)
        self._microseconds = 0

    # What a test does and sees.

    def write(self, channel, user, text, thread_ts=None):
        """A person's message, as its event."""
        message = self._add(channel, user, text, thread_ts)
        kind = {"D": "im", "C": "channel", "G": "group"}[channel[0]]
        event = {"type": "message", "channel": channel, "channel_type": kind, "event_ts": message.ts}
        return event | self._view(message)

    def upload(self, name, mimetype, content):
        file_id = f"F{next(self._numbers)}"
        url = f"{self.url}/files/{file_id}"
        about = {"id": file_id, "name": name, "mimetype": mimetype, "size": len(content), "url_private": url}
        self.files[file_id] = about, content
        return about

    def callback(self, event):
        return {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": "A1",
            "event_id": f"Ev{next(self._numbers)}",
            "event_time": int(time.time()),
            "authorizations": [{"team_id": TEAM, "user_id": BOT, "is_bot": True, "enterprise_id": None}],
            "event": event,
        }

    def interaction(self, channel, message, button, user):
        """The payload for a press."""
        place = {"type": "message", "channel_id": channel, "message_ts": message.ts, "is_ephemeral": False}
        action = {"type": "button", "block_id": "b1", "action_id": "a1", "action_ts": self._next_ts(), **button}
        return {
            "type": "block_actions",
            "team": {"id": TEAM, "domain": "acme"},
            "user": {"id": user, "username": user.lower(), "team_id": TEAM},
            "api_app_id": "A1",
            "container": place | ({"thread_ts": message.thread_ts} if message.thread_ts else {}),
            "trigger_id": f"trigger-{next(self._numbers)}",
            "response_url": f"{self.url}/actions",
            "actions": [action],
        }

    def signature(self, body, secret=None, age=0):
        stamp = str(int(time.time()) - age)
        digest = hmac.digest((secret or self.signing_secret).encode(), f"v0:{stamp}:".encode() + body, "sha256")
        return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest.hex()}"}

    async def push(self, payload, kind="events_api"):
        """Send these bytes by Socket Mode, on the newest connection. Gives the envelope's id."""
        await self.until(lambda: self.sockets)
        envelope_id = f"envelope-{next(self._numbers)}"
        frame = f'{{"type": "{kind}", "envelope_id": "{envelope_id}", "payload": {payload.decode()}}}'
        await self.sockets[-1].send_str(frame)
        return envelope_id

    def posts(self, channel, thread_ts=None):
        return [m for m in self.channels[channel].values() if m.user == BOT and m.thread_ts == thread_ts]

    def counted(self):
        return Counter(method for method, _ in self.calls)

    def next_call(self, method, trick, channel=None):
        """Meet one call with a `Refusal`, with "lost" or "arrived" and a closed connection, or wait for an event."""
        self._tricks[method, channel].append(trick)

    def throttle(self, method, seconds, channel=None):
        self.next_call(method, Refusal("ratelimited", 429, {"Retry-After": str(seconds)}), channel)

    def revoke(self):
        self.revoked.add(self.bot_token)
        self.bot_token = f"xoxb-{next(self._numbers)}-renewed"

    # The servers.

    async def _call(self, request):
        method = request.match_info["method"]
        if request.content_type == "application/json" and method not in _FORM_ONLY and request.can_read_body:
            arguments = await request.json()
        else:
            arguments = {**request.query, **await request.post()}
        self.calls.append((method, arguments))
        tricks = self._tricks.get((method, arguments.get("channel"))) or self._tricks.get((method, None))
        trick = tricks.popleft() if tricks else None
        try:
            if isinstance(trick, asyncio.Event):
                self.changed()
                await trick.wait()
            elif isinstance(trick, Refusal):
                raise trick
            self._admit(method, request, arguments)
            answer = {} if trick == "lost" else getattr(self, "_" + method.replace(".", "_"))(**arguments)
            if trick in ("lost", "arrived"):
                request.transport.close()
            return web.json_response({"ok": True, **answer}, headers={"X-OAuth-Scopes": ",".join(self.scopes)})
        except Refusal as refusal:
            return refusal.response
        except TypeError as error:
            self.violations.append(f"{method}: {error}")
            return Refusal("invalid_arguments").response
        finally:
            self.changed()

    def _admit(self, method, request, arguments):
        if method not in _METHODS or method in self.lacking:
            raise Refusal("unknown_method")
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token != (self.app_token if method == "apps.connections.open" else self.bot_token):
            raise Refusal("token_revoked" if token in self.revoked else "invalid_auth" if token else "not_authed")
        scope, per_minute = _METHODS[method]
        channel = arguments.get("channel") or arguments.get("channel_id")
        if channel and (channel not in self.channels or channel in self.blocked):
            raise Refusal("channel_not_found")
        scope = _HISTORY[channel[0]] if method.startswith("conversations.") else scope
        if scope and scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope)
        if self.down and method.startswith("chat."):
            raise Refusal("service_unavailable", 503)
        if per_minute:
            self._count(method, per_minute, 60)
        elif method == "chat.postMessage":
            self._count(channel, 10, 2)  # About one a second, with bursts.

    def _count(self, key, most, seconds):
        recent, now = self._recent[key], time.monotonic()
        while recent and recent[0] < now - seconds:
            recent.popleft()
        if len(recent) >= most:
            raise Refusal("ratelimited", 429, {"Retry-After": str(int(recent[0] + seconds - now) + 1)})
        recent.append(now)

    async def _download(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.bot_token}" or "files:read" not in self.scopes:
            return web.Response(text="<!DOCTYPE html><title>Sign in</title>", content_type="text/html")
        about, content = self.files[request.match_info["id"]]
        if isinstance(content, str):
            raise web.HTTPFound(content)
        return web.Response(body=content, content_type=about["mimetype"])

    async def _take_upload(self, request):
        self._require("Authorization" not in request.headers, "an upload carried the token")
        about, _ = self.files[request.match_info["id"]]
        self.files[about["id"]] = about, (content := await request.read())
        self._require(len(content) == about["size"], "an upload of another length than announced")
        return web.Response(text=f"OK - {len(content)}")

    async def _socket(self, request):
        if request.query.get("ticket") not in self._unused_tickets:
            return web.Response(status=401)
        self._unused_tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": len(self.sockets) + 1})
        self.sockets.append(socket)
        try:
            self._require(len(self.sockets) <= 10, "more than 10 connections")
            self.changed()
            async for message in socket:
                if message.type == WSMsgType.TEXT:
                    self.acknowledged.add(json.loads(message.data)["envelope_id"])
                    self.changed()
        finally:
            self.sockets.remove(socket)
            self.changed()
        return socket

    # The methods. An argument that is not named here is a violation.

    def _auth_test(self):
        return {"team": "Acme", "team_id": TEAM, "user": "stellwerk", "user_id": BOT, "bot_id": BOT_ID}

    def _apps_connections_open(self):
        self.tickets.append(f"ticket-{next(self._numbers)}-stand-in")
        self._unused_tickets.add(self.tickets[-1])
        return {"url": self.socket_url or f"ws://127.0.0.1:{self.port}/link?ticket={self.tickets[-1]}"}

    def _chat_postMessage(
        self, channel, text="", thread_ts=None, metadata=None, unfurl_links=True, unfurl_media=True, blocks=None
    ):
        self._require(not (unfurl_links or unfurl_media), "Slack would fetch what a model linked to")
        self._check_text(text)
        self._check_root(channel, thread_ts)
        if blocks and (fault := blocks_fault(blocks)):
            raise Refusal("invalid_blocks", errors=[fault])
        self._require(not re.search("<[!@]", json.dumps(blocks)), f"blocks may ping: {blocks}")
        message = self._add(channel, BOT, text, thread_ts)
        message.blocks = blocks
        self._mark(message, metadata)
        return {"channel": channel, "ts": message.ts}

    def _chat_update(self, channel, ts, text="", blocks=None, parse="client", metadata=None):
        message = self._own(channel, ts)
        if message.streaming:
            raise Refusal("streaming_state_conflict")
        if len(text) > 4000:
            raise Refusal("msg_too_long")
        self._check_text(text)
        self._require(parse == "none", "an edit would be parsed for names")
        self._require(blocks == [] or not message.is_markdown, "the stream's blocks would stay, and hide the text")
        message.text, message.is_markdown = text, False
        message.blocks = message.blocks if blocks is None else blocks
        self._mark(message, metadata)
        return {"channel": channel, "ts": ts}

    def _chat_delete(self, channel, ts):
        if self._own(channel, ts).streaming:
            raise Refusal("streaming_state_conflict")
        del self.channels[channel][ts]
        return {}

    def _chat_startStream(self, channel, thread_ts, markdown_text="", recipient_user_id=None, recipient_team_id=None):
        self._check_root(channel, thread_ts)
        if not (channel.startswith("D") or (recipient_user_id and recipient_team_id)):
            raise Refusal("missing_recipient_user_id")
        message = self._add(channel, BOT, "", thread_ts)
        message.is_markdown = message.streaming = True
        return self._append(channel, message.ts, markdown_text)

    def _chat_appendStream(self, channel, ts, markdown_text):
        self._require(markdown_text, "an empty append")
        return self._append(channel, ts, markdown_text)

    def _chat_stopStream(self, channel, ts, markdown_text="", metadata=None):
        answer = self._append(channel, ts, markdown_text)
        self.channels[channel][ts].streaming = False
        self._mark(self.channels[channel][ts], metadata)
        return answer

    def _agents_sessions_setStatus(self, channel_id, thread_ts, status):
        self._require(status in ("processing", "active", "suspended", "closed"), f"the status {status}")
        self._check_root(channel_id, thread_ts)
        self.statuses[channel_id, thread_ts] = status
        return {}

    def _reactions_add(self, channel, timestamp, name):
        if name in (reactions := self._message(channel, timestamp).reactions):
            raise Refusal("already_reacted")
        reactions.add(name)
        return {}

    def _reactions_remove(self, channel, timestamp, name):
        if name not in (reactions := self._message(channel, timestamp).reactions):
            raise Refusal("no_reaction")
        reactions.remove(name)
        return {}

    def _conversations_history(self, channel, oldest="0", **paging):
        outside_threads = [m for m in reversed(self.channels[channel].values()) if not m.thread_ts]
        return self._page([m for m in outside_threads if float(m.ts) > float(oldest)], **paging)

    def _conversations_replies(self, channel, ts, oldest="0", **paging):
        if ts not in self.channels[channel]:
            raise Refusal("thread_not_found")
        replies = [m for m in self.channels[channel].values() if m.thread_ts == ts and float(m.ts) > float(oldest)]
        return self._page([self.channels[channel][ts], *replies], **paging)

    def _users_conversations(self, types, limit, cursor="0", exclude_archived="0"):
        wanted = types.split(",")
        if lacking := [_LISTING[each] for each in wanted if _LISTING[each] not in self.scopes]:
            raise Refusal("missing_scope", needed=",".join(lacking))
        kinds = {"D": "im", "G": "private_channel", "C": "public_channel"}
        found = [{"id": id, "is_im": id[0] == "D"} for id in self.channels if kinds[id[0]] in wanted]
        end = int(cursor) + int(limit)
        more = {"next_cursor": str(end) if end < len(found) else ""}
        return {"channels": found[int(cursor) : end], "response_metadata": more}

    def _users_info(self, user, include_locale="0"):
        about = self.users.get(user, {"real_name": f"Person {user}"})
        found = {"id": user, "real_name": about["real_name"], "profile": {"display_name": ""}}
        return {"user": found | ({"locale": about.get("locale", "en-US")} if include_locale == "1" else {})}

    def _files_info(self, file):
        if file not in self.files:
            raise Refusal("file_not_found")
        return {"file": self.files[file][0]}

    def _files_getUploadURLExternal(self, filename, length):
        file_id = f"F{next(self._numbers)}"
        self.files[file_id] = {"id": file_id, "name": filename, "size": int(length), "shares": {}}, None
        return {"upload_url": f"{self.url}/upload/{file_id}", "file_id": file_id}

    def _files_completeUploadExternal(self, files, channel_id, thread_ts=None):
        [(about, content)] = [self.files[each["id"]] for each in json.loads(files)]
        self._require(content is not None and not about["shares"], "a file that is not uploaded, or shared already")
        self._check_root(channel_id, thread_ts)
        if self.shares_files:
            message = self._add(channel_id, BOT, "", thread_ts)
            message.files, about["shares"] = [about], {"private": {channel_id: [{"ts": message.ts}]}}
        return {"files": [{"id": about["id"], "title": about["name"]}]}

    def _page(self, messages, limit="100", cursor="0", include_all_metadata="0"):
        end = int(cursor) + min(int(limit), 1000)
        page = [self._view(message, include_all_metadata == "1") for message in messages[int(cursor) : end]]
        more = end < len(messages)
        return {"messages": page, "has_more": more} | ({"response_metadata": {"next_cursor": str(end)}} if more else {})

    def _view(self, message, with_metadata=False):
        view = {"type": "message", "ts": message.ts, "user": message.user, "text": message.text}
        optional = {
            "thread_ts": message.ts if message.reply_count else message.thread_ts,
            "reply_count": message.reply_count,
            "bot_id": message.user == BOT and BOT_ID,
            "metadata": with_metadata and message.metadata,
            "files": message.files,
        }
        return view | {name: value for name, value in optional.items() if value}

    def _next_ts(self):
        self._microseconds = max(time.time_ns() // 1000, self._microseconds + 1)
        return f"{self._microseconds // 10**6}.{self._microseconds % 10**6:06}"

    def _add(self, channel, user, text, thread_ts):
        message = Message(self._next_ts(), user, text, thread_ts)
        if root := self.channels[channel].get(thread_ts):
            root.reply_count += 1
        self.channels[channel][message.ts] = message
        return message

    def _message(self, channel, ts):
        if ts not in self.channels[channel]:
            raise Refusal("message_not_found")
        return self.channels[channel][ts]

    def _own(self, channel, ts):
        if (message := self._message(channel, ts)).user != BOT:
            raise Refusal("cant_update_message")
        return message

    def _append(self, channel, ts, markdown):
        if not (message := self._own(channel, ts)).streaming:
            raise Refusal("message_not_in_streaming_state")
        if len(message.text + markdown) > 12_000:
            raise Refusal("msg_too_long")
        message.text += markdown
        self._require(not may_ping(message.text), f"a stream may ping: {message.text!r}")
        return {"channel": channel, "ts": ts}

    def _mark(self, message, metadata):
        if metadata and self.keeps_metadata:
            self._require(re.fullmatch(r"[\w-]+", metadata["event_type"]), "metadata that Slack would drop")
            message.metadata = metadata

    def _check_text(self, text):
        if not text:
            raise Refusal("no_text")
        self._require(not (fault := mrkdwn_fault(text)), f"{fault}: {text[:200]!r}")

    def _check_root(self, channel, thread_ts):
        root = self.channels[channel].get(thread_ts)
        self._require(thread_ts is None or (root and not root.thread_ts), f"{thread_ts} is no thread's root")

    def _require(self, condition, violation):
        if not condition:
            self.violations.append(violation)
