"""One sheet of a workbook, as a grid of text."""

import zipfile
from typing import BinaryIO

import polars as pl

from bloomtally.baskets.formats.header import MOST_TITLE_ROWS, folded, listing, searched_names
from bloomtally.baskets.options import ReadOptions
from bloomtally.errors import InputError, import_extra


def read_sheet(data: BinaryIO, options: ReadOptions) -> pl.DataFrame:
    """The sheet that is named, or else the only one with data and with the named columns."""
    sheets = _sheets(data, options.sheet)
    filled = [name for name, grid in sheets.items() if len(grid)]
    wanted = searched_names(options.columns)
    fitting = [
        name
        for name in filled
        if any(wanted <= {folded(cell or "") for cell in row} for row in sheets[name].head(MOST_TITLE_ROWS).rows())
    ]
    if len(choice := fitting or filled) > 1:
        raise InputError(f"the workbook has the sheets {listing(choice)}: choose one with --sheet")
    return sheets[choice[0]] if choice else pl.DataFrame()


def _sheets(data: BinaryIO, wanted: str | None) -> dict[str, pl.DataFrame]:
    if not zipfile.is_zipfile(data):
        raise InputError("this workbook is damaged or cut short: save it again")
    if not any(name.startswith("xl/") or name == "content.xml" for name in zipfile.ZipFile(data).namelist()):
        raise InputError("this is a zip archive, not a workbook: unpack it first")
    fastexcel = import_extra("fastexcel", "excel")
    data.seek(0)
    try:
        book = fastexcel.read_excel(data.read())
        names = book.sheet_names if wanted is None else [_name(book.sheet_names, wanted)]
        sheets = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names)
        return {sheet.name: sheet.to_polars() for sheet in sheets if wanted or sheet.visible == "visible"}
    except fastexcel.FastExcelError as error:
        raise InputError(f"this workbook could not be read ({str(error).splitlines()[0]})") from error


def _name(names: list[str], wanted: str) -> str:
    for name in names:
        if folded(name) == folded(wanted):
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"there is no sheet {wanted!r} for --sheet: the sheets are {listing(names)}")
