"""A Bot API server for one bot, with the documented parameters, limits and errors."""

import asyncio
import json
import re
import time
from collections import defaultdict
from contextlib import suppress
from itertools import combinations, count

from aiohttp import web
from yarl import URL

from tests.standins.base import StandIn

BOT = {"id": 7000000001, "is_bot": True, "first_name": "Shop", "username": "Shop_Bot"}

METHODS = {
    "getMe": "",
    "getWebhookInfo": "",
    "setWebhook": "url! secret_token allowed_updates max_connections drop_pending_updates",
    "deleteWebhook": "drop_pending_updates",
    "getUpdates": "offset limit timeout allowed_updates",
    "getMyCommands": "scope language_code",
    "setMyCommands": "commands! scope language_code",
    "getFile": "file_id!",
    "sendMessage": "chat_id! text! entities message_thread_id direct_messages_topic_id link_preview_options "
    "reply_parameters reply_markup",
    "sendPhoto": "chat_id! photo! caption caption_entities message_thread_id direct_messages_topic_id "
    "reply_parameters reply_markup",
    "sendDocument": "chat_id! document! message_thread_id direct_messages_topic_id",
    "answerCallbackQuery": "callback_query_id!",
    "editMessageReplyMarkup": "chat_id! message_id! reply_markup",
    "sendMessageDraft": "chat_id! draft_id! text entities message_thread_id can_stop",
    "editMessageText": "chat_id! message_id! text! entities link_preview_options reply_markup",
    "sendChatAction": "chat_id! action! message_thread_id",
    "deleteMessage": "chat_id! message_id!",
}
"""The parameters that a method takes. Those with "!" are required."""

_STRINGS = {
    "url",
    "secret_token",
    "language_code",
    "file_id",
    "text",
    "action",
    "photo",
    "caption",
    "callback_query_id",
}
_STYLES = {"bold", "italic", "underline", "strikethrough", "spoiler"}
_FIXED = {"code", "pre"}


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


def flood(seconds):
    return Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


def covered(text, entity):
    """Raises for an entity that cuts a character in two."""
    return text.encode("utf-16-le")[2 * entity["offset"] :][: 2 * entity["length"]].decode("utf-16-le")


def text_fault(text, entities):
    """Why Telegram would refuse this message or drop some of its formatting, or None."""
    size = len(text.encode("utf-16-le")) // 2
    if not text.strip():
        return "message text is empty"
    if size > 4096:
        return "message is too long"
    if len(entities) > 100 or len(text) + sum(len(entity.get("url", "")) for entity in entities) > 9500:
        return "ENTITIES_TOO_LONG"
    for entity in entities:
        if entity["type"] not in {*_STYLES, *_FIXED, "text_link", "blockquote"}:
            return f"can't parse MessageEntity: unsupported type {entity['type']}"
        if entity["offset"] < 0 or not 0 < entity["length"] <= size - entity["offset"] or not covered(text, entity):
            return f"entity beyond the end of the text: {entity}"
        if entity["type"] == "text_link" and not re.match(r"(?i)https?://[^/?#\s]+\.[^/?#\s]", entity["url"]):
            return f"entity URL '{entity['url']}' is invalid: Wrong HTTP URL"
    ranges = [(entity["offset"], entity["offset"] + entity["length"], entity["type"]) for entity in entities]
    for (start, end, kind), (start2, end2, kind2) in combinations(ranges, 2):
        if start < end2 and start2 < end:
            nested = (start <= start2 and end2 <= end) or (start2 <= start and end <= end2)
            if not nested or kind == kind2 or ({kind, kind2} & _FIXED and "blockquote" not in (kind, kind2)):
                return f"{kind} and {kind2} cannot overlap like this"
    return None


