"""One event time to its hour."""

import re
from datetime import UTC, date, datetime, timedelta
from numbers import Real

from bloomtally.errors import InputError

# Units in an hour, and the epoch times that are believed: until 2286, but not 20240131 or 202401310900.
EPOCH_UNITS = {
    3600: (10**8, 10**10),
    3600 * 10**3: (4 * 10**11, 10**13),
    3600 * 10**6: (4 * 10**14, 10**16),
    3600 * 10**9: (4 * 10**17, 9 * 10**18),
}

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def hour_of(value: datetime | date | str | int | float) -> int:
    """Whole hours since 1970 UTC, of ISO 8601 text or an epoch time, from seconds to nanoseconds. No zone means UTC."""
    try:
        return _hour_of(value)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(
            f"{value!r:.60} is not a time: use ISO 8601, as in 2024-01-31T09:00Z, or an epoch time"
        ) from error


def _hour_of(value: object) -> int:
    if isinstance(value, str):
        text = value.strip().upper()
        epoch = re.fullmatch(r"(\d{9,20})(\.\d*)?", text)
        value = int(epoch[1]) if epoch else datetime.fromisoformat(text)
    if isinstance(value, datetime):
        return (value.replace(tzinfo=value.tzinfo or UTC) - _EPOCH) // timedelta(hours=1)
    if isinstance(value, date):
        return (value - _EPOCH.date()).days * 24
    for per_hour, (earliest, latest) in EPOCH_UNITS.items():
        if isinstance(value, Real) and earliest <= float(value) <= latest:
            return int(float(value // per_hour))
    raise ValueError(value)
