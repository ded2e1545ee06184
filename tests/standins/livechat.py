"""LiveChat's Agent Chat and Configuration APIs, v3.6, as their documentation describes them."""

import base64
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

import aiohttp
from aiohttp import web

from tests.standins.sending import Sending

ACCOUNT, ORGANIZATION, CLIENT = "account-1", "organization-1", "client1"
MOST_BYTES = 16 * 1024

_STATUSES = {
    "authentication": 401,
    "authorization": 403,
    "missing_access": 403,
    "not_found": 404,
    "misdirected_request": 421,
    "too_many_requests": 429,
    "internal": 500,
    "service_unavailable": 503,
}
_CHAT_ACTIONS = {
    *("send_event", "send_typing_indicator", "transfer_chat", "set_routing_status", "upload_file"),
    *("get_chat", "list_chats", "list_threads"),
}
_WEBHOOK_ACTIONS = {
    *("incoming_chat", "incoming_event", "chat_deactivated", "chat_transferred"),
    *("user_added_to_chat", "user_removed_from_chat"),
}


class Refusal(Exception):
    def __init__(self, kind, message="It was refused.", **data):
        self.response = web.json_response(
            {"error": {"type": kind, "message": message, "data": data}}, status=_STATUSES.get(kind, 422)
        )


@dataclass
class Chat:
    id: str
    customer: str
    agents: dict
    """By id, the visibility of each agent who is in the chat."""
    former: dict = field(default_factory=dict)
    threads: list = field(default_factory=list)
    queued_for: list | None = None

    @property
    def thread(self):
        return self.threads[-1]

    @property
    def present(self):
        return [self.customer, *self.agents]

    def user(self, id):
        if id == self.customer:
            return {"id": id, "type": "customer", "name": "Ada", "present": True}
        about = {"visibility": (self.former | self.agents)[id], "present": id in self.agents}
        return {"id": id, "type": "agent", "name": id.partition("@")[0].title(), **about}

    def view(self):
        """The documentation does not say that `user_ids` drops one who leaves, so here it does not."""
        ids = [self.customer, *(self.former | self.agents)]
        return {"id": self.id, "users": [self.user(id) for id in ids], "thread": {**self.thread, "user_ids": ids}}

    def summary(self):
        view = self.view()
        last = {
            event["type"]: {"thread_id": each["id"], "event": event}
            for each in self.threads
            for event in each["events"]
        }
        thread = {key: view["thread"][key] for key in ("id", "user_ids", "active")}
        return {"id": self.id, "users": view["users"], "last_thread_summary": thread, "last_event_per_type": last}

    def start_thread(self):
        self.threads.append({"id": f"{self.id}T{len(self.threads)}", "active": True, "events": []})

    def add(self, author, **event):
        events = self.thread["events"]
        now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
        common = {"id": f"{self.thread['id']}_{len(events) + 1}", "created_at": now}
        events.append({**common, "type": "message", "visibility": "all", "author_id": author, **event})
        return {"chat_id": self.id, "thread_id": self.thread["id"], "event": events[-1]}

    def give_to(self, *agents):
        self.former, self.agents = self.former | self.agents, dict.fromkeys(agents, "all")