class BotApi(StandIn):
    """`faults[method, chat]` lists what happens to the next such calls: a `Refusal`, "lost" or "unanswered"."""

    def __init__(self):
        super().__init__()
        self.app.router.add_post("/bot{token}/{method}", self._call)
        self.app.router.add_get("/file/bot{token}/documents/{id}", self._file)
        self.tokens = []
        self.new_token()
        self.calls = defaultdict(list)
        self.chats = {}
        """The bot's messages in each chat that it knows."""
        self.topics = set()
        self.files = {}
        self.updates = []
        self.spinning = set()
        """The ids of the presses that the bot has not answered."""
        self.webhook = {}
        self.webhook_info = {}
        self.commands = {}
        self.faults = defaultdict(list)
        self.refusals = {}
        """By chat, for all calls. The key None is for all sends."""
        self.ids = count(1000)
        self.floods = 0
        """How often the client went over a rate limit."""
        self._free_at = defaultdict(float)
        self._poller = None

    def new_token(self):
        self.token = f"{BOT['id']}:AAH-stand_in-token-number-{len(self.tokens):08}"
        self.tokens.append(self.token)

    def queue(self, *updates):
        self.updates += updates
        self.changed()

    def view(self, chat_id, message_id):
        """One of the bot's messages, as Telegram gives it."""
        message = self._find(chat_id, message_id, "show")
        shown = ("message_id", "text", "entities", "photo", "caption", "document", "reply_markup", "message_thread_id")
        view = {name: message[name] for name in shown if message.get(name)}
        view |= {"is_topic_message": True} if "message_thread_id" in view else {}
        chat = {"id": chat_id, "type": "private" if chat_id > 0 else "supergroup"}
        return {**view, "date": int(time.time()), "chat": chat, "from": BOT}

    async def _call(self, request):
        method = request.match_info["method"]
        try:
            if request.match_info["token"] != self.token:
                raise Refusal(401, "Unauthorized")
            given = self._parameters(method, await request.post())
            self.calls[method].append(given)
            chat = given.get("chat_id")
            faults = self.faults.get((method, chat))
            fault = faults.pop(0) if faults else chat and (self.refusals.get(chat) or self.refusals.get(None))
            if isinstance(fault, Refusal):
                raise fault
            handler = getattr(self, "_" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), method))
            result = None if fault == "lost" else handler(**given)
            if fault:
                request.transport.close()
            return web.json_response({"ok": True, "result": await result if method == "getUpdates" else result})
        except Refusal as refusal:
            return web.json_response(refusal.body, status=refusal.status)
        finally:
            self.changed()

    def _parameters(self, method, form):
        self._require(method in METHODS, f"unknown method {method}")
        names = METHODS[method].split()
        required, known = {name[:-1] for name in names if name[-1] == "!"}, {name.rstrip("!") for name in names}
        self._require(required <= set(form) <= known, f"{method} cannot take {list(form)}")
        given = {name: value if name in {*_STRINGS, "document"} else json.loads(value) for name, value in form.items()}
        if "chat_id" in given:
            self._require(given["chat_id"] in self.chats, "chat not found")
        if "message_thread_id" in given:
            self._require((given["chat_id"], given["message_thread_id"]) in self.topics, "message thread not found")
        if given.get("text") or "text" in required:
            fault = text_fault(given["text"], given.get("entities", []))
            self._require(not fault, fault)
        for row in given.get("reply_markup", {"inline_keyboard": []})["inline_keyboard"]:
            self._require(len(row) <= 8 and all(button["text"] for button in row), "bad keyboard")
            self._require(all(0 < len(button["callback_data"].encode()) <= 64 for button in row), "BUTTON_DATA_INVALID")
        return given

    def _require(self, holds, description):
        """For what a correct client never does."""
        if not holds:
            self.violations.append(description)
            raise Refusal(400, f"Bad Request: {description}")

    def _count_message(self, chat_id):
        """30 a second for the bot, and 20 a minute in a group."""
        now = time.monotonic()
        for counter, many, seconds in [(None, 30, 1), (chat_id, 20, 60)][: 2 if chat_id < 0 else 1]:
            free_at = max(self._free_at[counter], now) + seconds / many
            if free_at > now + seconds:
                self.floods += 1
                raise flood(int(free_at - now - seconds) + 1)
            self._free_at[counter] = free_at

    def _get_me(self):
        return {**BOT, "can_join_groups": True, "can_read_all_group_messages": False}

    def _get_webhook_info(self):
        info = {"url": self.webhook.get("url", ""), "has_custom_certificate": False, "pending_update_count": 0}
        return info | self.webhook_info

    def _set_webhook(self, **webhook):
        self._require("callback_query" in webhook.get("allowed_updates", ()), "no press would arrive")
        self._require(re.fullmatch(r"[A-Za-z0-9_-]{1,256}", webhook.get("secret_token", "-")), "bad secret token")
        self._require(not webhook.get("drop_pending_updates"), "waiting messages would be lost")
        if (url := URL(webhook["url"])).scheme != "https":
            raise Refusal(400, "Bad Request: bad webhook: An HTTPS URL must be provided for webhook")
        if url.port not in (80, 88, 443, 8443):
            raise Refusal(400, "Bad Request: bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443")
        self.webhook = webhook
        return True

    def _delete_webhook(self, drop_pending_updates=False):
        self._require(not drop_pending_updates, "waiting messages would be lost")
        self.webhook = {}
        return True

    async def _get_updates(self, offset=0, limit=100, timeout=0, allowed_updates=None):
        self._require(allowed_updates is not None, "an earlier program's allowed_updates would stay in force")
        self._require("callback_query" in allowed_updates, "no press would arrive")
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self._poller = poller = object()
        self.updates = [update for update in self.updates if update["update_id"] >= offset]
        self.changed()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.until(lambda: self.updates or self._poller is not poller), min(timeout, 50))
        if self._poller is not poller:
            raise Refusal(409, "Conflict: terminated by other getUpdates request")
        return self.updates[:limit]

    def _get_my_commands(self, language_code=""):
        return self.commands.get(language_code, [])

    def _set_my_commands(self, commands, language_code=""):
        for entry in commands:
            self._require(re.fullmatch("[a-z0-9_]{1,32}", entry["command"]), "BOT_COMMAND_INVALID")
            self._require(0 < len(entry["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
        self.commands[language_code] = commands
        return True

    def _get_file(self, file_id):
        self._require(file_id in self.files, "invalid file_id")
        if (size := len(self.files[file_id])) > 20 << 20:
            raise Refusal(400, "Bad Request: file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": size, "file_path": f"documents/{file_id}"}

    async def _file(self, request):
        if request.match_info["token"] != self.token:
            raise web.HTTPNotFound
        return web.Response(body=self.files[request.match_info["id"]])

    def _send_message(self, chat_id, text, entities=(), **options):
        return self._post(chat_id, {"text": text, "entities": list(entities)}, **options)

    def _post(self, chat_id, fields, **options):
        self._count_message(chat_id)
        if reply := options.get("reply_parameters"):
            self._require(reply.get("allow_sending_without_reply"), "a deleted question would fail the reply")
        self.chats[chat_id].append({"message_id": (message_id := next(self.ids)), **fields, **options})
        return self.view(chat_id, message_id)

    def _send_photo(self, chat_id, photo, caption="", caption_entities=(), **options):
        self._require(len(caption.encode("utf-16-le")) <= 2048, "message caption is too long")
        self._require(not (fault := text_fault(caption, caption_entities)), fault)
        size = {"file_id": "photo", "file_unique_id": "photo", "width": 90, "height": 90}
        return self._post(chat_id, {"photo": [size], "caption": caption}, picture=photo, **options)

    def _send_document(self, chat_id, document, **options):
        about = {"file_id": "document", "file_unique_id": "document", "file_name": document.filename}
        return self._post(chat_id, {"document": about}, content=document.file.read(), **options)

    def _answer_callback_query(self, callback_query_id):
        if callback_query_id not in self.spinning:
            raise Refusal(400, "Bad Request: query is too old and response timeout expired or query ID is invalid")
        self.spinning.remove(callback_query_id)
        return True

    def _edit_message_reply_markup(self, chat_id, message_id, reply_markup=None):
        self._find(chat_id, message_id, "edit")["reply_markup"] = reply_markup
        return self.view(chat_id, message_id)

    def _send_message_draft(self, chat_id, draft_id, **_):
        self._require(chat_id > 0, "TEXTDRAFT_PEER_INVALID")
        self._require(draft_id, "RANDOM_ID_INVALID")
        return True

    def _edit_message_text(self, chat_id, message_id, text, entities=(), reply_markup=None, **_):
        self._count_message(chat_id)
        message = self._find(chat_id, message_id, "edit")
        if (message["text"], message["entities"], message.get("reply_markup")) == (text, list(entities), reply_markup):
            raise Refusal(400, "Bad Request: message is not modified")
        message.update(text=text, entities=list(entities), reply_markup=reply_markup)
        return self.view(chat_id, message_id)

    def _send_chat_action(self, action, **_):
        self._require(action == "typing", "wrong parameter action in request")
        return True

    def _delete_message(self, chat_id, message_id):
        self.chats[chat_id].remove(self._find(chat_id, message_id, "delete"))
        return True

    def _find(self, chat_id, message_id, purpose):
        for message in self.chats[chat_id]:
            if message["message_id"] == message_id:
                return message
        raise Refusal(400, f"Bad Request: message to {purpose} not found")
