"""Order lines, wide and one-hot tables, in each format."""

import csv
import gzip
import io
import json
import random
import sys
from datetime import datetime

import polars as pl
import pytest

from bloomtally.baskets.formats import source, tables
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading
from tests.baskets.support import ORDERS, SHOP, groups_of, hours_of, refusal, sets_of

LINES = "1,tea\n1,rum\n2,tea\n2,rum\n2,fig\n3,tea\n4,fig\n4,oat\n"
CLEAN = "order,item\n" + LINES
AS_SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "aligned by spaces": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title": "Sales, week 12\nBy Ann\n\n" + CLEAN,
    "header's case": " ORDER , Item\n" + LINES,
    "spaces": CLEAN.replace("2,rum", ' 2 , "rum" '),
    "empty rows": CLEAN.replace("3,", "\n,\n , \n3,"),
    "joined exports": CLEAN.replace("3,", "order,item\n3,"),
    "trailing separators": "order,item\n" + LINES.replace("\n", ",\n"),
    "total": CLEAN + "Total,\n",
    "any order": "order,item\n1,tea\n2,fig\n3,tea\n2,rum\n4,oat\n1,rum\n4,fig\n2,tea\n",
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_order_lines_as_saved(files, form):
    assert files.sets(AS_SAVED[form], **ORDERS) == SHOP


def saved(frame, form):
    out = io.BytesIO()
    {
        "csv": frame.write_csv,
        "jsonl": frame.write_ndjson,
        "parquet": frame.write_parquet,
        "xlsx": frame.write_excel,
    }[form](out)
    return out.getvalue()


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize("seed", range(3))
def test_every_layout_and_format_gives_the_baskets_back(files, monkeypatch, form, seed):
    monkeypatch.setattr(source, "BLOCK_BYTES", 900)
    monkeypatch.setattr(tables, "_BATCH_ROWS", 17)
    monkeypatch.setattr(tables, "_BATCH_BLOCKS", 2)
    chance = random.Random(seed)
    names = ["007", "7", "NA", "null", "nuts, salted", '12" pizza', "<b>", "café", "two\nlines"]
    baskets = [chance.sample(names, chance.randint(1, 4)) for _ in range(50)]
    hours = [chance.randrange(400_000, 500_000) for _ in baskets]
    shops = [chance.choice(["north", "south", ""]) for _ in baskets]
    about = pl.DataFrame({"order": range(50), "shop": shops, "at": pl.from_epoch(pl.Series(hours) * 3600 + 1799)})
    listed = about.with_columns(item=pl.Series(baskets))
    lines = listed.explode("item").sample(fraction=1, shuffle=True, seed=seed)
    wide = listed.select(
        *about.columns, *(pl.col("item").list.get(n, null_on_oob=True).alias(f"item {n}") for n in range(4))
    )
    onehot = about.with_columns(pl.Series(name, [name in basket for basket in baskets]) for name in names)
    for frame, order, options in [
        (lines, lines["order"].unique(maintain_order=True), ORDERS),
        (wide, range(50), {"layout": "wide", "ignore_column": "order"}),
        (onehot, range(50), {"layout": "onehot", "ignore_column": "order"}),
        (
            listed.with_columns(pl.col("item").list.join("|")),
            range(50),
            {"item": "item", "item_separator": "|"},
        ),
    ]:
        chunks = files.chunks(saved(frame, form), f"b.{form}", time="at", group="shop", **options)
        assert sets_of(chunks) == [set(baskets[number]) for number in order]
        assert hours_of(chunks) == [hours[number] for number in order]
        assert groups_of(chunks) == [shops[number] for number in order]


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet", "xlsx"])
def test_any_format_comes_compressed_on_standard_input(monkeypatch, form):
    data = gzip.compress(saved(pl.read_csv(CLEAN.encode()), form))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert sets_of(Reading(["-"], ReadOptions(**ORDERS))) == SHOP


@pytest.mark.parametrize(
    ("record", "options"),
    [
        (list, {}),
        (lambda basket: {"id": 1, "items": list(basket)}, {}),
        (
            lambda basket: {"cart": {"lines": [{"sku": item, "n": 1} for item in basket]}},
            {"item": "cart.lines.sku"},
        ),
    ],
    ids=["arrays", "a list", "nested"],
)
def test_json_lines_of_lists(files, record, options):
    content = "".join(json.dumps(record(basket)) + "\n" for basket in [*SHOP, set()])
    assert files.sets(content, "b.jsonl", **options) == [*SHOP, set()]


