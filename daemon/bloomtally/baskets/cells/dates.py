"""A column of dates or times to hours. Whether the day or the month comes first is never guessed.

polars does the parsing. A cell is cut into its day and its clock, and each is tried under a table of formats.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from itertools import product

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import as_text, runs
from bloomtally.baskets.cells.words import MISSING
from bloomtally.baskets.formats.delimited import SAMPLE_ROWS
from bloomtally.baskets.times import EPOCH_UNITS, hour_of
from bloomtally.errors import InputError
from bloomtally.native.arrays import Items

NO_HOUR = np.iinfo(np.int32).max

# A space in a format would also match none.
_CLEAR = ("%Y-%m-%d", "%d-%B-%Y", "%B-%d-%Y", "%Y-%B-%d", "%d-%B-%y")
_DAYS = {
    "dmy": ("%d-%m-%Y", "%d-%m-%y", *_CLEAR),
    "mdy": ("%m-%d-%Y", "%m-%d-%y", *_CLEAR),
    "ymd": ("%y-%m-%d", *_CLEAR),
}
_TIMES = [time.format(rest) for time in ("%H:{}", "%I:{} %p") for rest in ("%M", "%M:%S", "%M:%S%.f")]
_CLOCKS = [time + zone for time, zone in product(_TIMES, ("", "%z", " %#z"))]
_DAY_AND_CLOCK = r"(?i)^(?P<day>.*?)(?:(?P<gap>[t\s])(?P<clock>\d\d?:\d\d.*))?$"
# What the formats have no code for, with what they take in its place.
_DAY_WORDS = {
    r"\b((mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at)\b": "",
    r"sept\b": "sep",
    r"^ +| +$": "",
    " +": "-",
}
_CLOCK_WORDS = {
    "utc|gmt": "",
    ",": ".",
    r"([ap])\.m\.?": "${1}m",
    r"^0?0(:.*[ap]m)": "12${1}",
    r"^((1[3-9]|2\d):[\d:.]*) ?pm": "${1}",
    r"([+-])(\d(:|$|\d\d$))": "${1}0${2}",
    r"([+-]\d\d:\d\d):00$": "${1}",
}
_BELIEVED = hour_of(date(1900, 1, 1)), hour_of(date(5200, 1, 1))  # %Y would take 24 for a year.
_DATE_HOUR = r"^20\d\d(0\d|1[0-2])[0-3]\d([01]\d|2[0-3])$"
_UNCLEAR = "which can be read in more than one way: pass --time-format"
_ZONES = "write any zone but UTC as an offset, as in 21:00-05:00"


class Clock:
    """Reads one column batch by batch, and remembers which orders of day and month its dates allow."""

    def __init__(self, name: str, time_format: str | None) -> None:
        self._name = name
        self._format = time_format
        self._orders = list(_DAYS)
        self._has_read = False

    def hours(self, column: pl.Series, rows: pl.Series) -> Items:
        """NO_HOUR stands for an empty cell."""
        if column.dtype in (pl.Datetime, pl.Date):
            return _filled(column.dt.epoch("s") // 3600)
        firsts, run = runs(as_text(column).to_frame())
        cells = pl.DataFrame({"text": as_text(column.gather(firsts)).str.strip_chars(), "row": rows.gather(firsts)})
        if not self._has_read and not self._format:
            self._check_epoch(cells)
        hours = _filled(_formatted(cells["text"], self._format) if self._format else _usual(cells["text"]))
        unread = cells.with_row_index("place").filter(hours == NO_HOUR)
        unread = unread.filter(~pl.col("text").str.to_lowercase().is_in(list(MISSING)))
        if len(unread) and self._format:
            raise self._fault(unread, f"which does not match --time-format {self._format!r}: mend it, and {_ZONES}")
        if len(unread):
            hours[unread["place"].to_numpy()] = self._written(unread)
        return hours[run]

    def _check_epoch(self, cells: pl.DataFrame) -> None:
        """2024031108 is an hour of 2024, or else a second of 2034."""
        self._has_read = True
        if cells["text"].head(SAMPLE_ROWS).str.contains(_DATE_HOUR).all(ignore_nulls=False):
            raise self._fault(cells, f"{_UNCLEAR} '%Y%m%d%H' or '%s'")

    def _written(self, cells: pl.DataFrame) -> Items:
        readings = _readings(cells["text"])
        # An order is ruled out from the first cell on that it cannot read.
        ruled_out = readings.select(pl.col(self._orders).is_null().cum_max())
        fitting = [order for order in self._orders if not ruled_out[order][-1]]
        if not fitting:
            row = int(ruled_out.min_horizontal().arg_true()[0])
            readable = any(hour is not None for hour in readings.row(row))
            raise self._fault(cells.slice(row), _problem(cells["text"][row], readable))
        self._orders = fitting
        possible = readings.select(fitting)
        if len(unclear := cells.filter(possible.min_horizontal() != possible.max_horizontal())):
            formats = " or ".join(repr(_format_like(unclear["text"][:1], order)) for order in fitting)
            raise self._fault(unclear, f"{_UNCLEAR} {formats}")
        return _filled(readings[fitting[0]])

    def _fault(self, cells: pl.DataFrame, problem: str) -> InputError:
        return InputError(f"row {cells['row'][0]} has {cells['text'][0]!r:.60} in column {self._name!r}, {problem}")


def _filled(hours: pl.Series) -> Items:
    return hours.fill_null(NO_HOUR).to_numpy().astype(np.int32)


def _parsed(text: pl.Expr, formats: Iterable[str]) -> pl.Expr:
    """The hour under the first format that fits."""
    times = (text.str.to_datetime(each, strict=False, time_unit="us", cache=False) for each in formats)
    hours = (time.dt.epoch("s") // 3600 for time in times)
    return pl.coalesce(pl.when(hour.is_between(*_BELIEVED)).then(hour) for hour in hours)


def _formatted(text: pl.Series, time_format: str) -> pl.Series:
    """polars would skip any name for %Z, which is right only beside an offset."""
    if time_format.endswith("%H"):  # polars takes no hour without its minutes.
        return _formatted(text + ":00", time_format + ":%M")
    zones = ("%Z",) if "%z" in time_format else ("UTC", "GMT", "Z")
    formats = {time_format.replace(".%f", "%.f").replace("%Z", zone) for zone in zones}
    try:
        return pl.select(_parsed(pl.lit(text), formats)).to_series()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"--time-format {time_format!r} does not spell a whole date and time") from error


def _usual(text: pl.Series) -> pl.Series:
    """The hours of what databases write, which polars reads fastest: epoch numbers, and ISO 8601 with no offset."""
    if iso := re.fullmatch(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d(\.\d+)?(Z?)", text[0] or ""):
        return _formatted(text, f"%Y-%m-%d{iso[1]}%H:%M:%S{'%.f' * bool(iso[2])}{iso[3]}")
    number = text.cast(pl.Int64, strict=False).fill_null(
        text.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
    )
    hours = (pl.when(number.is_between(*span)).then(number // unit) for unit, span in EPOCH_UNITS.items())
    return pl.select(pl.coalesce(hours)).to_series()


def _readings(text: pl.Series) -> pl.DataFrame:
    """Each cell's hour under each order of day, month and year, or null where it makes no sense."""
    # Minutes matter only before an offset that has some. Without them there are few different cells.
    has_minutes = text.str.contains(r"[+-]\d\d?:?(0[1-9]|[1-5]\d)(:?\d\d)?$")
    cells = text.zip_with(has_minutes, text.str.replace(r":[0-5]\d(:\d\d([.,]\d+)?)?", ":00")).to_frame("text")
    parts = cells.unique()
    parts = parts.hstack(parts["text"].str.to_lowercase().str.extract_groups(_DAY_AND_CLOCK).struct.unnest())
    parts = parts.with_columns(pl.col("clock").fill_null("0:00"))
    words = _reworded(pl.col("day").str.extract_all(r"[a-z]+|\d+").list.join(" "), _DAY_WORDS)
    days = parts.select("day").unique().with_columns(words=words)
    days = days.with_columns(**{order: _parsed(pl.col("words"), formats) for order, formats in _DAYS.items()})
    clocks = parts.select("clock").unique().with_columns(on="1970-01-01 " + _reworded(pl.col("clock"), _CLOCK_WORDS))
    clocks = clocks.with_columns(hour=_parsed(pl.col("on"), (f"%F {clock}" for clock in _CLOCKS)))
    hours = parts.join(days, on="day").join(clocks, on="clock").select("text", pl.col(*_DAYS) + pl.col("hour"))

    unread = hours.filter(pl.all_horizontal(pl.col(*_DAYS).is_null()))["text"]
    rare = pl.col("text").replace_strict(_rare_hours(unread), default=None, return_dtype=pl.Int64)
    hours = hours.with_columns(pl.col(*_DAYS).fill_null(rare))
    return cells.join(hours, on="text", how="left", maintain_order="left").select(*_DAYS)


