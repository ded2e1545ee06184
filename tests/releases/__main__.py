import json
import tempfile
from importlib.metadata import version
from pathlib import Path

import uvloop

from engine.backup.backup import pack
from tests.outside import standing_in
from tests.releases import FOLDER, packed
from tests.releases.shop import fill


async def write(release):
    with tempfile.TemporaryDirectory() as data_dir:
        async with standing_in() as outside, outside.site(data_dir=data_dir).running() as site:
            held = await fill(site, outside)
        pack(Path(data_dir), packed(release))
    packed(release).chmod(0o644)
    (FOLDER / f"{release}.json").write_text(json.dumps(held, indent=2) + "\n")
    print(f"Wrote {packed(release)}")


uvloop.run(write(version("stellwerk")))
