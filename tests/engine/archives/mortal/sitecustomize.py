"""On a server's path, this kills it before or after a function, whichever the file `$DIE_AT` names at the time."""

import os
import signal
from pathlib import Path

from engine.archives import archiver, exchange, folder


def arm(owner, name):
    function = getattr(owner, name)

    def die_if(moment):
        if Path(os.environ["DIE_AT"]).read_text() == f"{moment} {name}":
            os.kill(os.getpid(), signal.SIGKILL)

    def armed(*args, **kwargs):
        die_if("before")
        result = function(*args, **kwargs)
        die_if("after")
        return result

    setattr(owner, name, armed)


arm(os, "fsync")
arm(folder, "save")
arm(archiver.Archiver, "sweep")
for step in ("put_away", "bring_back", "forget_file"):
    arm(exchange, step)
