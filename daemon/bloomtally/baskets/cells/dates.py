"""A column of dates or times to hours. Whether the day or the month comes first is never guessed."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import as_text, runs
from bloomtally.baskets.cells.words import MISSING
from bloomtally.baskets.times import EPOCH_UNITS, hour_of
from bloomtally.errors import InputError
from bloomtally.native.arrays import Items

NO_HOUR = np.iinfo(np.int32).max

_CLEAR = ("%Y %m %d", "%d %B %Y", "%B %d %Y", "%Y %B %d", "%d %B %y")
_ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
_FILLER = r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at)\b"
_CLOCK = r"[t\s](?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::\d\d(?:[.,]\d+)?)?"
_HALF = r"\s*(?:(?P<half>[ap])\.?m\.?)?"
_OFFSET = r"\s*(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
_DAY_AND_CLOCK = rf"^(?P<day>.*?)(?:{_CLOCK}{_HALF}{_OFFSET})?$"
_ZONE = r"\d:\d\d(?:[.,]\d+)?\s*(?:[AaPp][Mm]\s*)?[(\[]?([A-Z]{1,4}T|MSK|MES?Z|[A-Z][a-z]+/[A-Za-z_]+)\b"
_BELIEVED = hour_of(date(1900, 1, 1)), hour_of(date(5200, 1, 1))  # %Y would take 24 for a year.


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
        firsts, run = runs(as_text(column).to_frame())
        cells = pl.DataFrame({"text": as_text(column.gather(firsts)).str.strip_chars(), "row": rows.gather(firsts)})
        hours = _filled(_formatted(cells["text"], self._format) if self._format else _usual(cells["text"]))
        cells = cells.with_row_index("place").with_columns(read=pl.Series(hours != NO_HOUR))
        if not re.search("[A-Z]{3}|/[A-Z]", self._format or ""):  # Else a cell that was read may name a zone.
            cells = cells.filter(~pl.col("read"))
        cells = cells.filter(~pl.col("text").str.to_lowercase().is_in([*MISSING, "nat"]))
        if len(cells):
            self._check_zones(cells)
            if not self._format:
                hours[cells["place"].to_numpy()] = self._written(cells)
            elif len(unread := cells.filter(~pl.col("read"))):
                zones = ", where %Z takes only UTC: write other zones as offsets, for %z" * ("%Z" in self._format)
                raise self._fault(unread, f"which does not match --time-format {self._format!r}{zones}")
        return hours[run]

    def _check_zones(self, cells: pl.DataFrame) -> None:
        """A format would skip the name of a zone, and many names stand for several zones."""
        zone = pl.col("text").str.extract(_ZONE)
        has_offset = pl.col("text").str.contains(r"\d ?[+-]\d\d:?\d\d\b")
        if len(named := cells.filter(~zone.is_in(["GMT", "UT"]) & ~has_offset)):
            raise self._fault(named, "whose zone has only a name: write its offset instead, as in 21:00-05:00")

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
            formats = " or ".join(_format_like(unclear["text"][0], order) for order in fitting)
            raise self._fault(unclear, f"which can be read in more than one way: pass --time-format {formats}")
        return _filled(readings[fitting[0]])

    def _fault(self, cells: pl.DataFrame, problem: str) -> InputError:
        return InputError(f"row {cells['row'][0]} has {cells['text'][0]!r:.60} in column {self._name!r}, {problem}")


def _filled(hours: pl.Series) -> Items:
    return hours.fill_null(NO_HOUR).to_numpy().astype(np.int32)


def _parsed(text: pl.Expr, time_format: str) -> pl.Expr:
    hours = text.str.to_datetime(time_format, strict=False, time_unit="us", cache=False).dt.epoch("s") // 3600
    return pl.when(hours.is_between(*_BELIEVED)).then(hours)


def _formatted(text: pl.Series, time_format: str) -> pl.Series:
    try:
        formats = {time_format.replace(".%f", "%.f").replace("%Z", zone) for zone in ("UTC", "GMT", "Z")}
        return pl.select(pl.coalesce(_parsed(pl.lit(text), each) for each in formats)).to_series()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"--time-format {time_format!r} does not spell a whole date and time") from error


def _usual(text: pl.Series) -> pl.Series:
    """The hours of what databases write, which polars reads fastest: epoch numbers, and ISO 8601 with no offset."""
    if iso := re.fullmatch(r"\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d(\.\d+)?(Z?)", text[0] or ""):
        return _formatted(text, f"%Y-%m-%d{iso[1]}%H:%M:%S{'%.f' * bool(iso[2])}{iso[3]}")
    return pl.select(_epoch(pl.lit(text))).to_series()


def _epoch(text: pl.Expr) -> pl.Expr:
    with_fraction = text.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
    number = text.cast(pl.Int64, strict=False).fill_null(with_fraction)
    return pl.coalesce(pl.when(number.is_between(*span)).then(number // unit) for unit, span in EPOCH_UNITS.items())


def _readings(text: pl.Series) -> pl.DataFrame:
    """Each cell's hour under each order of day, month and year, or null where it makes no sense."""
    # Minutes matter only before an offset. Without them there are few different cells.
    cells = text.str.replace(r":[0-5]\d:\d\d(?:\.\d+)?Z?$", ":00").to_frame("text")
    spellings = cells.unique()
    parts = spellings.hstack(spellings["text"].str.to_lowercase().str.extract_groups(_DAY_AND_CLOCK).struct.unnest())

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    half = pl.col("half")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(number("hour") % 12 + 12 * (half == "p"))
    offset = (60 * number("hours") + number("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    parts = parts.select("text", "day", clock=(60 * hour + number("minute") - offset) // 60)
    parts = parts.join(_days(parts["day"].unique()), on="day", how="left")
    hours = parts.select(
        "text", *((pl.col(order) + pl.col("clock")).fill_null(_epoch(pl.col("text"))) for order in _ORDERS)
    )
    unread = hours.filter(pl.all_horizontal(pl.col(*_ORDERS).is_null()))["text"]
    rare = pl.col("text").replace_strict(_rare_hours(unread), default=None, return_dtype=pl.Int64)
    hours = hours.with_columns(pl.col(*_ORDERS).fill_null(rare))
    return cells.join(hours, on="text", how="left", maintain_order="left").drop("text")


def _rare_hours(spellings: pl.Series) -> dict[str, int]:
    """The rest of ISO 8601, such as weeks and times with no colon."""
    hours = {}
    for spelling in spellings:
        with suppress(InputError):
            hours[spelling] = hour_of(spelling)
    return hours


def _days(days: pl.Series) -> pl.DataFrame:
    """Each date's first hour under each order."""
    unpacked = pl.col("day").str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3")
    words = unpacked.str.extract_all(r"[a-z]+|\d+").list.join(" ").str.replace_all(_FILLER, "")
    spaced = days.to_frame().with_columns(
        words=words.str.replace(r"sept\b", "sep").str.replace_all(" +", " ").str.strip_chars()
    )
    hours = {
        order: pl.coalesce(_parsed(pl.col("words"), time_format) for time_format in _CLEAR + formats)
        for order, formats in _ORDERS.items()
    }
    return spaced.lazy().select("day", **hours).collect()


def _problem(cell: str, readable: bool) -> str:
    if readable:
        return "whose day and month are in another order than earlier rows': mend the column"
    if re.fullmatch(r"\d{5}([.,]\d+)?", cell):
        return "which looks like a spreadsheet's day number: format the column as dates and save it again"
    return "which is not a date: pass --time-format, such as '%d/%m/%Y %H:%M'"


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
