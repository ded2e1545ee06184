import json

from tests.channels.platforms import Hook, Platform
from tests.standins.slack import BOT, Slack, escape


class EventsApi(Platform):
    kind = "slack"
    finds_markers = True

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
        return [message.shown for message in self.server.posts(f"D{chat}")]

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