class LiveChatApi(Sending):
    def __init__(self):
        super().__init__()
        self.app.router.add_post("/v3.6/{area}/action/{action}", self._handle)
        self.ids = count(1)
        self.secrets = []
        self.access_token = self.new_secret("dal:personal")
        self.has_scopes = True
        self.region = None
        self.bots = {}
        self.bot_tokens = {}
        self.webhooks = []
        self.chats = {}
        self.calls = []
        self.typing = []
        self.uploads = {}
        """By URL, the name, media type and content."""
        self.faults = {}
        """By action, the error type for its next call."""

    def new_secret(self, kind):
        self.secrets.append(f"{kind}-secret-{next(self.ids):04}")
        return self.secrets[-1]

    @property
    def bot(self):
        return next(iter(self.bots.values()))

    def chat(self, number):
        """A new one is routed to the first bot."""
        if (id := f"CHAT{number}") not in self.chats:
            self.chats[id] = Chat(id, f"customer-{number}", {self.bot["id"]: "all"})
            self.chats[id].start_thread()
        return self.chats[id]

    def body(self, webhook, chat, payload):
        body = {"webhook_id": webhook["id"], "secret_key": webhook["secret_key"], "action": webhook["action"]}
        if "chat_presence_user_ids" in webhook.get("additional_data", ()):
            body["additional_data"] = {"chat_presence_user_ids": chat.present}
        return json.dumps({**body, "organization_id": ORGANIZATION, "payload": payload}).encode()

    async def emit(self, action, chat, **payload):
        """Post to each webhook whose filters let this through."""
        payload = {"chat_id": chat.id, "thread_id": chat.thread["id"], **payload}
        author = "customer" if payload.get("event", {}).get("author_id") == chat.customer else "agent"
        async with aiohttp.ClientSession() as http:
            for webhook in self.webhooks:
                filters = webhook.get("filters", {})
                if (
                    webhook["action"] == action
                    and any(bot["status"] != "offline" for bot in self.bots.values())
                    and filters.get("author_type", author) == author
                    and ("chat_presence" not in filters or self.bots.keys() & chat.agents.keys())
                ):
                    body = self.body(webhook, chat, {"chat": chat.view()} if action == "incoming_chat" else payload)
                    async with http.post(webhook["url"], data=body) as response:
                        assert response.status == 200, await response.text()

    async def _handle(self, request):
        is_upload = (action := request.match_info["action"]) == "upload_file"
        body = await request.post() if is_upload else await request.json()
        self.calls.append(action)
        try:
            self._require((action in _CHAT_ACTIONS) == (request.match_info["area"] == "agent"), "the wrong API")
            self._require(
                request.content_type == ("multipart/form-data" if is_upload else "application/json"), "bad body"
            )
            self._require("X-Author-Id" not in request.headers, "X-Author-Id was removed")
            if self.region and request.headers.get("X-Region") != self.region:
                raise Refusal("misdirected_request", region=self.region)
            caller = self._caller(request.headers.get("Authorization", ""), action)
            if fault := self.faults.pop(action, None):
                raise Refusal(fault)
            arrives = self.dropped.pop(body["chat_id"], None) if action == "send_event" else None
            result = arrives is False or getattr(self, action)(caller, **body)
            return web.json_response({} if result is None else result) if arrives is None else self.hang_up(request)
        except Refusal as refusal:
            return refusal.response
        except TypeError as error:
            self.violations.append(f"{action}: {error}")
            return Refusal("validation").response
        finally:
            self.changed()

    def _caller(self, authorization, action):
        if authorization == "Basic " + base64.b64encode(f"{ACCOUNT}:{self.access_token}".encode()).decode():
            if not self.has_scopes and action != "issue_bot_token":
                raise Refusal("authorization", "Missing scope")
            return "owner@example.com"
        if bot_id := self.bot_tokens.get(authorization.removeprefix("Bearer ")):
            self._require(action in _CHAT_ACTIONS, f"a bot called {action}")
            return bot_id
        raise Refusal("authentication", "Invalid access token")

    def _require(self, condition, fault):
        if not condition:
            self.violations.append(fault)
            raise Refusal("validation", fault)

    def _running(self, chat_id, member=None):
        if chat_id not in self.chats:
            raise Refusal("not_found")
        chat = self.chats[chat_id]
        if not chat.thread["active"]:
            raise Refusal("chat_inactive", "No active chat thread")
        if chat_id in self.blocked or (member and member not in chat.agents):
            raise Refusal("authorization", "Requester is not user of the chat")
        return chat

    def list_bots(self, caller, all):
        return [{name: bot[name] for name in ("id", "name")} for bot in self.bots.values()]

    def get_bot(self, caller, id):
        if id not in self.bots:
            raise Refusal("not_found")
        return {name: self.bots[id][name] for name in ("id", "name", "owner_client_id")}

    def create_bot(self, caller, name, owner_client_id, **settings):
        id, secret = f"{next(self.ids):032x}", self.new_secret("bot")
        self.bots[id] = {"id": id, "secret": secret, "owner_client_id": owner_client_id, "status": "offline"}
        self.update_bot(caller, id, name, **settings)
        return {"id": id, "secret": secret}

    def update_bot(self, caller, id, name, max_chats_count=6, groups=()):
        self._require(max_chats_count <= 500, "too many chats")
        self._require(all(group["priority"] in ("first", "normal", "last") for group in groups), "bad priority")
        self.bots[id] |= {"name": name, "max_chats_count": max_chats_count, "groups": groups}

    def reset_bot_secret(self, caller, id, owner_client_id):
        self.bots[id]["secret"] = self.new_secret("bot")
        return {"secret": self.bots[id]["secret"]}

    def issue_bot_token(self, caller, bot_id, bot_secret, client_id, organization_id):
        bot = self.bots.get(bot_id, {})
        if (bot.get("secret"), bot.get("owner_client_id"), ORGANIZATION) != (bot_secret, client_id, organization_id):
            raise Refusal("authentication", "Invalid bot credentials")
        self.bot_tokens[token := self.new_secret("token")] = bot_id
        return {"token": token}

    def list_webhooks(self, caller, owner_client_id):
        shown = ("id", "url", "description", "action", "secret_key", "type", "filters", "owner_client_id")
        return [
            {name: webhook[name] for name in shown if name in webhook}
            for webhook in self.webhooks
            if webhook["owner_client_id"] == owner_client_id
        ]

    def register_webhook(self, caller, **webhook):
        self._require(webhook.keys() >= {"url", "action", "secret_key", "type", "owner_client_id"}, "fields missing")
        self._require(webhook["action"] in _WEBHOOK_ACTIONS and webhook["type"] == "bot", "unknown webhook")
        by_author = "author_type" in webhook.get("filters", {})
        self._require(not by_author or webhook["action"] == "incoming_event", "author_type is for events")
        if sum(other["action"] == webhook["action"] for other in self.webhooks) == 3:
            raise Refusal("limit_reached", "Too many webhooks")
        self.webhooks.append({"id": f"hook{next(self.ids)}", **webhook})
        return {"id": self.webhooks[-1]["id"]}

    def unregister_webhook(self, caller, id, owner_client_id):
        self.webhooks = [webhook for webhook in self.webhooks if webhook["id"] != id]

    def set_routing_status(self, caller, status, agent_id):
        self._require(status in ("accepting_chats", "not_accepting_chats", "offline"), "unknown status")
        self.bots[agent_id]["status"] = status

    def send_event(self, caller, chat_id, event):
        if self.down:
            raise Refusal("service_unavailable")
        if self.throttled.pop(chat_id, None):
            raise Refusal("too_many_requests")
        if event["type"] == "rich_message":
            self._check_rich_message(event["template_id"], event["elements"])
        elif event["type"] == "file":
            self._require(event["url"] in self.uploads, "a file that was not uploaded")
        else:
            self._require(event["type"] == "message" and 0 < len(event["text"].encode()) <= MOST_BYTES, "bad text")
        return {"event_id": self._running(chat_id, caller).add(caller, **event)["event"]["id"]}

    def _check_rich_message(self, template, elements):
        self._require(0 < len(elements) <= {"cards": 10, "quick_replies": 1}.get(template, 0), "bad elements")
        for element in elements:
            buttons = element.get("buttons", [])
            self._require(element["title"] and element.keys() <= {"title", "subtitle", "image", "buttons"}, "bad card")
            is_whole = all(each.keys() == {"type", "text", "value", "postback_id", "user_ids"} for each in buttons)
            self._require(is_whole and len(buttons) <= 13, "bad buttons")

    def upload_file(self, caller, file):
        content = file.file.read()
        self._require(len(content) <= 10 << 20, "a file that is too large")
        if file.filename.endswith(".exe"):
            raise Refusal("validation", "Executable files are not allowed")
        self.uploads[url := f"{self.url}/cdn/{next(self.ids)}"] = file.filename, file.content_type, content
        return {"url": url}

    def send_typing_indicator(self, caller, chat_id, is_typing):
        self._running(chat_id, caller)
        self.typing.append(is_typing)

    def transfer_chat(self, caller, id, target=None, ignore_agents_availability=False, ignore_requester_presence=False):
        chat = self._running(id, None if ignore_requester_presence else caller)
        kind, ids = (target["type"], target["ids"]) if target else ("group", [0])
        self._require(all(isinstance(each, int if kind == "group" else str) for each in ids), "ids of the wrong type")
        if kind == "group" and not ignore_agents_availability:
            raise Refusal("agent_offline", "No agent is available")
        chat.give_to(*(ids if kind == "agent" else ()))
        chat.queued_for = ids if kind == "group" else None

    def get_chat(self, caller, chat_id):
        return self.chats[chat_id].view()

    def list_threads(self, caller, chat_id):
        return {"threads": self.chats[chat_id].threads[:-4:-1]}

    def list_chats(self, caller, filters=None, limit=None, page_id=None):
        self._require(not (page_id and (filters or limit)) and (limit or 10) <= 100, "bad paging")
        start, limit = map(int, page_id.split("+")) if page_id else (0, limit or 10)
        running = [chat for chat in self.chats.values() if chat.thread["active"]]
        more = {"next_page_id": f"{start + limit}+{limit}"} if start + limit < len(running) else {}
        return {"chats_summary": [chat.summary() for chat in running[start : start + limit]], **more}
