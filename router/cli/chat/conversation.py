"""One session in the terminal. The main thread sends what is typed, and a second one shows the session's events."""

import threading
import time
from contextlib import suppress
from typing import Any

import msgspec

from engine.messages import OPEN_STATUSES, Choice, Parts, parts_as_text
from router.cli.admin import Admin
from router.cli.chat.screens import Screen
from router.cli.chat.targets import Sent, Target
from router.cli.output import Failed

RECONNECT_SECONDS = 30

_RECEIPT_NOTES = {
    "queued": "queued: it is answered after this reply",
    "appended": "appended: it joins this reply",
    "with_staff": "with staff: a person will answer",
}


class Conversation:
    def __init__(self, admin: Admin, target: Target, screen: Screen) -> None:
        self._admin = admin
        self._target = target
        self._screen = screen
        self._session = ""
        """Its path in the admin API, once the first message has created it."""
        self._changed = threading.Condition()
        self._receipts: dict[str, dict[str, Any]] = {}
        self._ended_replies: set[str] = set()
        self._shown = ""
        self._choices: tuple[Choice, ...] = ()
        """Those of the last reply, until something is typed."""
        self._failures = 0
        self._lost: Exception | None = None

    def run(self) -> None:
        self._screen.note(f"{self._target.title}. Ctrl-C stops a reply, and Ctrl-D leaves.")
        while True:
            try:
                self._converse()
                break
            except KeyboardInterrupt:
                if not (self._session and self._admin.post(f"{self._session}/stop")["stopped"]):
                    break
        self._changed.acquire()  # Never released, so that the other thread prints no more.
        if self._lost:
            raise self._lost
        if self._failures:
            raise Failed("Not every message was answered.")

    def _converse(self) -> None:
        with suppress(EOFError):
            while not self._lost:
                if (text := self._screen.read()).strip():
                    self._send(text)
        with self._changed:
            self._changed.wait_for(lambda: self._lost or all(map(self._is_settled, self._receipts.values())))

    def _is_settled(self, receipt: dict[str, Any]) -> bool:
        reply_id = receipt.get("reply_id")
        return receipt["status"] not in OPEN_STATUSES and (not reply_id or reply_id in self._ended_replies)

    def _send(self, text: str) -> None:
        with self._changed:
            choices, self._choices = self._choices, ()
            try:
                sent = self._target.send(_spelled_out(text, choices))
            except Failed as error:
                self._fail(f"not sent: {error}")
                return
            self._receipts[sent.receipt["id"]] = sent.receipt
            if note := _RECEIPT_NOTES.get(sent.receipt["status"]):
                self._screen.note(note)
        if not self._session:
            self._session = f"/api/sessions/{sent.session_id}"
            threading.Thread(target=self._follow, args=[sent], daemon=True).start()

    def _follow(self, first: Sent) -> None:
        """The server owns the turn, so a reply goes on even across a restart."""
        after, attempts = 0, 0
        try:
            with suppress(Failed):
                for activity in first.early_tools:
                    with self._changed:
                        self._show("activity", activity)
            while attempts < RECONNECT_SECONDS:
                with suppress(Failed):
                    stream = self._admin.stream("GET", f"{self._session}/events", headers={"Last-Event-ID": str(after)})
                    for event in self._admin.events(stream):
                        with self._changed:
                            self._show(event.name, event.data)
                            self._changed.notify()
                        after, attempts = event.last_id or after, 0
                attempts += 1
                time.sleep(1)
            raise Failed(f"The connection to {self._admin.url} is lost. What was sent is stored, and will be answered.")
        except (Failed, OSError) as error:
            with self._changed:
                self._lost = error
                self._changed.notify()

    def _show(self, name: str, data: dict[str, Any]) -> None:
        match name:
            case "receipt":
                self._receipts[data["id"]] = data
            case "delta":
                self._show_text(self._shown + data["text"])
            case "reset":
                self._show_text(data["text"])
            case "reply":
                parts = msgspec.convert(data, Parts)
                self._choices = parts.choices
                self._show_text(parts_as_text.of_stored(data["text"], parts))
                self._end_reply(data["id"])
                if data["ending"] == "stopped":
                    self._screen.note("stopped")
            case "error":
                self._end_reply(data["reply_id"])
                self._fail(f"failed: {self._cause(data['reply_id']) or data['error']['message']}")
            case "activity" if self._target.shows_tools:
                self._screen.note(f"tool {data['tool']}: {data['state']}")
            case "message" if data["role"] in ("notice", "staff"):
                files = (f"(file: {each['name']})" for each in data.get("attachments", ()))
                self._screen.note(" ".join(filter(None, (f"{data['role']}:", data["text"], *files))))

    def _cause(self, reply_id: str) -> str:
        with suppress(Failed):
            turns = self._admin.get(f"{self._session}/turns")["turns"]
            return "".join(turn["cause"] or "" for turn in turns if turn["reply_id"] == reply_id)
        return ""

    def _show_text(self, text: str) -> None:
        if not text.startswith(self._shown):
            self._screen.end_reply()
            self._screen.note("the text above is taken back")
            self._shown = ""
        self._screen.write(text[len(self._shown) :])
        self._shown = text

    def _end_reply(self, reply_id: str) -> None:
        self._screen.end_reply()
        self._shown = ""
        self._ended_replies.add(reply_id)

    def _fail(self, note: str) -> None:
        self._failures += 1
        self._screen.note(note)


def _spelled_out(text: str, choices: tuple[Choice, ...]) -> str:
    """A choice's number as its label, since the server does not know that this chat shows numbers."""
    by_number = {str(number): choice.label for number, choice in enumerate(choices, 1)}
    return text if text.strip() in by_number.values() else by_number.get(text.strip(), text)