@pytest.mark.parametrize("spell", [json.dumps, str, lambda names: "{" + ",".join(map(json.dumps, names)) + "}"])
def test_lists_in_brackets_in_a_cell(files, spell):
    baskets = [["nuts, salted", '12" pizza', "🍵"], ["Ann's"]]
    text = io.StringIO()
    csv.writer(text).writerows([["order", "item"], *enumerate(map(spell, baskets))])
    assert "--item-separator ','" in files.refusal(text.getvalue(), **ORDERS)
    assert files.sets(text.getvalue(), item="item", item_separator=",") == list(map(set, baskets))


def test_names_with_commas_are_not_taken_for_lists(files):
    names = [f"{thing}, {colour}" for thing in ("hat", "shirt", "sock") for colour in ("red", "blue")]
    assert files.sets("order,item\n" + "".join(f'1,"{name}"\n' for name in names), **ORDERS) == [set(names)]


def test_quantities(files):
    bought = ["1", "0,25", "1.234,5", "1 000", "+2", "2.5e-3", ".5", "2 kg", "\uff12"]
    not_bought = ["0", "0,0", "-1", "\u22121", "(2)", "2-", "0e5", "", "n/a", "NaN"]
    content = "order;item;qty\n" + "".join(f"1;as {cell};{cell}\n" for cell in bought + not_bought)
    reading = files.reading(content + "2;tea;-3\n", quantity="qty", **ORDERS)
    assert sets_of(reading) == [{f"as {cell}" for cell in bought}]
    assert reading.summary()[-1] == "Skipped 11 rows without a quantity above zero."


def test_parts_of_a_key_are_not_run_together(files):
    content = "a,b,item\n1,11,tea\n11,1,rum\n,111,fig\n1,11,oat\n01,11,gin\n"
    assert files.sets(content, basket=("a", "b"), item="item") == [{"tea", "oat"}, {"rum"}, {"fig"}, {"gin"}]


def test_a_blank_id_needs_a_decision(files, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 16)
    monkeypatch.setattr(tables, "_BATCH_BLOCKS", 1)
    content = "order,item\n1,tea\n,rum\n2,tea\n,rum\n,fig\n3,tea\n4,fig\n,oat\n"
    assert "row 3 has no basket id: pass --blank-id above" in files.refusal(content, **ORDERS)
    assert files.sets(content, blank_id="above", **ORDERS) == SHOP
    assert files.sets(content, blank_id="skip", **ORDERS) == [{"tea"}, {"tea"}, {"tea"}, {"fig"}]


def test_an_id_in_two_files_needs_a_decision(files):
    paths = [files.write("order,item\n1,tea\n2,fig\n", "a.csv"), files.write("Item;Order\nrum;2\n", "b.csv")]

    def read(**options):
        return sets_of(Reading(paths, ReadOptions(**ORDERS, **options)))

    assert "basket '2' is in more than one file: pass --shared-ids" in refusal(read)
    assert read(shared_ids="join") == [{"tea"}, {"fig", "rum"}]
    assert read(shared_ids="separate") == [{"tea"}, {"fig"}, {"rum"}]


def test_a_basket_has_its_earliest_time_and_its_one_group(files):
    content = "order,item,at,shop\n1,tea,1970-01-01 05:10,\n2,fig,1970-01-02,\n1,rum,1970-01-01 04:59,N\n1,oat,,\n"
    chunks = files.chunks(content, time="at", group="shop", **ORDERS)
    assert (hours_of(chunks), groups_of(chunks)) == ([4, 24], ["N", ""])
    assert "basket '1' is in more than one group" in files.refusal(content + "1,gin,,S\n", group="shop", **ORDERS)
    assert "basket '3' has no time" in files.refusal(content + "3,gin,,S\n", time="at", **ORDERS)


@pytest.mark.parametrize(
    ("yes", "no"), [("1", "0"), ("1.0", ""), ("TRUE", "false"), ("x", " "), ("t", "?"), ("Y", "N")]
)
def test_one_hot_spellings(files, yes, no):
    rows = [
        [f"o{n}", *(yes if item in basket else no for item in ("tea", "rum", "fig", "oat"))]
        for n, basket in enumerate([*SHOP, set()])
    ]
    content = "Flags\n\n,tea,rum,fig,oat,\n" + "".join(",".join(row) + ",\n" for row in rows) + ",,,,,\n"
    assert files.sets(content, layout="onehot", ignore_column="1") == [*SHOP, set()]


