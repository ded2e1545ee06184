"""Scrubs a data folder beside writes, prints each row that was committed, and is killed halfway through a page.

python -m tests.engine.scrubbing FOLDER PAGES_BEFORE_THE_KILL
"""

import asyncio
import os
import random
import signal
import sys
from itertools import count
from pathlib import Path

from engine.store import open_store, residue


async def main(folder, pages):
    written, pwrite, dice = count(), os.pwrite, random.Random(pages)

    def write_or_die(descriptor, data, offset):
        if next(written) == pages:
            pwrite(descriptor, data[: len(data) // 2], offset)
            os.kill(os.getpid(), signal.SIGKILL)
        return pwrite(descriptor, data, offset)

    os.pwrite, residue.SLICE_PAGES = write_or_die, 16
    store = await open_store(folder)
    scrubbing = asyncio.create_task(store.scrub())
    while not scrubbing.done():
        key = dice.random()
        await store.write(lambda conn, key: conn.exec_driver_sql("INSERT INTO things VALUES (?, 'new')", (key,)), key)
        print(key, flush=True)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2])))
