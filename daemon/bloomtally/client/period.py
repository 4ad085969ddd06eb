"""Which baskets an exact question is about."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bloomtally.baskets.chunk import canonical
from bloomtally.config.options import option, whole_hours
from bloomtally.errors import InputError

_EPOCH, _HOUR = datetime(1970, 1, 1, tzinfo=UTC), timedelta(hours=1)


@dataclass(frozen=True)
class Period:
    in_group: tuple[str, ...] = option((), "Only the baskets of this group; repeat it for any of several.")
    since: str | None = option(None, "The first hour to include, such as 2024-03-01 or 2024-03-01T09:00; UTC.")
    until: str | None = option(None, "The first hour to leave out.")
    window: str | None = option(None, "Only the latest hours, such as 7d, ending with the present one.")

    def __post_init__(self) -> None:
        if self.window and (self.since or self.until):
            raise InputError("give --window, or --since and --until, not both")
        since, until, _ = self.hours()
        if since is not None and until is not None and since >= until:
            raise InputError(f"--until must come after --since, but {self.until} is not after {self.since}")
        if not all(map(str.strip, self.in_group)):
            raise InputError("--in-group needs the name of a group")

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(canonical, self.in_group)))

    def hours(self) -> tuple[int | None, int | None, int | None]:
        """Since, until and the window."""
        window = None if self.window is None else whole_hours(self.window, "--window")
        return _hour(self.since, "--since"), _hour(self.until, "--until"), window


def _hour(text: str | None, name: str) -> int | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text)
    except ValueError:
        raise InputError(f"{name} takes a time such as 2024-03-01 or 2024-03-01T09:00, not {text!r}") from None
    hours, rest = divmod(moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH, _HOUR)
    if rest:
        raise InputError(f"{name} must be a whole hour in UTC, since baskets keep only their hour: not {text!r}")
    return hours


def time_of(hour: int | None) -> datetime | None:
    return None if hour is None else _EPOCH + hour * _HOUR


def period_note(since: int | None, until: int | None) -> str:
    first = "the first basket" if since is None else f"{time_of(since):%Y-%m-%d %H:%M} UTC"
    last = "the newest" if until is None else f"{time_of(until):%Y-%m-%d %H:%M} UTC"
    return f"Period: from {first} up to {last}."
