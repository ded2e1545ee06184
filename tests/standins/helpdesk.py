"""The conversation APIs of Chatwoot and LiveDesk, and the webhooks that they send."""

import base64
import json
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

from aiohttp import web

from tests.standins.liquid import runs_liquid
from tests.standins.sending import Sending

ACCOUNT, INBOX = 7, 3
PERSON = {"id": 11, "name": "Grace", "type": "user"}
WIDGET = "Channel::WebWidget"
_ITEM_KEYS = {"input_select": {"title", "value"}, "cards": {"title", "description", "media_url", "actions"}}
TYPES = ["incoming", "outgoing", "activity", "template"]


def refusal(status, message, **headers):
    return web.json_response({"error": message}, status=status, headers=headers)


@dataclass
class Conversation:
    id: int
    status: str
    channel: str
    assignee: dict | None = None
    team: dict | None = None
    updated_at: float = field(default_factory=time.time)
    messages: list = field(default_factory=list)

    @property
    def contact(self):
        return {"id": 1_000_000 + self.id, "name": "Ada"}

    def view(self):
        return {
            "id": self.id,
            "inbox_id": INBOX,
            "status": self.status,
            "can_reply": True,
            "additional_attributes": {"browser_language": "en"},
            "meta": {"sender": {**self.contact, "type": "contact"}, "assignee": self.assignee, "team": self.team},
            "channel": self.channel,
            "last_activity_at": int(self.updated_at),
            "updated_at": self.updated_at,
        }


class DeskApi(Sending):
    """A subclass says who a request's `sender` is, and which status a `new` conversation has, in which `channel`."""

    def __init__(self, root):
        super().__init__()
        self.app.router.add_post(root + "/conversations/{id}/{action}", self._act)
        self.ids = count(1)
        self.secrets = []
        self.conversations = {}
        self.typing = []
        self.uploads = {}
        """By URL, a file's name, media type and content."""

    def new_secret(self, kind):
        self.secrets.append(f"{kind}-secret-{next(self.ids):04}")
        return self.secrets[-1]

    def conversation(self, number):
        if number not in self.conversations:
            self.conversations[number] = Conversation(number, self.new, self.channel)
        return self.conversations[number]

    def add(self, number, content, kind="incoming", **fields):
        """Gives the webhook's payload."""
        conversation = self.conversation(number)
        conversation.updated_at = time.time()
        message = {"id": next(self.ids), "content": content, "content_type": "text", "content_attributes": {}}
        message |= {"private": False, "sender": conversation.contact if kind == "incoming" else None, **fields}
        conversation.messages.append({"message_type": TYPES.index(kind), "created_at": int(time.time()), **message})
        return self.created(number)

    def created(self, number, message=None):
        """The webhook's payload for a message, by default the latest."""
        conversation = self.conversations[number]
        message = message or conversation.messages[-1]
        return {
            **message,
            "event": "message_created",
            "message_type": TYPES[message["message_type"]],
            "created_at": f"{datetime.fromtimestamp(message['created_at'], UTC):%Y-%m-%dT%H:%M:%S}.000Z",
            "account": {"id": ACCOUNT},
            "inbox": {"id": INBOX},
            "conversation": conversation.view(),
        }

    def change(self, number, event="conversation_status_changed", **fields):
        """Gives the webhook's payload."""
        conversation = self.conversation(number)
        vars(conversation).update(fields)
        self.add(number, "The conversation was changed.", "activity")
        return {**conversation.view(), "event": event}

    async def read(self, request):
        return await request.json()

    async def _act(self, request):
        number, body = int(request.match_info["id"]), await self.read(request)
        try:
            if not (sender := self.sender(request)):
                return refusal(401, "Invalid Access Token")
            if number not in self.conversations:
                return refusal(404, "Resource could not be found")
            return getattr(self, request.match_info["action"])(request, sender, number, **body)
        except (TypeError, AttributeError, AssertionError) as error:
            self.violations.append(f"{request.path}: {error!r}")
            return refusal(422, "Invalid")
        finally:
            self.changed()

    def messages(self, request, sender, number, content, private, content_attributes=None):
        assert 0 < len(content) <= 150_000 and not runs_liquid(content), content
        return self.post(request, sender, number, content, private, content_attributes)

    def post(self, request, sender, number, content, private, content_attributes, **fields):
        if self.down:
            return web.Response(status=503, text="<html>Service Unavailable</html>")
        if number in self.blocked:
            return refusal(403, "This conversation cannot be answered")
        if wait := self.throttled.pop(number, None):
            return refusal(429, "Retry later", **{"Retry-After": str(wait)})
        if sum(m["created_at"] > time.time() - 60 for m in self.conversations[number].messages[-200:]) == 200:
            return web.json_response({"message": "Too many messages"}, status=422)
        arrives = self.dropped.pop(number, None)
        if arrives is not False:
            attributes = content_attributes if self.keeps_attributes else {}
            self.add(
                number, content, "outgoing", sender=sender, private=private, content_attributes=attributes, **fields
            )
        if arrives is not None:
            return self.hang_up(request)
        return web.json_response(self.conversations[number].messages[-1])

    def toggle_status(self, request, sender, number, status):
        assert status in ("open", "pending", "resolved", "snoozed")
        self.change(number, status=status)
        return web.json_response({"payload": {"success": True, "current_status": status}})


