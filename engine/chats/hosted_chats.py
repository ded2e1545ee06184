"""An account's chats, whether live or archived. Each method refuses a chat that is not the owner's."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Concatenate

from msgspec.structs import replace
from sqlalchemy import Connection

from engine.archives import Archive, Archiver
from engine.chats import chat_turns, export, stored_chats, views
from engine.chats.export import Export
from engine.chats.stored_chats import Archived
from engine.chats.views import ChatPage, ChatView, WholeCall
from engine.messages import Pause
from engine.sessions import Session, Transact, TurnRecord
from engine.store import P, Store, T
from engine.turns import pauses


class HostedChats:
    def __init__(
        self, store: Store, transact: Transact, archiver: Archiver, archive: Callable[[str], Awaitable[None]]
    ) -> None:
        self._store = store
        self._transact = transact
        self._archiver = archiver
        self._archive = archive

    async def create(self, owner: str, settings: dict[str, Any]) -> ChatView:
        return await self.describe(owner, await self._store.write(stored_chats.create, owner, **settings))

    async def change(self, owner: str, chat_id: str, settings: dict[str, Any]) -> ChatView:
        await self._store.write(stored_chats.change, owner, chat_id, **settings)
        return await self.describe(owner, chat_id)

    async def remove(self, owner: str, chat_id: str) -> None:
        try:
            await self._transact(stored_chats.remove, owner, chat_id)
        except Archived:
            await self._archiver.remove(chat_id)

    async def describe(self, owner: str, chat_id: str) -> ChatView:
        try:
            return await self._store.read(views.describe, owner, chat_id)
        except Archived:
            return replace(await self.read(views.describe, owner, chat_id), state="archived", context=None)

    async def session(self, owner: str, chat_id: str) -> Session:
        """Raises `Archived` unless the chat is live."""
        return await self._store.read(views.session, owner, chat_id)

    async def attached_session_id(self, owner: str, chat_id: str) -> str | None:
        return (await self._store.read(stored_chats.get, owner, chat_id)).attached_session_id

    async def page(self, owner: str, chat_id: str, limit: int, before: int | None) -> ChatPage:
        return await self.read(views.page, owner, chat_id, limit, before)

    async def tool_calls(self, owner: str, chat_id: str, reply_id: str) -> list[WholeCall]:
        return await self.read(views.whole_calls, owner, chat_id, reply_id)

    async def turns(self, owner: str, chat_id: str) -> list[TurnRecord]:
        return await self.read(views.latest_turns, owner, chat_id)

    async def export(self, owner: str, chat_id: str) -> Export:
        return await self.read(export.gather, owner, chat_id)

    async def pause_for(self, owner: str, chat_id: str, call_id: str) -> Pause:
        """The pause in which the chat waits for the person's decision on this tool call."""
        await self._store.read(stored_chats.get, owner, chat_id)
        pause = await self._store.read(pauses.find, chat_id)
        if not (pause and pause.question and pause.call_id == call_id):
            raise chat_turns.not_waiting()
        return pause

    async def archive(self, owner: str, chat_id: str) -> Archive:
        """Archiving a chat again changes nothing."""
        with suppress(Archived):
            await self.session(owner, chat_id)
            await self._archive(chat_id)
        return await self._archiver.describe(chat_id, owner)

    async def restore(self, owner: str, chat_id: str) -> ChatView:
        """Restoring a live chat changes nothing."""
        try:
            await self.session(owner, chat_id)
        except Archived:
            await self._archiver.restore(chat_id)
        return await self.describe(owner, chat_id)

    async def read(
        self,
        view: Callable[Concatenate[Connection, str, str, P], T],
        owner: str,
        chat_id: str,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """Run `view` on the database or, if the chat is archived, on its archive."""

        def work(conn: Connection) -> T:
            return view(conn, owner, chat_id, *args, **kwargs)

        try:
            return await self._store.read(work)
        except Archived:
            return await self._archiver.read(chat_id, work)
