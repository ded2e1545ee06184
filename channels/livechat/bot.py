"""The bot and its webhooks in LiveChat. Setting up looks at what is there, so it can be done any number of times."""

from collections.abc import Collection

from msgspec import Struct

from channels.contract import Host, Json
from channels.kit.rest import Answer, Failed
from channels.livechat.api import Api
from channels.livechat.chats import running_chats
from channels.livechat.config import LiveChatConfig
from engine.base import redaction
from engine.errors import Upstream
from engine.outcomes import Rejected


def _in_our_chats(**filters: str) -> Json:
    """One app may own several bots, so each webhook also says who is in the chat."""
    return {"filters": {"chat_presence": {"my_bots": True}, **filters}, "additional_data": ["chat_presence_user_ids"]}


_ACTIONS: dict[str, Json] = {
    "incoming_chat": _in_our_chats(),
    "incoming_event": _in_our_chats(author_type="customer"),
    "user_added_to_chat": _in_our_chats(),
    "user_removed_from_chat": _in_our_chats(),
    "chat_transferred": {},  # The bot may have left the chat by then.
}


class _Listed(Struct):
    id: str
    name: str = ""


class _Details(Struct):
    owner_client_id: str = ""


class _Credentials(Struct):
    secret: str
    id: str = ""


class _Registered(Struct):
    id: str
    url: str
    action: str
    description: str = ""
    secret_key: str = ""


