"""How one job stands between its turns."""

import math
from dataclasses import dataclass

from bloomtally.counting.selection import Cut
from bloomtally.counting.tally import Counters
from bloomtally.release.marks import Census, secret_few
from bloomtally.wire.control import Job
from bloomtally.wire.replies import JobReport


@dataclass(frozen=True)
class Standing:
    """A turn takes one and makes the next. Times are on the steady clock."""

    job: Job
    report: JobReport
    counters: Counters | None = None
    due: float = 0.0  # It has no turn before this.
    looked_at: object = None  # Nor while the log is in this state,
    retry: float = math.inf  # unless this time has come.
    retracted: frozenset[int] = frozenset()  # As its last turn knew them. A new retraction gives it a turn at once.
    few: int = 0  # The secret few, drawn anew after each release.
    tried: Census | None = None  # The baskets of a release that did not pass.
    awaited: Cut | None = None  # A cut that some partition had not reached. A lagging worker reaches no later one.
    published: tuple[int, float] = 0, 0.0  # The release that this worker last sent, and when.
    attended: float = 0.0
    took: float = 0.0  # Seconds, for its last turn.

    @classmethod
    def new(cls, job: Job) -> Standing:
        few = secret_few(job.terms.base)
        return cls(job, JobReport(job=job.name, state="waiting", detail="for its first count"), few=few)
