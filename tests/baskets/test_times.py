import random
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from bloomtally.baskets.times import hour_of
from tests.baskets.support import hours_of, refusal

NINE = datetime(2024, 1, 31, 9, tzinfo=UTC)
HOUR = int(NINE.timestamp()) // 3600


@pytest.mark.parametrize(
    "value",
    [
        NINE,
        datetime(2024, 1, 31, 9, 59, 59),
        NINE.astimezone(timezone(timedelta(hours=5, minutes=30))),
        "2024-01-31T09:15:00Z",
        " 2024-01-31 04:59-05:00",
        HOUR * 3600 + 3599.9,
        HOUR * 3_600_000,
        str(HOUR * 3600),
    ],
)
def test_one_value(value):
    assert hour_of(value) == HOUR


def test_a_date_is_its_first_hour():
    assert hour_of(date(2024, 1, 31)) == hour_of("2024-01-31") == HOUR - 9
    assert hour_of("1969-12-31T23:30") == -1


@pytest.mark.parametrize("value", ["01/02/2024", "", None, True, 20240131, 45322, float("nan"), 1e20])
def test_what_is_not_clearly_a_time_is_refused(value):
    assert "is not a time" in refusal(hour_of, value)


def column(cells):
    return "item;at\n" + "".join(f"tea;{cell}\n" for cell in cells)


OPTIONS = {"layout": "wide", "time": "at"}


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y-%m-%dT%H:%M:%S%z",
        "%Y/%m/%d %H:%M",
        "%Y%m%dT%H%M%S",
        "%Y%m%d",
        "%G-W%V-%u",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y",
        "%d-%b-%y",
        "%A, %B %d, %Y %I:%M %p",
        "%a, %d %b %Y %H:%M:%S %z",
    ],
)
def test_spellings_of_a_column(files, spelling):
    chance = random.Random(spelling)
    offsets = [-480, 0, 330, 345] if "%z" in spelling else [0]
    times = [
        (NINE + timedelta(seconds=chance.randrange(10**8))).astimezone(
            timezone(timedelta(minutes=chance.choice(offsets)))
        )
        for _ in range(200)
    ]
    step = 1 if "%M" in spelling else 24
    expected = [int(time.timestamp()) // 3600 // step * step for time in times]
    assert hours_of(files.chunks(column(time.strftime(spelling) for time in times), **OPTIONS)) == expected


@pytest.mark.parametrize(
    ("clock", "hour"),
    [
        ("0:30 AM", 0),
        ("0:30 PM", 12),
        ("13:30 pm", 13),
        ("9:05 p.m.", 21),
        ("9:10 GMT+530", 3),
        ("9:30:15,5Z", 9),
        ("9:40+01:00:00", 8),
        ("9:40-03:30:00", 13),
    ],
)
def test_clocks_as_people_write_them(files, clock, hour):
    assert hours_of(files.chunks(column([f"31 Jan 2024 {clock}"]), **OPTIONS)) == [HOUR - 9 + hour]


def test_epoch_numbers_in_a_column(files):
    assert (
        hours_of(files.chunks(column([(HOUR + 1) * 3600 * 1000**step - 1 for step in range(4)]), **OPTIONS))
        == [HOUR] * 4
    )


def test_an_ambiguous_date_names_the_formats_that_settle_it(files):
    content = column(["01/01/2024 9:00", "01/02/2024 9:30"])
    message = files.refusal(content, **OPTIONS)
    assert "row 3 has '01/02/2024 9:30'" in message
    assert "--time-format '%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'" in message
    assert hours_of(files.chunks(content, time_format="%d/%m/%Y %H:%M", **OPTIONS))[1] == HOUR + 24
    assert hours_of(files.chunks(content, time_format="%m/%d/%Y %H:%M", **OPTIONS))[1] == HOUR - 29 * 24


def test_digits_that_spell_an_hour_are_not_taken_for_seconds(files):
    content = column(["2024013109", "2024013110"])
    assert "--time-format '%Y%m%d%H' or '%s'" in files.refusal(content, **OPTIONS)
    assert hours_of(files.chunks(content, time_format="%Y%m%d%H", **OPTIONS)) == [HOUR, HOUR + 1]
    assert hours_of(files.chunks(content, time_format="%s", **OPTIONS)) == [2024013109 // 3600] * 2


@pytest.mark.parametrize(
    ("cells", "time_format", "cause"),
    [
        (["13/01/2024", "01/13/2024"], None, "another order"),
        (["24-01-31"], None, "more than one way"),
        (["45322"], None, "spreadsheet"),
        (["45123"], None, "spreadsheet"),
        (["01/2024"], None, "not a date"),
        (["{01/02/2024}"], None, "more than one way"),
        (["09:58:11"], None, "not a date"),
        (["2024-02-30"], None, "not a date"),
        (["2024-01-31 09:00 EST"], None, "offset"),
        (["2024-01-31 09:00 EST"], "%Y-%m-%d %H:%M %Z", "offset"),
        (["2024-01-31 09:00 CET"], "%Y-%m-%d %H:%M CET", "offset"),
        (["202401310900"], None, "not a date"),
        (["2024-01-31", ""], None, "row 3 has no time"),
        (["31/01/24"], "%d/%m/%Y", "does not match"),
        (["2024-01-31"], "%d/%m/%Y", "does not match"),
        (["2024-01-31"], "dd/mm/yyyy", "--time-format"),
    ],
)
def test_faults(files, cells, time_format, cause):
    assert cause in files.refusal(column(cells), time_format=time_format, **OPTIONS)
