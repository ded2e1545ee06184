import json
from datetime import UTC, datetime, timedelta

from tests.channels.platforms import Hook, Platform
from tests.standins.livechat import ACCOUNT, CLIENT, ORGANIZATION, LiveChatApi

SECRET = "livechat-webhook-secret-0123"


async def make_reachable(site):
    """For a platform whose webhooks the adapter registers."""
    if "public_url" not in site.settings:
        site.settings["public_url"] = site.url
        await site.restart()


class LiveChat(Platform):
    kind = "livechat"
    finds_markers = shows_parts = True

    def __init__(self):
        super().__init__(LiveChatApi())

    def settings(self):
        ids = {"account_id": ACCOUNT, "organization_id": ORGANIZATION, "client_id": CLIENT}
        return {**ids, "access_token": self.server.access_token, "webhook_secret": SECRET, "api_url": self.server.url}

    def secrets(self):
        return [SECRET, *self.server.secrets]

    async def connect(self, site, name="line", **settings):
        await make_reachable(site)
        self.server.calls.clear()
        return await super().connect(site, name, **settings)

    async def ready(self):
        await self.server.until(lambda: "set_routing_status" in self.server.calls)

    def event(self, chat, text, file=None):
        chat = self.server.chat(chat)
        if file:
            about = {"name": file.name, "content_type": file.media_type, "url": self.server.serve(file)}
            return self.body(chat, chat.add(chat.customer, type="file", alternative_text=text, **about))
        return self.body(chat, chat.add(chat.customer, text=text))

    def body(self, chat, payload, action="incoming_event"):
        webhook = {"id": "hook", "action": action, "secret_key": SECRET, "additional_data": ["chat_presence_user_ids"]}
        return self.server.body(webhook, chat, payload)

    def signed(self, body):
        """The secret is a field of the body, so bytes without it can only be genuine as its payload."""
        if SECRET.encode() in body:
            return Hook(body)
        return Hook(json.dumps({"secret_key": SECRET, "payload": body.decode(errors="replace")}).encode())

    def forgeries(self, body):
        return [
            Hook(body.replace(SECRET.encode(), b"wrong")),
            Hook(body.replace(SECRET.encode(), "ß".encode())),
            Hook(body.replace(b"secret_key", b"no_secret_key")),
            Hook(b"{"),
        ]

    def unwanted(self):
        chat = self.server.chat(99)
        return [
            self.body(chat, chat.add(self.server.bot["id"], text="The bot's own message")),
            self.body(chat, chat.add("grace@example.com", text="A note", visibility="agents")),
            self.body(chat, chat.add(chat.customer, type="custom", content={})),
            self.body(chat, {"chat_id": chat.id}, "chat_deactivated"),
            self.body(chat, {"chat_id": chat.id, "transferred_to": {"group_ids": [2]}}, "chat_transferred"),
        ]

    def texts(self, chat):
        """The title of quick replies looks like a message."""
        events = (event for event in self._sent(chat) if "text" in event or event.get("template_id") == "quick_replies")
        return [event.get("text") or event["elements"][0]["title"] for event in events]

    def late_event(self, chat, text, seconds):
        chat, at = self.server.chat(chat), datetime.now(UTC) - timedelta(seconds=seconds)
        return self.body(chat, chat.add(chat.customer, text=text, created_at=f"{at:%Y-%m-%dT%H:%M:%S.%fZ}"))

    def buttons(self, chat):
        offers = self._elements(chat, "quick_replies")
        return {each["text"]: (event, each) for event, element in offers for each in element["buttons"]}

    def press_event(self, chat, button):
        chat, (event, pressed) = self.server.chat(chat), button
        postback = {"id": pressed["postback_id"], "thread_id": chat.thread["id"], "event_id": event["id"]}
        return self.body(chat, chat.add(chat.customer, text=pressed["text"], postback=postback))

    async def press(self, chat, button, person=None):
        await self.deliver(self.press_event(chat, button))

    def cards(self, chat):
        return [
            {
                "title": it["title"],
                "text": it["subtitle"],
                "image": it["image"]["url"],
                "link": it["buttons"][0]["value"],
            }
            for _, it in self._elements(chat, "cards")
        ]

    def files(self, chat):
        return [self.server.uploads[event["url"]][::2] for event in self._sent(chat) if event["type"] == "file"]

    def _sent(self, chat):
        events = (event for thread in self.server.chat(chat).threads for event in thread["events"])
        return [event for event in events if event["author_id"] in self.server.bots]

    def _elements(self, chat, template):
        rich = (event for event in self._sent(chat) if event.get("template_id") == template)
        return [(event, element) for event in rich for element in event["elements"]]

    def throttle(self, chat, seconds):
        self.server.throttled[f"CHAT{chat}"] = seconds

    def drop(self, chat, *, arrives):
        self.server.dropped[f"CHAT{chat}"] = arrives

    def block(self, chat):
        self.server.blocked.add(f"CHAT{chat}")

    def revoke(self):
        self.server.access_token = self.server.new_secret("dal:personal")
        self.server.bot_tokens.clear()

    def outage(self, down):
        self.server.down = down


PLATFORMS = [LiveChat]
