"""Sheets on a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bloomtally.mining.result import Result
from bloomtally.reports.sheets import Sheet, of_result

ROWS = 20
REMEDY = " (write them all with --{} FILE.csv)"
_PIPE_WIDTH = 200  # Off a terminal, keep a row on one line for grep.


def terminal() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def print_sheets(sheets: Iterable[Sheet]) -> None:
    console = terminal()
    for place, sheet in enumerate(sheets):
        if place:
            console.print()
        console.print(sheet.title, style="bold", soft_wrap=True)
        if sheet.rows:
            console.print(_table(sheet))


def _table(sheet: Sheet) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in sheet.labels:
        table.add_column(heading, overflow="fold")
    for heading in sheet.numbers:
        table.add_column(heading, justify="right", overflow="fold")
    for row in sheet.rows:
        table.add_row(*map(Text, row))
    return table


def print_result(result: Result, limit: int = ROWS) -> None:
    """The notes are the caller's to show."""
    print_sheets(of_result(result, limit, REMEDY))
