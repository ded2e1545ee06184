"""One channel at work: its adapter, and all that the adapter may ask of the server."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from channels.catch_up import Record, news
from channels.config import Channel, ChannelState
from channels.contract import Json, Rate
from channels.kit.rates import Rates
from engine.base.redaction import redact
from engine.base.tasks import Tasks
from engine.errors import Problem, Unavailable
from engine.guard import Guard
from engine.messages import Inbound, Origin, Signal
from engine.sessions import Change, RestorePause, catch_ups, held_messages, transcript
from engine.sessions.catch_ups import Round
from engine.store import Store, Vault, resources
from engine.turns import Runner
from router.routing.catch_up import CatchUp
from router.routing.problems import Problems, Source

if TYPE_CHECKING:
    from engine.live.relay import Relay  # It loads the Redis client.

log = logging.getLogger(__name__)

LONGEST_PAUSE = 60
FAREWELL_SECONDS = 5
LAST_SENT = 10
CHECK_SECONDS = 30
RECHECK_SECONDS = 60


class RunningChannel:
    """The `Host` of its adapter."""

    def __init__(
        self,
        store: Store,
        vault: Vault,
        guard: Guard,
        relay: "Relay | None",
        restore_pause: RestorePause,
        runner: Runner,
        receive: Callable[[Origin, Inbound | Signal], Awaitable[Change]],
        public_url: str | None,
        name: str,
        config: Channel,
    ) -> None:
        self.name = name
        self.config = config
        self.guard = guard
        self.webhook_url = public_url and f"{public_url}/hooks/{name}"
        self._store = store
        self._vault = vault
        self._receive = receive
        self._restore_pause = restore_pause
        self._origin = config.origin(name)
        self._tasks = Tasks()
        self.problems = Problems(store, self._tasks, name, vault.derive_lasting(f"channel {config.model_dump_json()}"))
        self._pause = 0
        self._own_failure: str | None = None
        self.rates = Rates(name, relay)
        self._catch_up: CatchUp | None = None
        self.adapter = config.adapter(self)
        self._listener = None if runner.leaving else self._tasks.start(self._run())

    @property
    def problem(self) -> str | None:
        return self.problems.first

    async def check(self) -> str | None:
        """Try the credentials, and then whatever else has failed. Gives what works, or None if they do not."""
        await self.problems.refresh()
        if works := await self._try_credentials():
            retrying: list[Source] = ["adapter"] if self._listener and not self._listener.done() else []
            if self._catch_up and self.problems.of("catch_up"):
                self._catch_up.ask()
                retrying.append("catch_up")
            await self.problems.retry(retrying)
        return works

    async def accept(self, items: Sequence[Inbound | Signal]) -> None:
        """Sessions are stored concurrently, so that a batch shares commits, unless a session changes its key."""
        if items:
            await self._require_current()
        if len(items) < 2 or any(isinstance(item, Signal) and item.new_key for item in items):
            return await self._accept_in_order(items)
        by_session: dict[str, list[Inbound | Signal]] = {}
        for item in items:
            by_session.setdefault(item.key, []).append(item)
        await asyncio.gather(*map(self._accept_in_order, by_session.values()))
        return None

    async def press(self, press: Inbound) -> str | None:
        await self._require_current()
        events = (await self._take(press)).events
        has_counted = any(each.name == "choices_closed" and each.data.pressed == press.choice for each in events)
        return next(each.data.text for each in events if each.name == "message") if has_counted else None

    async def accept_record(self, record: Record, read_in: Round | None = None) -> None:
        named = record.dedupes, record.outgoing_ids
        standing = await self._store.read(catch_ups.standing, self._origin, record.key, *named)
        is_behind = bool(read_in and standing.session and read_in.is_behind(standing.session))
        await self.accept(news(record, standing, is_behind=is_behind))

    async def hold(self, bundle: str, item: Inbound, *, is_addressed: bool) -> Sequence[Inbound]:
        return await self._store.write(held_messages.add, self._origin, bundle, item, is_addressed)

    def listening(self) -> None:
        if self._catch_up:
            self._catch_up.ask()
        elif self.adapter.catch_up_seconds:
            self._catch_up = CatchUp(self, self._store, self.problems, self.adapter.catch_up_seconds)
            self._tasks.start(self._catch_up.run())

    async def pace(self, rate: Rate) -> None:
        await self.rates.wait([rate])

    async def recent_sessions(self) -> dict[str, float]:
        return await self._store.read(catch_ups.recent_sessions, self._origin)

    async def last_sent(self, key: str) -> list[str]:
        return await self._store.read(catch_ups.last_sent, self._origin, key, LAST_SENT)

    async def knows(self, key: str) -> bool:
        return bool(await self._store.read(transcript.find_session, self.config.agent, self.name, key))

    async def recall(self) -> Json:
        stored = await self._store.read(resources.find, self._vault, ChannelState, self.name)
        return (stored.value.state or {}) if stored and stored.value.url == self.config.endpoint else {}

    async def keep(self, state: Json) -> None:
        kept = ChannelState(url=self.config.endpoint, state=state)
        await self._store.write(resources.put, self._vault, self.name, kept)

    async def exclusively(self, work: Callable[[], Awaitable[None]]) -> None:
        await self._store.exclusively(f"channel:{self.name}", work, waiting=self._stand_by)

    def report(self, problem: str | None, source: Source = "adapter") -> None:
        is_news = self.problems.note(source, problem)
        if problem and is_news:
            log.warning("The channel %s has a problem: %s", self.name, redact(problem))
        if not problem and source == "adapter":
            self._pause = 0
            if is_news:  # A check may have failed for the same cause.
                self.problems.hurry("credentials")

    async def stop_listening(self) -> None:
        await self._tasks.cancel()

    async def sign_off(self, farewell: Callable[[], Awaitable[None]]) -> None:
        """Stop listening, and tell the platform so if it can be reached."""
        await self._tasks.cancel()
        if self._restore_pause.holds:  # The bot may still be another server's.
            return
        try:
            await asyncio.wait_for(farewell(), FAREWELL_SECONDS)
        except Exception as error:
            log.warning("The channel %s could not sign off: %r", self.name, error)

    async def close(self) -> None:
        await self._tasks.cancel()
        await self.adapter.close()

    async def _require_current(self) -> None:
        """Refuse a listener's messages if another replica has changed the channel. A webhook checks that itself."""
        if not (self._store.shared and self._listener and not self._listener.done()):
            return
        stored = await self._store.lookup(resources.find, self._vault, Channel, self.name)
        if not stored or stored.value != self.config:
            raise Unavailable("channel_changed", "The channel has just been changed, and is about to start anew.")

    async def _accept_in_order(self, items: Sequence[Inbound | Signal]) -> None:
        for item in items:
            await self._take(item)

    async def _take(self, item: Inbound | Signal) -> Change:
        if isinstance(item, Inbound) and item.address and not self.adapter.shows(item.address).choices:
            item = replace(item, sees_numbers=True)
        return await self._receive(self._origin, item)

    def _stand_by(self) -> None:
        """Another replica listens. That ends a failure of this one, but says nothing of how the other fares."""
        if self._own_failure and self._own_failure == self.problems.of("adapter"):
            self.report(None)
        self._own_failure, self._pause = None, 0

    async def _try_credentials(self) -> str | None:
        works = problem = None
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                works = redact(await self.adapter.check()) or "It works."
        except Problem as error:
            problem = error.message
        except TimeoutError:
            problem = f"The platform did not answer within {CHECK_SECONDS} seconds."
        self.report(problem, "credentials")
        return works

    async def _recheck(self) -> None:
        """What is mended on the platform sends us no word."""
        while True:
            if self.problems.of("credentials"):
                await self._try_credentials()
            await self.problems.pause("credentials", RECHECK_SECONDS)

    async def _run(self) -> None:
        await self._restore_pause.wait()
        heard = self.problems.heard["adapter"]
        await self.problems.refresh()
        self._tasks.start(self._recheck())
        while True:
            try:
                await self.adapter.run()
            except Unavailable as error:  # Our database is at fault, so try again soon.
                self.report(error.message)
                pause = 1
            except Exception as error:
                self.report(str(error) or type(error).__name__)
                pause = self._pause = min(self._pause * 2 or 1, LONGEST_PAUSE)
            else:
                if self.problems.heard["adapter"] == heard:  # A problem reported meanwhile is newer than this success.
                    self.report(None)
                return
            self._own_failure = self.problems.of("adapter")
            await self.problems.pause("adapter", pause)
            heard = self.problems.heard["adapter"]
