"""The agent bot in Chatwoot. Setting up looks at what is there, so it can be done any number of times."""

import asyncio
import time
from functools import partial
from typing import Protocol

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from channels.contract import Host, Json
from channels.helpdesk.config import ChatwootConfig
from channels.kit.rest import Answer, Failed
from engine.base import redaction
from engine.errors import Upstream
from engine.outcomes import Rejected, Retry


class Call(Protocol):
    async def __call__(self, method: str, path: str, body: Json | None = None) -> Answer: ...


class Credentials(Struct, frozen=True):
    id: int | None = None
    token: str | None = None
    secret: str | None = None
    inboxes: dict[str, float] = {}
    """Since when the bot has answered in each inbox, by the inbox's id."""


class _Bot(Struct):
    id: int | None = None
    name: str | None = None
    outgoing_url: str | None = None
    access_token: str | None = None
    secret: str | None = None


class _Attached(Struct):
    agent_bot: _Bot | None = None


class AgentBot:
    def __init__(self, config: ChatwootConfig, host: Host, as_administrator: Call) -> None:
        self._config = config
        self._host = host
        self._call = as_administrator
        self._credentials = Credentials(token=config.bot_token, secret=config.bot_token and config.signing_secret)
        self._changing = asyncio.Lock()

    async def credentials(self) -> Credentials:
        if not self._credentials.token:
            kept = msgspec.convert(await self._host.recall(), Credentials)
            self._credentials = self._credentials if self._credentials.token else kept
        return self._credentials

    async def renewed(self, doubted: Credentials) -> Credentials:
        """An administrator may have reset the token or the secret, or another replica may have made the bot anew."""
        async with self._changing:
            if self._config.access_token and self._credentials == doubted:
                self._credentials = msgspec.convert(await self._host.recall(), Credentials)
                try:
                    await self._keep((await self._call("GET", f"/agent_bots/{self._credentials.id}")).read(_Bot))
                except Failed as failure:
                    if not isinstance(failure.outcome, Rejected):
                        raise Failed(Retry(failure.message)) from None
            return self._credentials

    async def set_up(self) -> None:
        if not self._host.webhook_url:
            raise Upstream("no_public_url", "Chatwoot needs an address to call. Set STELLWERK_PUBLIC_URL.")
        await self._host.exclusively(partial(self._set_up, self._host.webhook_url))

    async def _set_up(self, webhook_url: str) -> None:
        async with self._changing:
            await self._keep(await self._create_or_update(webhook_url))
            wanted = [str(inbox) for inbox in self._config.inboxes]
            await self._detach([inbox for inbox in self._credentials.inboxes if inbox not in wanted])
            since = {inbox: self._credentials.inboxes.get(inbox, time.time() // 1) for inbox in wanted}
            await self._store(replace(self._credentials, inboxes=since))
            for inbox in wanted:
                await self._attach(inbox)

    async def retire(self) -> None:
        """The bot itself stays, since old messages name it."""
        await self._detach(list((await self.credentials()).inboxes))

    async def _create_or_update(self, webhook_url: str) -> _Bot:
        wanted = {"name": self._config.bot_name, "outgoing_url": self._config.secret_url(webhook_url)}
        own_id = (await self.credentials()).id
        for bot in (await self._call("GET", "/agent_bots")).read(list[_Bot]):
            if bot.id == own_id or (bot.outgoing_url or "").partition("?")[0] == webhook_url:
                if wanted == {"name": bot.name, "outgoing_url": bot.outgoing_url}:
                    return bot
                return (await self._call("PATCH", f"/agent_bots/{bot.id}", wanted)).read(_Bot)
        return (await self._call("POST", "/agent_bots", wanted)).read(_Bot)

    async def _keep(self, bot: _Bot) -> None:
        if not bot.access_token:
            reason = "Chatwoot does not show the bot's token. The access_token must be an administrator's."
            raise Failed(Rejected(reason, by_credentials=True))
        redaction.remember({"token": bot.access_token, "secret": bot.secret})
        await self._store(replace(self._credentials, id=bot.id, token=bot.access_token, secret=bot.secret))

    async def _store(self, credentials: Credentials) -> None:
        if credentials != self._credentials:
            await self._host.keep(msgspec.to_builtins(credentials))
            self._credentials = credentials

    async def _attach(self, inbox: str) -> None:
        attached = await self._bot_of(inbox)
        if attached is None:
            raise Upstream("no_such_inbox", f"Chatwoot's account {self._config.account_id} has no inbox {inbox}.")
        if attached.id is None:
            await self._call("POST", f"/inboxes/{inbox}/set_agent_bot", {"agent_bot": self._credentials.id})
        elif attached.id != self._credentials.id:
            advice = "Disconnect it in the inbox's settings, under Bot Configuration."
            raise Upstream("inbox_in_use", f"Inbox {inbox} already has the bot {attached.name!r}. {advice}")

    async def _detach(self, inboxes: list[str]) -> None:
        for inbox in inboxes:
            if (attached := await self._bot_of(inbox)) and attached.id == self._credentials.id:
                await self._call("POST", f"/inboxes/{inbox}/set_agent_bot", {"agent_bot": None})

    async def _bot_of(self, inbox: str) -> _Bot | None:
        """The inbox's bot, which has no id if the inbox has none. None if there is no such inbox."""
        try:
            return (await self._call("GET", f"/inboxes/{inbox}/agent_bot")).read(_Attached).agent_bot or _Bot()
        except Failed as failure:
            if failure.code != "no_such_record":
                raise
            return None