class LiveDeskApi(DeskApi):
    """Takes the worse case where its documentation is silent: our messages come back as a person's, unmarked.

    It checks each change of status, and here refuses one that changes nothing.
    """

    new = "open"
    channel = "Channel::Api"
    keeps_attributes = False
    key_owner = {"id": 1, "name": "Owner", "type": "user"}  # noqa: RUF012

    def __init__(self):
        super().__init__("/api/v2/accounts")
        self.api_key, self.api_secret = self.new_secret("key"), self.new_secret("api")

    def sender(self, request):
        pair = base64.b64encode(f"{self.api_key}:{self.api_secret}".encode()).decode()
        return self.key_owner if request.headers.get("Authorization") == f"Basic {pair}" else None

    def toggle_status(self, request, sender, number, status):
        if status == self.conversations[number].status:
            return refusal(422, "Invalid status transition")
        return super().toggle_status(request, sender, number, status)


class ChatwootApi(DeskApi):
    new = "pending"
    channel = WIDGET
    keeps_attributes = True

    def __init__(self):
        super().__init__(root := f"/api/v1/accounts/{ACCOUNT}")
        self.access_token = self.new_secret("administrator")
        self.signs = True
        self.bots = {}
        self.inbox_lookups = 0
        self.inboxes = {INBOX: None, INBOX + 1: None}
        for method, path, handler in (
            ("GET", "/agent_bots", lambda: list(self.bots.values())),
            ("POST", "/agent_bots", self.create_bot),
            ("GET", "/agent_bots/{id}", lambda id: self.bots[id]),
            ("PATCH", "/agent_bots/{id}", self._update_bot),
            ("GET", "/inboxes/{id}/agent_bot", self._bot_of),
            ("POST", "/inboxes/{id}/set_agent_bot", lambda id, agent_bot: self.inboxes.update({id: agent_bot})),
            ("GET", "/conversations", self._list),
            ("GET", "/conversations/{id}", lambda id: self.conversations[id].view()),
            ("GET", "/conversations/{id}/messages", self._page),
        ):
            self.app.router.add_route(method, root + path, self._for_administrators(handler))

    @property
    def bot(self):
        return next(iter(self.bots.values()))

    def sender(self, request):
        """As behind a proxy, which drops a header with underscores."""
        for bot in self.bots.values():
            if bot["access_token"] == request.headers.get("api-access-token"):
                return {"id": bot["id"], "name": bot["name"], "type": "agent_bot"}
        return None

    def create_bot(self, name, outgoing_url):
        bot = {"id": next(self.ids), "name": name, "outgoing_url": outgoing_url, "access_token": self.new_secret("bot")}
        self.bots[bot["id"]] = bot | ({"secret": self.new_secret("signing")} if self.signs else {})
        return self.bots[bot["id"]]

    async def read(self, request):
        if request.content_type != "multipart/form-data":
            return await request.json()
        form = dict(await request.post())
        return {
            "file": form.pop("attachments[]"),
            "content_attributes": json.loads(form.pop("content_attributes")),
            **form,
        }

    def messages(self, request, sender, number, content=None, private=False, content_attributes=None, **more):
        if file := more.pop("file", None):
            if file.filename.endswith(".exe"):
                return refusal(422, "Attachments type not supported")
            url = f"{self.url}/uploads/{next(self.ids)}"
            self.uploads[url] = file.filename, file.content_type, file.file.read()
            attachments = [{"file_type": "file", "data_url": url}]
            return self.post(request, sender, number, content, private, content_attributes, attachments=attachments)
        if not (kind := more.pop("content_type", None)):
            return super().messages(request, sender, number, content, private, content_attributes, **more)
        items = content_attributes["items"]
        assert self.conversations[number].channel == WIDGET, "Another inbox would show only the content"
        assert content and not runs_liquid(content), content
        assert items and all(item.keys() <= _ITEM_KEYS[kind] for item in items), items
        assert kind != "cards" or all(item["actions"] for item in items), items
        return self.post(request, sender, number, content, private, content_attributes, content_type=kind)

    def submit(self, number, message, item):
        """A press in the widget. Gives the webhook's payload."""
        message["content_attributes"]["submitted_values"] = [item]
        return self.created(number, message) | {"event": "message_updated"}

    def assignments(self, request, sender, number, team_id):
        self.change(number, team={"id": team_id})
        return web.json_response({"id": team_id})

    def toggle_typing_status(self, request, sender, number, typing_status):
        if not self.signs:
            return refusal(401, "Access to this endpoint is not authorized for bots")
        self.typing.append(typing_status)
        return web.Response()

    def _bot_of(self, id):
        self.inbox_lookups += 1
        return {"agent_bot": self.bots[self.inboxes[id]]} if self.inboxes[id] in self.bots else {}

    def _update_bot(self, id, name, outgoing_url):
        self.bots[id] |= {"name": name, "outgoing_url": outgoing_url}
        return self.bots[id]

    def _page(self, id, before="inf"):
        return {"payload": [each for each in self.conversations[id].messages if each["id"] < float(before)][-20:]}

    def _list(self, status, inbox_id, sort_by, page):
        found = [each for each in self.conversations.values() if (each.status, INBOX) == (status, int(inbox_id))]
        found.sort(key=lambda each: -each.updated_at)
        return {"data": {"payload": [each.view() for each in found[25 * (int(page) - 1) :][:25]]}}

    def _for_administrators(self, handler):
        async def handle(request):
            if request.headers.get("api-access-token") != self.access_token:
                return refusal(401, "Invalid Access Token")
            body = await request.json() if request.can_read_body else {}
            try:
                result = handler(*map(int, request.match_info.values()), **request.query, **body)
            except KeyError:
                return refusal(404, "Resource could not be found")
            self.changed()
            return web.Response() if result is None else web.json_response(result)

        return handle
