"""One sheet of a workbook, as a grid of text."""

from typing import BinaryIO

import polars as pl

from bloomtally.baskets.formats.header import MOST_TITLE_ROWS, column_of, folded, listing, searched_names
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
    fastexcel = import_extra("fastexcel", "excel")
    try:
        book = fastexcel.read_excel(data.read())
        names = book.sheet_names
        if wanted is not None:
            names = [names[column_of(names, wanted, "--sheet", "sheet")]]
        sheets = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names)
        return {sheet.name: sheet.to_polars() for sheet in sheets if wanted or sheet.visible == "visible"}
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"this is a damaged workbook, or a zip archive to unpack first ({str(error).splitlines()[0]})"
        ) from error
