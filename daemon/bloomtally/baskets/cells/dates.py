"""A column of dates or times to hours. Whether the day or the month comes first is never guessed."""

import re
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import as_text, distinct
from bloomtally.baskets.cells.words import is_missing
from bloomtally.baskets.times import EPOCH_UNITS, hour_of
from bloomtally.errors import InputError
from bloomtally.native.arrays import Items

NO_HOUR = np.iinfo(np.int32).max

_ORDERS = ("dmy", "mdy", "ymd")
_CLEAR_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y")
_FILLER = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at")
_CLOCK = re.compile(
    r"[t ](?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(:\d\d([.,]\d+)?)? ?((?P<half>[ap])\.?m\.?)?"
    r" ?(z|utc|gmt)?((?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?$"
)
_EARLIEST_HOUR, _LATEST_HOUR = hour_of(date(1900, 1, 1)), hour_of(date(5200, 1, 1))


class Clock:
    """Reads one column batch by batch, and remembers which orders of day and month its dates allow."""

    def __init__(self, name: str, time_format: str | None) -> None:
        self._name = name
        self._format = time_format
        self._orders = list(_ORDERS)

    def hours(self, column: pl.Series, rows: pl.Series) -> Items:
        """NO_HOUR stands for an empty cell."""
        if column.dtype in (pl.Datetime, pl.Date):
            return _filled(column.dt.epoch("s") // 3600)
        text = as_text(column).fill_null("")
        changes = text.ne_missing(text.shift())  # The lines of one order repeat its time.
        hours = self._hours(text.filter(changes).str.strip_chars(), rows.filter(changes))
        return hours[np.cumsum(changes.to_numpy()) - 1]

    def _hours(self, text: pl.Series, rows: pl.Series) -> Items:
        hours = _formatted_hours(text, self._format) if self._format else _epoch_hours(text)
        unread = hours.is_null().arg_true()
        cells = text.gather(unread)
        # Minutes matter only before a zone's offset. Without them there are few different cells.
        spellings, places = distinct(cells.str.replace(r":[0-5]\d:\d\d(?:\.\d+)?Z?$", ":00"))

        def fault(spelling: int, problem: str) -> InputError:
            first = int(np.argmax(places == spelling))
            return InputError(f"row {rows[unread[first]]} has {cells[first]!r:.60} in column {self._name!r}, {problem}")

        readings = [self._readings(spelling) for spelling in spellings]
        for spelling, reading in enumerate(readings):
            self._orders = [order for order in self._orders if order in reading]
            if not self._orders:
                raise fault(spelling, self._problem(spellings[spelling], bool(reading)))
        for spelling, reading in enumerate(readings):
            if len({reading[order] for order in self._orders}) > 1:
                formats = (_format_like(cells[int(np.argmax(places == spelling))], order) for order in self._orders)
                raise fault(
                    spelling,
                    f"which can be read in more than one way: pass --time-format {' or '.join(formats)}",
                )
        result, read = _filled(hours), np.array([reading[self._orders[0]] for reading in readings], np.int32)
        result[unread.to_numpy()] = read[places]
        return result

    def _readings(self, spelling: str) -> dict[str, int]:
        """The hour under each order in which the cell makes sense."""
        if is_missing(spelling) or spelling == "NaT":
            return dict.fromkeys(_ORDERS, NO_HOUR)
        if self._format:
            return {}
        text, minutes = " ".join(spelling.lower().split()), 0
        if clock := _CLOCK.search(text):
            hour = int(clock["hour"]) % 12 + 12 * (clock["half"] == "p") if clock["half"] else int(clock["hour"])
            offset = 60 * int(clock["hours"] or 0) + int(clock["minutes"] or 0)
            minutes = 60 * hour + int(clock["minute"]) + (offset if clock["sign"] == "-" else -offset)
            text = text[: clock.start()]
        if days := _days(text):
            return {order: hour + minutes // 60 for order, hour in days.items()}
        with suppress(InputError):
            return dict.fromkeys(_ORDERS, hour_of(spelling))
        return {}

    def _problem(self, spelling: str, readable: bool) -> str:
        if self._format:
            return f"which does not match --time-format {self._format!r}"
        if readable:
            return "whose day and month are in another order than earlier rows': mend the column"
        if re.fullmatch(r"\d{5}([.,]\d+)?", spelling):
            return "which looks like a spreadsheet's day number: format the column as dates and save it again"
        return "which is not a date: pass --time-format, such as '%d/%m/%Y %H:%M'"


def _filled(hours: pl.Series) -> Items:
    return hours.fill_null(NO_HOUR).to_numpy().astype(np.int32)


def _formatted_hours(text: pl.Series, time_format: str) -> pl.Series:
    try:
        times = text.str.to_datetime(time_format.replace(".%f", "%.f"), strict=False, time_unit="us")
    except pl.exceptions.PolarsError as error:
        raise InputError(f"--time-format {time_format!r} does not spell a whole date and time") from error
    hours = times.dt.epoch("s") // 3600
    return hours.set(~hours.is_between(_EARLIEST_HOUR, _LATEST_HOUR), None)  # %Y would take 24 for a year.


def _epoch_hours(text: pl.Series) -> pl.Series:
    number = pl.lit(text.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False))
    hours = (pl.when(number.is_between(*span)).then(number // unit) for unit, span in EPOCH_UNITS.items())
    return pl.select(pl.coalesce(hours)).to_series()


@lru_cache(maxsize=1 << 14)
def _days(text: str) -> dict[str, int]:
    """A date's first hour under each order in which it makes sense."""
    words = [word[:3] if word == "sept" else word for word in re.findall(r"[a-z]+|\d+", text)]
    spaced = " ".join(word for word in words if not _FILLER.fullmatch(word))

    def hour(*formats: str) -> int | None:
        for time_format in formats:
            with suppress(ValueError):
                return hour_of(datetime.strptime(spaced, time_format))
        return None

    if (clear := hour(*_CLEAR_FORMATS)) is not None:
        return dict.fromkeys(_ORDERS, clear)
    hours = {
        "dmy": hour("%d %m %Y", "%d %m %y"),
        "mdy": hour("%m %d %Y", "%m %d %y"),
        "ymd": hour("%y %m %d"),
    }
    return {order: value for order, value in hours.items() if value is not None}


def _format_like(cell: str, order: str) -> str:
    """The --time-format that reads this cell in this order."""
    half = re.search(r"(?i)[ap]m", cell)
    year = "Y" if re.search(r"\d{4}", cell.split()[0]) else "y"
    codes = iter([*order.replace("y", year), "I" if half else "H", "M", "S", "f"])
    text = re.sub(
        r"(?<=:\d\d) ?[+-]\d\d:?\d\d$|\d+",
        lambda part: f"%{next(codes, 'f')}" if part[0].isdigit() else "%z",
        cell,
    )
    return repr(re.sub(r"(?i)[ap]m", "%p", text))