def test_a_one_hot_row_that_says_nothing_is_no_basket(files):
    reading = files.reading("Flags\nid,p,q\n,-,-\n1,1,0\n2,0,0\nend,,\n", layout="onehot", ignore_column="id")
    assert sets_of(reading) == [{"p"}, set()]
    assert reading.summary()[2:] == ["Skipped 1 row above the header.", "Skipped 2 rows without an item."]


def test_a_pivot_of_quantities(files):
    content = "invoice,tea,rum,Total\n71,2,,2\n72,0.5,-1,1\n73,0,12,12\nTotal,2.5,11,15\n"
    options = {"layout": "onehot", "ignore_column": ("invoice", "total")}
    assert "--counts" in files.refusal(content, **options)
    assert "--ignore-column Total" in files.refusal(content, layout="onehot", ignore_column="invoice", counts=True)
    assert files.sets(content, counts=True, **options) == [{"tea"}, {"tea"}, {"rum"}]


def test_wide_rows_may_outgrow_the_header_and_the_sample(files):
    content = "id,items\n" + "".join(f"{n},tea,rum\n" for n in range(600)) + "600,a,b,c,d,e,f,g\n"
    assert files.sets(content, layout="wide", ignore_column="id") == [{"tea", "rum"}] * 600 + [set("abcdefg")]


def workbook(**sheets):
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


def test_workbooks(files):
    sales = [
        ["Sales"],
        [],
        ["Order", "Item", "Day"],
        [1, 7, datetime(1970, 1, 2)],
        [1, "007", datetime(1970, 1, 2)],
    ]
    content = workbook(empty=[], sales=sales, lines=list(map(sorted, SHOP)))
    assert "'sales', 'lines': choose one with --sheet" in files.refusal(content, "b.xlsx")
    assert "--basket Order --item Item" in files.refusal(content, "b.xlsx", sheet="sales")
    assert "no sheet 'May'" in files.refusal(content, "b.xlsx", sheet="May")
    chunks = files.chunks(content, "b.xlsx", time="day", **ORDERS)
    assert (sets_of(chunks), hours_of(chunks)) == ([{"7", "007"}], [24])
    assert files.sets(content, "b.xlsx", sheet="Lines") == SHOP


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (
            CLEAN,
            {"basket": "order", "item": "sku"},
            "no column 'sku' for --item: the columns are 'order', 'item'",
        ),
        (CLEAN, {"item": "item"}, "--item needs --basket"),
        (CLEAN, {"basket": "order"}, "--item item"),
        (CLEAN, {"basket": "item", "item": "item"}, "both name"),
        (CLEAN, {"quantity": "order"}, "--quantity needs --item"),
        (CLEAN, {"layout": "lines", "time": "order"}, "--layout lines"),
        (CLEAN, {"layout": "wide"}, "--ignore-column order"),
        (CLEAN + "5,nuts, salted\n", ORDERS, "row 10 has more than the table's 2 cells"),
        (CLEAN + "5.36365E+11,tea\n", ORDERS, "rounded the basket id"),
        ("order,item\n", ORDERS, "no baskets"),
        ("", ORDERS, "no baskets"),
        ("order,item,item\n1,a,b\n", ORDERS, "give --item a number, 2 or 3"),
        ("order,item,n\n1,a,1\n1,b,#REF!\n", ORDERS | {"quantity": "n"}, "row 3 has '#REF!'"),
        ("id,p,q\n0,1,0\n1,1,1\n2,0,1\n", {"layout": "onehot"}, "row 4 has '2' in column 'id'"),
        ("p,q,\n1,0,1\n", {"layout": "onehot"}, "--ignore-column 3"),
        ("tea,rum,fig\ntea,rum,\n", {"layout": "wide"}, "--no-header"),
        ("p,q\n1,0\n0,1\n", {"layout": "wide"}, "--layout onehot"),
        ('[\n {"order": 1, "item": "tea"},\n', ORDERS, "cut short"),
        ('{"order": 1, "item": "tea"}\n{"order": 1, "it\n', ORDERS, "line 2"),
        ('// orders\n{"order": 1, "item": "tea"}\n', {}, "line 1"),
        (b"PAR1 and no more", ORDERS, "damaged"),
        (b"PK\x03\x04 and no more", ORDERS, "damaged"),
    ],
)
def test_faults(files, content, options, cause):
    assert cause in files.refusal(content, **options)
