"""The server's side of the worker processes. They start on demand, and end when idle."""

import asyncio
import os
import sys
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from engine.documents import jobs
from engine.errors import Invalid, TooLarge

Process = asyncio.subprocess.Process
A = TypeVar("A", bound=jobs.Answer)

_ROOT = Path(__file__).parents[2]
_PASSED_ON = ("PATH", "HOME", "TMPDIR", "LANG", "LC_", "LD_", "XDG_", "HF_", "SSL_", "HTTPS_PROXY", "NO_PROXY")


class Workers:
    def __init__(
        self, count: int, *, niceness: int, idle_seconds: float, seconds: float = 300, memory_bytes: int = 2 * 2**30
    ) -> None:
        self.seconds = seconds
        """How long the server waits for one job, all its answers together."""
        self._memory_bytes = memory_bytes
        self._free = asyncio.Semaphore(count)
        self._niceness = niceness
        self._idle_seconds = idle_seconds
        self._idle: dict[Process, asyncio.TimerHandle] = {}
        self._ending: set[asyncio.Future[object]] = set()

    async def run(self, job: jobs.Job, content: AsyncIterator[bytes] | None = None) -> AsyncGenerator[jobs.Answer]:
        """The job's answers. Use it with `aclosing`: leaving early ends the process.

        With `content`, the job's field of that name is sent in these pieces, and is never whole in this process.
        """
        async with self._free:
            process, answer = await self._take(), None
            try:
                await self._send(process, job, content)
                clock, left = asyncio.get_running_loop().time, self.seconds
                while True:
                    began = clock()
                    answer = await self._receive(process, left)
                    left -= clock() - began
                    if isinstance(answer, jobs.Done):
                        return
                    if isinstance(answer, jobs.Refused):
                        raise (TooLarge if answer.code.endswith("too_large") else Invalid)(answer.code, answer.message)
                    yield answer
            finally:
                if isinstance(answer, jobs.Done | jobs.Refused):
                    self._idle[process] = asyncio.get_running_loop().call_later(self._idle_seconds, self._end, process)
                else:
                    self._end(process)

    async def ask(self, job: jobs.Job, kind: type[A], content: AsyncIterator[bytes] | None = None) -> A:
        """Run a job that has one answer."""
        async with aclosing(self.run(job, content)) as answers:
            [answer] = [answer async for answer in answers]
        assert isinstance(answer, kind)
        return answer

    async def close(self) -> None:
        for process in list(self._idle):
            self._end(process)
        await asyncio.gather(*self._ending)

    async def _take(self) -> Process:
        while self._idle:
            process, timer = self._idle.popitem()
            timer.cancel()
            if process.returncode is None:
                return process
            self._end(process)
        # A worker handles files from outside, so it gets none of the server's secrets.
        env = {name: value for name, value in os.environ.items() if name.upper().startswith(_PASSED_ON)}
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "engine.documents.worker", str(self._niceness), str(self._memory_bytes)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env={**env, "PYTHONPATH": str(_ROOT), "OPENBLAS_NUM_THREADS": "1", "VIPS_CONCURRENCY": "1"},
        )

    async def _send(self, process: Process, job: jobs.Job, content: AsyncIterator[bytes] | None) -> None:
        """Each part has its length before it, and an empty one ends them. `_receive` tells of a worker that fails."""
        assert process.stdin
        data = msgspec.msgpack.encode(job)
        process.stdin.writelines((len(data).to_bytes(4), data))
        with suppress(ConnectionError, TimeoutError):
            if content:
                async for piece in content:
                    if process.stdin.is_closing():
                        return
                    process.stdin.writelines((len(piece).to_bytes(4), piece))
                    await asyncio.wait_for(process.stdin.drain(), self.seconds)
            if not process.stdin.is_closing():
                process.stdin.write(bytes(4))

    async def _receive(self, process: Process, seconds: float) -> jobs.Answer:
        assert process.stdout
        try:
            async with asyncio.timeout(seconds):
                data = await process.stdout.readexactly(int.from_bytes(await process.stdout.readexactly(4)))
        except TimeoutError:
            raise TooLarge("document_too_large", f"Reading it takes over {self.seconds:g} seconds. Split it.") from None
        except asyncio.IncompleteReadError:
            raise Invalid("document_unreadable", "The reader crashed: the file is broken or too large.") from None
        answer: jobs.Answer = msgspec.msgpack.decode(data, type=jobs.Answer)
        return answer

    def _end(self, process: Process) -> None:
        if timer := self._idle.pop(process, None):
            timer.cancel()
        with suppress(ProcessLookupError):
            process.kill()
        assert process.stdin
        process.stdin.close()
        ending: asyncio.Future[object] = asyncio.ensure_future(process.communicate())
        self._ending.add(ending)
        ending.add_done_callback(self._ending.discard)
