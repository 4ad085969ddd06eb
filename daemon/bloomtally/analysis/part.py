"""Some of the baskets, by group and by time."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Part:
    """Times are in hours since 1970, and None is no bound."""

    groups: tuple[str, ...] = ()  # Any of these; all baskets if there are none.
    since: int | None = None
    until: int | None = None
    other_groups: bool = False  # The baskets outside `groups`, in their place.
    other_hours: bool = False  # The baskets outside the period, in its place.

    @property
    def is_timed(self) -> bool:
        return (self.since, self.until) != (None, None)

    @property
    def bounds(self) -> tuple[int | None, int | None, tuple[int | None, int | None] | None]:
        """Since, until, and the hours to leave out."""
        return (None, None, (self.since, self.until)) if self.other_hours else (self.since, self.until, None)

    def __str__(self) -> str:
        words = ["the baskets" if self.groups or self.is_timed else "all baskets"]
        if self.groups:
            names = " and ".join(f"“{name}”" for name in self.groups)
            words.append(f"{'outside' if self.other_groups else 'of'} the group{'s' * (len(self.groups) > 1)} {names}")
        if self.is_timed:
            words += ["outside the period"] * self.other_hours
            ends = {"from": self.since, "up to": self.until}
            words += (f"{word} {_text(hour)}" for word, hour in ends.items() if hour is not None)
        return " ".join(words)


def _text(hour: int) -> str:
    return f"{np.datetime64(hour, 'h')}:00 UTC".replace("T", " ", 1)