class Bot:
    def __init__(self, config: LiveChatConfig, host: Host, api: Api) -> None:
        self._config = config
        self._host = host
        self._api = api
        self._app = {"owner_client_id": config.client_id}
        self._id: str | None = None

    async def id(self, among: Collection[str] | None = None) -> str | None:
        """The bot's id, or None if it is not `among` these. Another replica may have made the bot anew."""
        if self._id is None or (among and self._id not in among):
            self._id = (await self._host.recall()).get("bot_id")
        return self._id if not among or self._id in among else None

    async def set_up(self) -> list[str]:
        """Make the bot and its webhooks, and give the ids of the chats that were moved to the bot."""
        if not self._host.webhook_url:
            raise Upstream("no_public_url", "LiveChat needs an address to call. Set STELLWERK_PUBLIC_URL.")
        webhooks = await self._webhooks()
        listed = (await self._api.as_operator("list_bots", {"all": True})).read(list[_Listed])
        self._id = await self._create_or_update({bot.id: bot.name for bot in listed}, webhooks)
        self._api.sign_out()
        try:
            await self._api.sign_in()
        except Failed as failure:
            if failure.code != "bot_refused":
                raise
            await self._reset_secret(self._id)
            await self._api.sign_in()
        await self._register(self._id, webhooks)
        await self.set_status("accepting_chats")
        return await self._retire_doubles(self._id, listed, webhooks)

    async def set_status(self, status: str) -> None:
        if bot_id := await self.id():
            await self._api.as_bot("set_routing_status", {"status": status, "agent_id": bot_id})

    async def take(self, chat_id: str) -> None:
        """Move a chat to the bot, whoever has it."""
        anyway = {"ignore_agents_availability": True, "ignore_requester_presence": True}
        target = {"type": "agent", "ids": [await self.id()]}
        await self._as_operator_in_chats("transfer_chat", {"id": chat_id, "target": target, **anyway})

    async def retire(self) -> None:
        """The bot itself stays, since old chats and reports name it."""
        if bot_id := await self.id():
            await self.set_status("offline")
            for webhook in await self._webhooks():
                if webhook.description == _label(bot_id):
                    await self._unregister(webhook)

    async def _create_or_update(self, names: dict[str, str], webhooks: list[_Registered]) -> str:
        config = self._config
        wanted = {
            "name": config.bot_name,
            "max_chats_count": config.max_chats,
            "groups": [{"id": group, "priority": config.priority} for group in config.groups],
        }
        bot_id: str | None = (await self._host.recall()).get("bot_id")
        if bot_id is None or bot_id not in names or not await self._is_the_apps(bot_id):
            namesakes = [id for id, name in names.items() if name == config.bot_name and await self._is_the_apps(id)]
            if not namesakes:
                created = (await self._api.as_operator("create_bot", wanted | self._app)).read(_Credentials)
                await self._keep(created.id, created.secret)
                return created.id
            bot_id = self._choose(namesakes, webhooks)
            await self._reset_secret(bot_id)
        await self._api.as_operator("update_bot", {"id": bot_id, **wanted})
        return bot_id

    def _choose(self, namesakes: list[str], webhooks: list[_Registered]) -> str:
        """Of the bots with our name, the one that already serves this channel, or any if none serves another."""
        serving = {hook.url: id for id in namesakes for hook in webhooks if hook.description == _label(id)}
        if serving and self._host.webhook_url not in serving:
            problem = f"The bot {self._config.bot_name!r} already serves {next(iter(serving))}."
            raise Upstream("bot_in_use", f"{problem} Choose another bot_name, or delete that bot in LiveChat.")
        return serving.get(self._host.webhook_url or "", namesakes[0])

    async def _is_the_apps(self, bot_id: str) -> bool:
        """Whether the bot belongs to our app. The list of bots does not say who owns them."""
        details = (await self._api.as_operator("get_bot", {"id": bot_id})).read(_Details)
        return details.owner_client_id == self._config.client_id

    async def _retire_doubles(self, bot_id: str, listed: list[_Listed], webhooks: list[_Registered]) -> list[str]:
        """Once for each channel, since Stellwerk 0.1.0 made another bot at each set-up and left the old ones.

        A double belongs to our app, and no channel's webhooks name it. It has our bot's name, unless the channel
        dates from then and may have been renamed, and no other program uses the app.
        """
        state = await self._host.recall()
        if state.get("doubles") == "retired":
            return []
        labels = {webhook.description for webhook in webhooks}
        by_name = state.get("doubles") == "by_name" or not all(label.startswith(_label("")) for label in labels)
        unused = [bot for bot in listed if bot.id != bot_id and _label(bot.id) not in labels]
        suspects = [bot.id for bot in unused if bot.name == self._config.bot_name or not by_name]
        doubles = [id for id in suspects if await self._is_the_apps(id)]
        for id in doubles:
            await self._as_operator_in_chats("set_routing_status", {"status": "offline", "agent_id": id})
        moved = []
        for chat in await running_chats(self._as_operator_in_chats) if doubles else ():
            if any(map(chat.has, doubles)) and not chat.is_with_a_person and await self._move(chat.id):
                moved.append(chat.id)
        await self._host.keep(state | {"doubles": "retired"})
        return moved

    async def _move(self, chat_id: str) -> bool:
        """False if the chat has ended meanwhile."""
        try:
            await self.take(chat_id)
        except Failed as failure:
            if not isinstance(failure.outcome, Rejected) or failure.outcome.by_credentials:
                raise
            return False
        return True

    async def _as_operator_in_chats(self, action: str, body: Json) -> Answer:
        return await self._api.as_operator(action, body, area="agent")

    async def _reset_secret(self, bot_id: str) -> None:
        answer = await self._api.as_operator("reset_bot_secret", {"id": bot_id, **self._app})
        await self._keep(bot_id, answer.read(_Credentials).secret)

    async def _keep(self, bot_id: str, secret: str) -> None:
        redaction.remember({"secret": secret})
        state = await self._host.recall() or {"doubles": "by_name"}
        await self._host.keep(state | {"bot_id": bot_id, "bot_secret": secret})

    async def _register(self, bot_id: str, webhooks: list[_Registered]) -> None:
        url, label, secret = self._host.webhook_url, _label(bot_id), self._config.webhook_secret
        missing = dict(_ACTIONS)
        for webhook in webhooks:
            is_current = (webhook.url, webhook.description, webhook.secret_key) == (url, label, secret)
            if is_current and webhook.action in missing:
                del missing[webhook.action]
            elif webhook.url == url or webhook.description == label:
                await self._unregister(webhook)
        for action, options in missing.items():
            registration = {"action": action, "type": "bot", "url": url, "secret_key": secret, "description": label}
            await self._api.as_operator("register_webhook", {**registration, **options, **self._app})

    async def _webhooks(self) -> list[_Registered]:
        return (await self._api.as_operator("list_webhooks", self._app)).read(list[_Registered])

    async def _unregister(self, webhook: _Registered) -> None:
        await self._api.as_operator("unregister_webhook", {"id": webhook.id, **self._app})


def _label(bot_id: str) -> str:
    return f"Stellwerk, for the bot {bot_id}"
