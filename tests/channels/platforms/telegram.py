import json
import re

from tests.channels.platforms import Hook, Platform
from tests.standins.telegram import BOT, BotApi, Refusal, flood

SECRET = "telegram-webhook-secret_0123"
HEADER = "X-Telegram-Bot-Api-Secret-Token"


def entities(text):
    """The commands and mentions that Telegram would find."""

    def units(piece):
        return len(piece.encode("utf-16-le", "replace")) // 2

    return [
        {
            "type": "bot_command" if found[0][0] == "/" else "mention",
            "offset": units(text[: found.start()]),
            "length": units(found[0]),
        }
        for found in re.finditer(r"(?<!\S)(/\w+(@\w+)?|@\w+)", text)
    ]


class Telegram(Platform):
    """A chat's number is its id, so that a negative one is a group."""

    kind = "telegram"

    def __init__(self):
        super().__init__(BotApi())

    def settings(self):
        return {"bot_token": self.server.token, "mode": "webhook", "webhook_secret": SECRET, "api_url": self.server.url}

    def secrets(self):
        return [SECRET, *(token.partition(":")[2] for token in self.server.tokens)]

    def update(self, chat, text=None, **fields):
        """An update with a message. A `sender` is its "from"."""
        self.server.chats.setdefault(chat, [])
        message = {
            "message_id": next(self.server.ids),
            "date": 1_800_000_000,
            "chat": {"id": chat, "type": "private" if chat > 0 else "supergroup"},
            "from": fields.pop("sender", {"id": abs(chat), "is_bot": False, "first_name": "Ada"}),
        }
        if text is not None:
            message |= {"text": text, "entities": entities(text)}
        if "caption" in fields:
            message["caption_entities"] = entities(fields["caption"])
        if fields.get("is_topic_message") and fields["message_thread_id"] != 1:
            self.server.topics.add((chat, fields["message_thread_id"]))
        return {"update_id": next(self.server.ids), "message": message | fields}

    def upload(self, content, **fields):
        file_id = f"file{len(self.server.files)}"
        self.server.files[file_id] = content
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(content), **fields}

    async def write(self, chat, text=None, **fields):
        """Deliver a message with any fields, and give it."""
        update = self.update(chat, text, **fields)
        await self.post_update(update)
        return update["message"]

    async def post_update(self, update):
        await self.deliver(json.dumps(update).encode())

    def event(self, chat, text, file=None):
        if not file:
            return json.dumps(self.update(chat, text)).encode()
        document = self.upload(file.content, file_name=file.name, mime_type=file.media_type)
        return json.dumps(self.update(chat, caption=text, document=document)).encode()

    def signed(self, body):
        return Hook(body, {HEADER: SECRET})

    def forgeries(self, body):
        return [Hook(body, {HEADER: SECRET[:-1]}), Hook(body, {HEADER: ""}), Hook(body)]

    def unwanted(self):
        updates = [
            self.update(1, "I am a bot", sender={**BOT, "id": 99}),
            self.update(1, pinned_message=self.update(1, "pinned")["message"]),
            self.update(1, location={"latitude": 1}),
            self.update(-1, "Not for the bot"),
            {"update_id": 1, "edited_message": self.update(1, "edited")["message"]},
            {"update_id": 2, "channel_post": self.update(-1, "news")["message"]},
            {"update_id": 3, "message": {"chat": {"id": 1}, "text": 5}},
        ]
        return [json.dumps(update).encode() for update in updates]

    def texts(self, chat):
        return [message["text"] for message in self.server.chats.get(chat, ())]

    def throttle(self, chat, seconds):
        self.server.faults["sendMessage", chat].append(flood(seconds))

    def drop(self, chat, *, arrives):
        self.server.faults["sendMessage", chat].append("unanswered" if arrives else "lost")

    def block(self, chat):
        self.server.refusals[chat] = Refusal(403, "Forbidden: bot was blocked by the user")

    def revoke(self):
        self.server.new_token()

    def outage(self, down):
        self.server.refusals[None] = Refusal(503, "Service Unavailable") if down else None


PLATFORMS = [Telegram]
