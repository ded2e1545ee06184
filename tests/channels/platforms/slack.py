import json
import time
from urllib.parse import urlencode

from tests.channels.platforms import GROUP, Hook, Platform
from tests.standins.slack import BOT, Refusal, Slack, as_read, escape


class EventsApi(Platform):
    kind = "slack"
    finds_markers = shows_parts = has_groups = True
    _thread = None
    """The root of the thread that stands for `GROUP`."""

    def __init__(self):
        super().__init__(Slack())

    def settings(self):
        slack = self.server
        return {"bot_token": slack.bot_token, "signing_secret": slack.signing_secret, "api_url": slack.url}

    def secrets(self):
        slack = self.server
        return [slack.bot_token, slack.app_token, slack.signing_secret, *slack.revoked, *slack.tickets]

    def body(self, event):
        return json.dumps(self.server.callback(event)).encode()

    def event(self, chat, text, file=None):
        event = self.server.write(f"D{chat}", f"U{chat}", escape(text))
        if file:
            event |= {"subtype": "file_share", "files": [self.server.upload(file.name, file.media_type, file.content)]}
        return self.body(event)

    def signed(self, body):
        return Hook(body, self.server.signature(body))

    def forgeries(self, body):
        sign = self.server.signature
        headers = [sign(body, "another secret"), {}, sign(body, age=400), sign(body, age=-400), sign(body + b" ")]
        headers += [sign(body) | {"X-Slack-Request-Timestamp": stamp} for stamp in ("soon", "9" * 400)]
        return [Hook(body, each) for each in headers]

    def unwanted(self):
        write = self.server.write
        direct = write("D9", "U9", "hello")
        events = [
            write("D9", BOT, "My own"),
            direct | {"bot_id": "B2"},
            direct | {"subtype": "channel_join"},
            direct | {"text": ""},
            direct | {"user": "USLACKBOT"},
            {"type": "message", "subtype": "message_changed", "channel": "D9", "ts": "1.1", "message": direct},
            {"type": "message", "subtype": "message_deleted", "channel": "D9", "ts": "1.2", "deleted_ts": "1.1"},
            write("C9", "U9", "Talk among ourselves"),
            write("C9", "U9", "In a thread that the agent is not in", thread_ts="1.1"),
            {"type": "reaction_added", "user": "U9", "item": {"channel": "D9"}},
            {"type": "team_join", "user": {"id": "U9"}},
            {"type": "agent_session_stopped", "channel": "D9", "thread_ts": direct["ts"], "user": "U9"},
            {"type": "app_home_opened", "tab": "home", "channel": "D9", "user": "U9"},
            {"type": "message"},
        ]
        return [*map(self.body, events), b'{"type": "app_rate_limited"}', b'{"event": {}, "team": 1, "user": 2}']

    def texts(self, chat):
        return [message.shown for message in self._posts(chat) if not (message.blocks or message.files)]

    def late_event(self, chat, text, seconds):
        return self.body(self.server.write(f"D{chat}", f"U{chat}", text) | {"ts": f"{time.time() - seconds:.6f}"})

    def buttons(self, chat):
        rows = ((message, block) for message, block in self._blocks(chat) if block["type"] == "actions")
        return {each["text"]["text"]: (message, each) for message, row in rows for each in row["elements"]}

    async def press(self, chat, button, person=None):
        channel = "C1" if chat == GROUP else f"D{chat}"
        await self.interact(json.dumps(self.server.interaction(channel, *button, f"U{person or chat}")))

    async def interact(self, payload):
        hook = self.signed(urlencode({"payload": payload}).encode())
        response = await self.post(
            Hook(hook.body, hook.headers | {"Content-Type": "application/x-www-form-urlencoded"})
        )
        assert response.status_code == 200, response.text

    def cards(self, chat):
        shown = (each for _, block in self._blocks(chat) for each in block.get("elements", [block]))
        return [
            {
                "title": as_read(each["title"]["text"]),
                "text": as_read(each["body"]["text"]),
                "image": each["hero_image"]["image_url"],
                "link": each["actions"][0]["url"],
            }
            for each in shown
            if each["type"] == "card"
        ]

    def files(self, chat):
        shared = (file for message in self._posts(chat) for file in message.files or ())
        return [(file["name"], self.server.files[file["id"]][1]) for file in shared]

    def refuse_program(self, chat):
        self.server.next_call("files.getUploadURLExternal", Refusal("file_uploads_disabled"))

    async def say_in_group(self, person, text):
        event = self.server.write("C1", f"U{person}", text if self._thread else f"<@{BOT}> {text}", self._thread)
        self._thread = self._thread or event["ts"]
        await self.deliver(self.body(event))

    def _posts(self, chat):
        return self.server.posts("C1", self._thread) if chat == GROUP else self.server.posts(f"D{chat}")

    def _blocks(self, chat):
        return [(message, block) for message in self._posts(chat) for block in message.blocks or ()]

    def throttle(self, chat, seconds):
        self.server.throttle("chat.postMessage", seconds, f"D{chat}")

    def drop(self, chat, *, arrives):
        self.server.next_call("chat.postMessage", "arrived" if arrives else "lost", f"D{chat}")

    def block(self, chat):
        self.server.blocked.add(f"D{chat}")

    def revoke(self):
        self.server.revoke()

    def outage(self, down):
        self.server.down = down


class SocketMode(EventsApi):
    """With a signing secret too, so that the webhook can be tried with forgeries and with what no frame could hold."""

    def settings(self):
        return {**super().settings(), "app_token": self.server.app_token}

    async def interact(self, payload):
        envelope_id = await self.server.push(payload.encode(), "interactive")
        await self.server.until(lambda: envelope_id in self.server.acknowledged)

    async def deliver(self, body):
        """Like Slack, it sends again if the connection ends before the acknowledgement."""
        slack = self.server
        if not body.startswith(b'{"type"'):
            return await super().deliver(body)
        while True:
            socket = (await slack.until(lambda: slack.sockets))[-1]
            try:
                envelope_id = await slack.push(body)
            except ConnectionError:
                envelope_id = None
            await slack.until(lambda: envelope_id in slack.acknowledged or socket not in slack.sockets)  # noqa: B023
            if envelope_id in slack.acknowledged:
                return None


PLATFORMS = [EventsApi, SocketMode]
