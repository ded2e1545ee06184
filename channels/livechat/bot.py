"""The bot and its webhooks in LiveChat. Setting up looks at what is there, so it can be done any number of times."""

from msgspec import Struct

from channels.contract import Host, Json
from channels.livechat import LiveChatChannel
from channels.livechat.api import Api
from channels.rest import Failed
from engine import redaction
from engine.errors import Upstream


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
    def __init__(self, config: LiveChatChannel, host: Host, api: Api) -> None:
        self._config = config
        self._host = host
        self._api = api
        self._app = {"owner_client_id": config.client_id}
        self._id: str | None = None

    async def id(self) -> str | None:
        self._id = self._id or (await self._host.recall()).get("bot_id")
        return self._id

    async def set_up(self) -> None:
        if not self._host.webhook_url:
            raise Upstream("no_public_url", "LiveChat needs an address to call. Set STELLWERK_PUBLIC_URL.")
        webhooks = await self._webhooks()
        self._id = await self._create_or_update(webhooks)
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

    async def set_status(self, status: str) -> None:
        if bot_id := await self.id():
            await self._api.as_bot("set_routing_status", {"status": status, "agent_id": bot_id})

    async def retire(self) -> None:
        """The bot itself stays, since old chats and reports name it."""
        if bot_id := await self.id():
            await self.set_status("offline")
            for webhook in await self._webhooks():
                if webhook.description == _label(bot_id):
                    await self._unregister(webhook)

    async def _create_or_update(self, webhooks: list[_Registered]) -> str:
        config = self._config
        wanted = {
            "name": config.bot_name,
            "max_chats_count": config.max_chats,
            "groups": [{"id": group, "priority": config.priority} for group in config.groups],
        }
        listed = (await self._api.as_operator("list_bots", {"all": True})).read(list[_Listed])
        names = {bot.id: bot.name for bot in listed if bot.owner_client_id == config.client_id}
        bot_id: str | None = (await self._host.recall()).get("bot_id")
        if bot_id is None or bot_id not in names:
            bot_id = next((id for id, name in names.items() if name == config.bot_name), None)
            if bot_id is None:
                created = (await self._api.as_operator("create_bot", wanted | self._app)).read(_Credentials)
                await self._keep(created.id, created.secret)
                return created.id
            for webhook in webhooks:
                if webhook.description == _label(bot_id) and webhook.url != self._host.webhook_url:
                    advice = "Choose another bot_name, or delete that bot in LiveChat."
                    raise Upstream("bot_in_use", f"The bot {config.bot_name!r} already serves {webhook.url}. {advice}")
            await self._reset_secret(bot_id)
        await self._api.as_operator("update_bot", {"id": bot_id, **wanted})
        return bot_id

    async def _reset_secret(self, bot_id: str) -> None:
        answer = await self._api.as_operator("reset_bot_secret", {"id": bot_id, **self._app})
        await self._keep(bot_id, answer.read(_Credentials).secret)

    async def _keep(self, bot_id: str, secret: str) -> None:
        redaction.remember({"secret": secret})
        await self._host.keep({"bot_id": bot_id, "bot_secret": secret})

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