def _reworded(text: pl.Expr, words: dict[str, str]) -> pl.Expr:
    for pattern, word in words.items():
        text = text.str.replace_all(pattern, word)
    return text.str.strip_chars()


def _rare_hours(spellings: pl.Series) -> dict[str, int]:
    """Epoch times among others, and the rest of ISO 8601, such as weeks and times with no colon."""
    hours = {}
    for spelling in spellings:
        with suppress(InputError):
            hours[spelling] = hour_of(spelling)
    return hours


def _problem(cell: str, readable: bool) -> str:
    if readable:
        return "whose day and month are in another order than earlier rows': mend the column"
    if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        return "which looks like a spreadsheet's day number: format the column as dates and save it again"
    return f"which is not a date that can be read: give its --time-format, such as '%d/%m/%Y %H:%M', and {_ZONES}"


def _format_like(cell: pl.Series, order: str) -> str:
    """The --time-format that reads this one cell in this order."""
    day, gap, clock = cell.str.extract_groups(_DAY_AND_CLOCK)[0].values()
    days = [_respelt(day, codes) for codes in _DAYS[order] if codes not in _CLEAR]
    formats = [day + gap + "".join(time) for day, *time in product(days, _CLOCKS, ("", " %Z"))] if clock else days
    return next((each for each in formats if _formatted(cell, each)[0] is not None), days[0])


def _respelt(day: str, day_format: str) -> str:
    """The day with the format's codes in place of its numbers."""
    codes = iter(day_format.split("-"))
    return re.sub(r"\d+", lambda number: next(codes, number[0]), day)
