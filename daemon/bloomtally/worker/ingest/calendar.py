"""When baskets expire, by a clock that may be wrong for a while.

Deleting cannot be undone. So a clock that jumps ahead is believed only once it has stayed there for an hour, and
nothing expires from disk in a worker's first hour. A clock that jumps back is believed at once.
"""

from collections import deque

from bloomtally.counting.selection import hours_between
from bloomtally.service.clock import Clock

_DOUBT_SECONDS = 3600.0
_SWEEP_SECONDS = 8 * 3600.0  # Each sweep can make jobs count anew, so they are not more frequent.


class Calendar:
    """The ingest thread observes the clock. Any thread may ask for the first hour."""

    def __init__(self, clock: Clock, retention_hours: int | None) -> None:
        self._clock = clock
        self._retention = retention_hours
        self._started = clock.steady()
        self._leads: deque[tuple[float, float]] = deque()  # When, and how far the clock then led the steady one.
        self.observe()

    def observe(self) -> None:
        steady = self._clock.steady()
        lead = round(self._clock.now() - steady)
        # The leads ascend, so the first is the least of the last hour's.
        while self._leads and self._leads[-1][1] >= lead:
            self._leads.pop()
        self._leads.append((steady, lead))
        while self._leads[0][0] < steady - _DOUBT_SECONDS:
            self._leads.popleft()
        self._lead = self._leads[0][1]

    def first_hour(self) -> int | None:
        """The first that answers may cover."""
        return hours_between(None, None, self._retention, self._clock.steady() + self._lead)[0]

    def first_hour_on_disk(self) -> int | None:
        """An hour earlier, so that counters can take expired baskets off before they are gone."""
        first = self.first_hour()
        return None if first is None or not self.sweep() else first - 1

    def sweep(self) -> int:
        """The number of the latest sweep for forgotten orders: 0 in the first hour."""
        return int((self._clock.steady() - self._started - _DOUBT_SECONDS) // _SWEEP_SECONDS) + 1
