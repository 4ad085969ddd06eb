"""`python -m tests.faults.dying run ...`: a worker that sends itself SIGKILL at the step that DIE_AT names."""

import itertools
import os
import signal

from bloomtally.cli import main
from bloomtally.store import partition, segment
from bloomtally.transport import channel
from bloomtally.wire.releases import Confirmation
from bloomtally.worker.jobs import ledger

RELEASES = itertools.count()
# Where to strike: in place of the first call of this function for which the condition holds.
STEPS = {
    "1, written but not synced": (
        segment.os,
        "fsync",
        lambda number: os.readlink(f"/proc/self/fd/{number}").endswith("segment"),
    ),
    "1, synced but not listed": (partition, "write_manifest", lambda path, before, after: after),
    "2, listed": (partition, "_delete", lambda segments: True),
    "3, merged but the parts not deleted": (partition, "_delete", len),
    "audited but not decided": (ledger.Ledger, "decide", lambda *_: True),
    "decided but not confirmed": (channel.Channel, "send", lambda _, role, *sent: Confirmation in map(type, sent)),
    # A restarted worker first sends the newest release again, so strike at the second.
    "decided but not published": (channel, "release_name", lambda *_: next(RELEASES)),
}


if __name__ == "__main__":
    if step := os.environ.get("DIE_AT"):
        holder, name, condition = STEPS[step]
        real = getattr(holder, name)
        setattr(
            holder,
            name,
            lambda *args: os.kill(os.getpid(), signal.SIGKILL) if condition(*args) else real(*args),
        )
    main()
