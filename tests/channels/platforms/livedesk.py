import hmac
import json
import time

from tests.channels.platforms import Hook, Platform
from tests.channels.platforms.livechat import make_reachable
from tests.standins.helpdesk import ACCOUNT, INBOX, PERSON, ChatwootApi, LiveDeskApi

SECRET = "help-desk-url-secret-0123"


class HelpDesk(Platform):
    """A chat's number is its conversation's id."""

    def secrets(self):
        return [SECRET, *self.server.secrets]

    def event(self, chat, text, file=None):
        if not file:
            return json.dumps(self.server.add(chat, text)).encode()
        kind = "image" if file.media_type.startswith("image/") else "file"
        attachment = {"file_type": kind, "data_url": self.server.serve(file), "file_size": len(file.content)}
        return json.dumps(self.server.add(chat, text, attachments=[attachment])).encode()

    async def tell(self, payload):
        await self.deliver(json.dumps(payload).encode())

    def signed(self, body):
        return Hook(body, query={"secret": SECRET})

    def forgeries(self, body):
        return [Hook(body), *(Hook(body, query={"secret": wrong}) for wrong in ("", "wrong", "ß", SECRET[:-1]))]

    def unwanted(self):
        add = self.server.add
        payloads = [
            add(99, "A note", "outgoing", sender=PERSON, private=True),
            add(99, "A note", private=True),
            add(99, "Of a bot", "outgoing", sender={"id": 5, "type": "agent_bot"}),
            add(99, "Of a campaign", "outgoing", sender=PERSON, additional_attributes={"campaign_id": 1}),
            add(99, "Give us your address", "template"),
            add(99, None),
            add(99, "Edited") | {"event": "message_updated"},
            self.server.change(99, "conversation_opened", status="open", assignee=PERSON),
        ]
        return [json.dumps(payload).encode() for payload in payloads]

    def texts(self, chat):
        return [m["content"] for m in self._sent(chat) if m["content"] and m["content_type"] != "cards"]

    def late_event(self, chat, text, seconds):
        self.server.add(chat, text)
        self.server.conversation(chat).messages[-1]["created_at"] -= seconds
        return json.dumps(self.server.created(chat)).encode()

    def _sent(self, chat):
        messages = self.server.conversation(chat).messages
        return [m for m in messages if m["message_type"] == 1 and not m["private"] and m["sender"] != PERSON]

    def throttle(self, chat, seconds):
        self.server.throttled[chat] = seconds

    def drop(self, chat, *, arrives):
        self.server.dropped[chat] = arrives

    def block(self, chat):
        self.server.blocked.add(chat)

    def outage(self, down):
        self.server.down = down


class LiveDesk(HelpDesk):
    kind = "livedesk"

    def __init__(self):
        super().__init__(LiveDeskApi())

    def settings(self):
        credentials = {"api_key": self.server.api_key, "api_secret": self.server.api_secret}
        return {**credentials, "webhook_secret": SECRET, "api_url": self.server.url}

    def revoke(self):
        self.server.api_secret = self.server.new_secret("api")


class Chatwoot(HelpDesk):
    kind = "chatwoot"
    _sets_up = True
    finds_markers = shows_parts = True

    def __init__(self):
        super().__init__(ChatwootApi())

    def settings(self):
        account = {"account_id": ACCOUNT, "access_token": self.server.access_token, "inboxes": [INBOX]}
        return {**account, "webhook_secret": SECRET, "api_url": self.server.url}

    async def connect(self, site, name="line", **settings):
        await make_reachable(site)
        self.server.inbox_lookups = 0
        self._sets_up = settings.get("access_token", True)
        return await super().connect(site, name, **settings)

    async def ready(self):
        await self.server.until(lambda: not self._sets_up or (self.server.inbox_lookups and self.server.inboxes[INBOX]))

    def signed(self, body, age=0, secret=None):
        if not self.server.signs:
            return super().signed(body)
        sent_at = str(int(time.time() - age))
        digest = hmac.digest((secret or self.server.bot["secret"]).encode(), f"{sent_at}.".encode() + body, "sha256")
        headers = {"X-Chatwoot-Timestamp": sent_at, "X-Chatwoot-Signature": f"sha256={digest.hex()}"}
        return Hook(body, headers, {"secret": SECRET})

    def forgeries(self, body):
        genuine = self.signed(body)
        return [
            self.signed(body, secret="wrong"),
            self.signed(body, age=400),
            self.signed(body, age=-400),
            Hook(body + b" ", genuine.headers, genuine.query),
            Hook(body, genuine.headers | {"X-Chatwoot-Timestamp": "9" * 5000}, genuine.query),
            Hook(body, query=genuine.query),
        ]

    def unwanted(self):
        of_another_account = self.server.add(98, "hello") | {"account": {"id": ACCOUNT + 1}}
        del self.server.conversations[98]
        return [*super().unwanted(), json.dumps(of_another_account).encode()]

    def buttons(self, chat):
        return {item["title"]: (message, item) for message, item in self._items(chat, "input_select")}

    async def press(self, chat, button, person=None):
        await self.tell(self.server.submit(chat, *button))

    def cards(self, chat):
        return [
            {"title": it["title"], "text": it["description"], "image": it["media_url"], "link": it["actions"][0]["uri"]}
            for _, it in self._items(chat, "cards")
        ]

    def files(self, chat):
        return [
            self.server.uploads[each["data_url"]][::2] for m in self._sent(chat) for each in m.get("attachments", ())
        ]

    def _items(self, chat, kind):
        messages = (each for each in self._sent(chat) if each["content_type"] == kind)
        return [(message, item) for message in messages for item in message["content_attributes"]["items"]]

    def revoke(self):
        self.server.access_token = self.server.new_secret("administrator")
        self.server.bot["access_token"] = self.server.new_secret("bot")


PLATFORMS = [LiveDesk, Chatwoot]
