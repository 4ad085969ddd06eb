"""A source of any format as a table."""

import polars as pl

from bloomtally.baskets.formats.delimited import Delimited
from bloomtally.baskets.formats.grids import sheet_table, text_table
from bloomtally.baskets.formats.json_tables import json_table
from bloomtally.baskets.formats.records import JsonLines
from bloomtally.baskets.formats.source import Source
from bloomtally.baskets.formats.tables import Table, frame_table, gathered, parsing
from bloomtally.baskets.formats.workbooks import read_sheet
from bloomtally.baskets.options import ReadOptions


@parsing()
def table_of(source: Source, content: Delimited | JsonLines | None, options: ReadOptions) -> Table:
    if isinstance(content, Delimited):
        return text_table(content, options)
    if isinstance(content, JsonLines):
        return json_table(map(b"".join, gathered(content.blocks)), every_key=options.item is None)
    if source.kind == "workbook":
        return sheet_table(read_sheet(source.seekable(), options), options)
    return frame_table(pl.scan_parquet(source.seekable()), source)
