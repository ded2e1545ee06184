"""`stellwerk serve` with a safeguard taken out, to show that the checker notices."""

import sys

from engine import sessions
from engine.sessions import leases, outbox, renewal_window, turns, work

SHORT_LEASE = 2


def without_dedupe(replace):
    from engine.sessions import inbox

    replace(inbox, "dedupe_digest", lambda origin, dedupe: None)


def without_fencing(replace):
    for module in (sessions, work, turns, leases, outbox):
        replace(module, "LEASE_SECONDS", SHORT_LEASE)  # A short pause then outlasts it.
    replace(renewal_window, "WINDOW_SECONDS", SHORT_LEASE * 0.4)
    from engine.sessions.locked import Locked
    from engine.turns.lease import Lease

    replace(Locked, "for_turn", classmethod(lambda cls, conn, work: cls.by_id(conn, work.session.id)))
    replace(Lease, "stop", lambda self: None)  # News of a moved fence would end the turn too.


if __name__ == "__main__":
    {"dedupe": without_dedupe, "fencing": without_fencing}[sys.argv.pop(1)](setattr)
    from router.cli import main

    main()
