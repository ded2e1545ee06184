"""A press of a button, which Slack sends as an interaction and not as an event."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from msgspec import Struct

from channels.kit import buttons
from channels.slack.blocks import mrkdwn
from channels.slack.payloads import Event, Id
from channels.slack.web_api import Fault, WebApi


class _User(Struct):
    id: Id
    team_id: Id | None = None


class _Team(Struct):
    id: Id


class _Container(Struct):
    channel_id: Id
    message_ts: Id
    thread_ts: Id | None = None


class _Label(Struct):
    text: str


class _Action(Struct):
    action_id: str
    action_ts: Id
    text: _Label


class Press(Struct):
    user: _User
    container: _Container
    actions: tuple[_Action]
    team: _Team | None = None
    message: Event | None = None

    @property
    def choice(self) -> str | None:
        """None for a card's link, whose button is reported too."""
        return buttons.choice_in(self.actions[0].action_id)

    @property
    def label(self) -> str:
        return self.actions[0].text.text

    @property
    def dedupe(self) -> str:
        return f"press:{self.container.channel_id}:{self.user.id}:{self.actions[0].action_ts}"

    def as_event(self) -> Event:
        """The press as if the person had written where the buttons are."""
        place, team = self.container, self.user.team_id or (self.team.id if self.team else None)
        thread = place.thread_ts or (self.message.thread_ts if self.message else None)
        thread = None if thread == place.message_ts else thread  # Someone has begun a thread below the buttons.
        return Event(channel=place.channel_id, ts=place.message_ts, thread_ts=thread, user=self.user.id, team=team)


def payload_of(form: bytes) -> Any:
    """Over HTTP an interaction is a form, with JSON in one field. Raises `ValueError`."""
    return json.loads(parse_qs(form.decode(), max_num_fields=10).get("payload", [""])[0])


async def leave_trace(api: WebApi, press: Press, label: str) -> None:
    """Put the choice in place of the buttons."""
    place, text = press.container, mrkdwn(buttons.pressed_label(label))
    with suppress(Fault):
        await api.chat_update(channel=place.channel_id, ts=place.message_ts, text=text, blocks=[], parse="none")
