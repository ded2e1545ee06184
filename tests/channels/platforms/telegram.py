import json
import re
import time

from tests.channels.platforms import GROUP, Hook, Platform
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


def user(number):
    return {"id": number, "is_bot": False, "first_name": "Ada"}


class Telegram(Platform):
    """A chat's number is its id, so that a negative one is a group."""

    kind = "telegram"
    shows_parts = has_groups = True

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
            "date": int(time.time()),
            "chat": {"id": chat, "type": "private" if chat > 0 else "supergroup"},
            "from": fields.pop("sender", user(abs(chat))),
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
        return [message["text"] for message in self.server.chats.get(chat, ()) if "text" in message]

    def late_event(self, chat, text, seconds):
        return json.dumps(self.update(chat, text, date=int(time.time() - seconds))).encode()

    def buttons(self, chat):
        return {
            button["text"]: (self.server.view(chat, message["message_id"]), button["callback_data"])
            for message in self.server.chats[chat]
            for row in (message.get("reply_markup") or {}).get("inline_keyboard", ())
            for button in row
        }

    def press_update(self, chat, button, person=None):
        self.server.spinning.add(query_id := str(next(self.server.ids)))
        query = {"id": query_id, "from": user(person or chat), "chat_instance": "1"}
        return {"update_id": next(self.server.ids), "callback_query": query | {"message": button[0], "data": button[1]}}

    async def press(self, chat, button, person=None):
        await self.post_update(self.press_update(chat, button, person))
        await self.server.until(lambda: not self.server.spinning)

    def cards(self, chat):
        photos = [
            (each["picture"], *each["caption"].split("\n")) for each in self.server.chats[chat] if "photo" in each
        ]
        return [{"title": title, "text": text, "image": image, "link": link} for image, title, text, link in photos]

    def files(self, chat):
        return [
            (each["document"]["file_name"], each["content"]) for each in self.server.chats[chat] if "content" in each
        ]

    def refuse_program(self, chat):
        self.server.faults["sendDocument", chat].append(
            Refusal(400, "Bad Request: not enough rights to send documents")
        )

    async def say_in_group(self, person, text):
        """In reply to the bot's open question, or else with its name."""
        if question := self.buttons(GROUP).get("Yes") if GROUP in self.server.chats else None:
            await self.write(GROUP, text, sender=user(person), reply_to_message=question[0])
        else:
            await self.write(GROUP, f"@{BOT['username']}\n{text}", sender=user(person))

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
