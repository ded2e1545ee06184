"""`stellwerk serve` with a safeguard taken out, to show that the checker notices."""

import sys

from engine.sessions import work

SHORT_LEASE = 2


def without_dedupe(replace):
    from engine.sessions import inbox

    replace(inbox, "dedupe_digest", lambda origin, dedupe: None)


def without_fencing(replace):
    replace(work, "LEASE_SECONDS", SHORT_LEASE)  # A short pause then outlasts it.
    from engine.holder import Holder
    from engine.sessions.locked import Locked

    replace(Locked, "for_turn", classmethod(lambda cls, conn, work: cls.by_id(conn, work.session.id)))
    replace(Holder, "stop", lambda self: None)  # News of a moved fence would end the turn too.


if __name__ == "__main__":
    {"dedupe": without_dedupe, "fencing": without_fencing}[sys.argv.pop(1)](setattr)
    from router.cli import main

    main()
