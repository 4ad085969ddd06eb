"""Syntax is not read as names, nor structure as data, and no line is without a limit."""

import gzip
import json
import os
import random
import re
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest

import bloomtally
from bloomtally import limits
from bloomtally.baskets.formats import source
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from bloomtally.errors import InputError, LimitError
from bloomtally_audits.itemset_files import read_itemsets
from tests.baskets.support import ORDERS, SHOP, following_advice, refusal, sets_of

BASKETS = [sorted(basket) for basket in SHOP * 10]
PADDED = [[*basket, None, None][:3] for basket in BASKETS]
NUMBERS = {"tea": "11", "rum": "12", "fig": "13", "oat": "14"}


def each(line):
    return "".join(f"{line(number, basket)}\n" for number, basket in enumerate(BASKETS, 101))


def cells(spell):
    return "order,items\n" + each(lambda number, basket: f'{number},"{spell(basket).replace(chr(34), chr(34) * 2)}"')


def flags(basket, yes="1", no="0"):
    return ",".join(yes if item in basket else no for item in NUMBERS)


LINES = each(lambda number, basket: "\n".join(f"{number},{item},1" for item in basket))
ARFF = "% shop\n@RELATION shop\n" + "".join(f"@attribute '{item}' {{0, 1}}\n" for item in NUMBERS) + "@data\n"
READ = {
    "R": (cells(lambda basket: f"c({json.dumps(basket)[1:-1]})" if basket[1:] else basket[0]), {}),
    "Spark": (cells(lambda basket: f"[{', '.join(basket)}]"), {}),
    "Postgres": (cells(lambda basket: f"{{{','.join(basket)}}}"), {}),
    "numpy's repr": (cells(lambda basket: f"array({basket}, dtype=object)"), {}),
    "lists with gaps": (cells(lambda basket: str([*basket, None, float("nan")])), {}),
    "lines in a cell": (cells("\n".join), {"basket": "order", "item": "items"}),
    "one odd cell": (cells(str) + "7,NA\n", {"missing": ("NA",)}),
    "ARFF": (ARFF + each(lambda _, basket: flags(basket)), {}),
    "ARFF as lines": (ARFF + each(lambda _, basket: flags(basket, no="?")), {"layout": "lines"}),
    "sparse ARFF": (
        ARFF + each(lambda _, basket: "{" + ", ".join(f"{list(NUMBERS).index(item)} 1" for item in basket) + "}"),
        {},
    ),
    "SPMF": (
        "@CONVERTED_FROM_TEXT\n"
        + "".join(f"@ITEM={number}={item}\n" for item, number in NUMBERS.items())
        + each(lambda _, basket: " -1 ".join(map(NUMBERS.get, basket)) + " -1 -2"),
        {},
    ),
    "a lone header": ("Waren\n" + each(lambda _, basket: ",".join(basket)), {"layout": "wide"}),
    "totals in order lines": ("order,item,n\n" + LINES + "Grand Total,-,80\n,,80,Total\n", ORDERS),
    "totals in any language": (
        "nr,tea,rum,fig,oat,Yhteensä\n"
        + each(lambda number, basket: f"{number},{flags(basket)},{len(basket)}")
        + "Yhteensä,30,20,20,10,80\n",
        {},
    ),
    "subtotals and rulings": ("order,item,n\n---,---,---\n" + LINES + "140 Total,2,\nAll,All,80\n(80 rows)\n", ORDERS),
    "a total with no id": ("order,item,n\n" + LINES + ",Grand total,80\n", ORDERS),
    "a total beside lists": (cells("|".join) + "Grand total,80\n", {}),
    "lengths before the items": (each(lambda _, basket: ",".join([str(len(basket)), *basket])), {}),
    "a placeholder id": ("order,item,n\n" + LINES + "(not set),gin,1\nNULL,gin,1\n", ORDERS),
    "an unknown placeholder": ("order,item,n\n" + LINES + "".join(f"0,gin {n},1\n" for n in range(9)), ORDERS),
    "a placeholder in a longer key": (
        "order,item,shop\n" + LINES + "(not set),gin,1\n",
        {"basket": ("shop", "order"), "item": "item"},
    ),
    "dates before the items": (each(lambda number, basket: ",".join([f"2024-03-0{number % 2 + 1}", *basket])), {}),
    "codes before the items": (each(lambda number, basket: ",".join([f"{number**7:x}", *basket])), {}),
    "ids after the padding": (each(lambda number, basket: ",".join([*[*basket, "", ""][:3], str(number)])), {}),
    "items before their ids": (each(lambda number, basket: "\n".join(f"{item},{number}" for item in basket)), {}),
    "a header that is data": (LINES, {"basket": "1", "item": "2"}),
    "an exploded series": (pd.Series(BASKETS).explode().to_csv(), {}),
    "padding with zeros": (each(lambda _, basket: ",".join([*basket, "0", "0"][:3])), {}),
    "subtotals as items": (
        "order,item\n" + each(lambda number, basket: "\n".join(f"{number},{item}" for item in [*basket, "Subtotal"])),
        ORDERS,
    ),
    "another mark than was given": (cells(" + ".join), {"item": "items", "item_separator": ","}),
    "comments among lists": ("# week 12\n" + each(lambda _, basket: "+".join(basket)), {"item_separator": "+"}),
    "one quantity among flags": (
        "tea,rum,fig,oat\n" + each(lambda number, basket: flags(basket, "2" if number == 139 else "1")),
        {"layout": "onehot"},
    ),
    "items in columns of their own": (
        "tea,rum,fig,oat\n" + each(lambda _, basket: ",".join(item * (item in basket) for item in NUMBERS)),
        {"layout": "wide"},
    ),
    "lists after many blanks": (
        "order,items\n" + "7,\n" * 600 + each(lambda number, basket: f'{number},"[{", ".join(basket)}]"'),
        {"item": "items", "item_separator": ","},
    ),
    "one-hot order lines": (
        "order_id,tea,rum,fig,oat\n" + each(lambda number, basket: "\n".join(f"{number},{flags([i])}" for i in basket)),
        {},
    ),
    "a total beside the first row": ("Transaction ID,Item name,Items purchased\n,,80,Grand total\n" + LINES, {}),
    "a frame saved twice": (
        pd.DataFrame(PADDED).to_csv(index_label="Unnamed: 0"),
        {"layout": "wide", "ignore_column": ("1",)},
    ),
    "a rollup": ("order,item,n\n" + LINES + each(lambda number, _: f"{number},NULL,1"), ORDERS),
    "one null": ("order,item,n\n" + LINES + "141,\\N,1\n", ORDERS),
    "an id of -1": ("order,item,n\n" + LINES + "-1,gin,1\n-1,ale,1\n", ORDERS),
    "a column of padding": (
        "tea,rum,fig,oat,nan\n" + each(lambda _, basket: f"{flags(basket)},{int(len(basket) < 3)}"),
        {},
    ),
    "ids that became flags": (
        "order_id,tea,rum,fig,oat\n" + each(lambda _, basket: f"1,{flags(basket)}"),
        {"layout": "onehot"},
    ),
    "words in a cell": (
        cells(lambda basket: " ".join(basket[::-1] if basket[2:] else basket)),
        {"basket": "order", "item": "items"},
    ),
    "wide commas": (each(lambda _, basket: "\N{FULLWIDTH COMMA}".join(basket[::-1] if basket[2:] else basket)), {}),
    "many comments": ("# note \n#\n" * 40 + each(lambda _, basket: ",".join(basket)), {}),
    "orders under a key": (json.dumps({"page": 1, "orders": [{"items": basket} for basket in BASKETS]}), {}),
    "indented objects": (each(lambda _, basket: json.dumps({"items": basket}, indent=2)), {}),
    "nested quantities": (
        each(lambda _, basket: json.dumps({"l": [{"sku": i, "n": int(i in basket)} for i in NUMBERS]}))
        + '{"l": [{"sku": "tea", "n": -1}]}\n',
        {"item": "l.sku", "quantity": "l.n"},
    ),
}


@pytest.mark.parametrize("kind", READ)
def test_read_at_once_or_by_the_advice(files, kind):
    content, options = READ[kind]
    if "layout" in options and "ARFF" in kind:
        assert "--layout onehot" in files.refusal(content, **options)
    else:
        assert following_advice(partial(files.sets, content), **options) == SHOP * 10


REFUSED = {
    "records": cells(lambda basket: json.dumps([{"sku": item, "n": 1} for item in basket])),
    "records or lists": cells(lambda basket: str([(item, 1) for item in basket])),
    "or Parquet": cells(lambda basket: str(dict.fromkeys(basket, 1))),
    "with ...": cells(lambda basket: str([*basket, ...]).replace("Ellipsis", "...")),
    "weights": each(lambda _, basket: " ".join(map(NUMBERS.get, basket)) + ":7:" + " ".join("1" * len(basket))),
    "weights or counts": each(lambda _, basket: " ".join(f"{NUMBERS[item]}(0.5)" for item in basket)),
    "with no quotes": each(lambda _, basket: str(basket)[1:-1]),
    "put commas between": cells(lambda basket: f"[{' '.join(basket)}]"),
    "backslash": each(lambda _, basket: ",".join([*basket, "nuts\\, salted"])),
    "a title or a header": "Waren\n" + each(lambda _, basket: ",".join(basket)),
    "a row of totals": each(lambda _, basket: ",".join(basket)) + "Grand total,80\n",
    "ends with something like '101.5'": each(lambda number, basket: ",".join([*basket, f"{number}.5"])),
    "ends with something like '1'": each(lambda _, basket: ",".join(f"{item},1" for item in basket)),
    "like a row of totals or a footer": each(lambda _, basket: ",".join(basket)) + "*** End of report ***\n",
    "blank lines seem to part": each(lambda _, basket: "\n".join(basket) + "\n"),
    "brackets or tags": cells(lambda basket: "".join(f"<item>{item}</item>" for item in basket)),
    "write 1 for yes": "tea,rum,fig,oat\n" + each(lambda _, basket: flags(basket, "-1")),
    "a list of single names": json.dumps(["|".join(basket) for basket in BASKETS], indent=1),
    "share a cell": each(lambda number, basket: f"T{number}: {', '.join(basket)}"),
    "has rounded": "order,item\n" + LINES.replace(",1\n", "\n") + "7,5.01235E+12\n",
    "or counts, or": each(lambda _, basket: ",".join([f"2 \N{MULTIPLICATION SIGN} {basket[0]}", *basket[1:]])),
    "'rum=2'": each(lambda _, basket: ",".join([f"{basket[0]}=2", *basket[1:]])),
    "'dairy (milk', 'cheese)' look like parts": each(lambda _, basket: ",".join([*basket, "dairy (milk, cheese)"])),
    "parts of a name": cells(lambda basket: ", ".join([*basket, '"nuts, salted"'])),
    "lists, records or code": each(lambda number, basket: f"{number}\x01" + "\x02".join(basket)),
    "a web page": "<html><table>" + each(lambda _, basket: f"<tr><td>{basket[0]}</td></tr>"),
    "looks like a header": json.dumps({"range": "A1:C41", "values": [["Item 1", "Item 2", "Item 3"], *BASKETS]}),
    "looks like an id": json.dumps([[f"T{number}", *basket] for number, basket in enumerate(BASKETS)]),
    "has a weight": ARFF + "1,0,0,1, {5}\n",
    "several JSON arrays": each(lambda _, basket: json.dumps([{"sku": item} for item in basket])),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refused_by_name_whatever_advice_is_followed(files, cause):
    outcome = following_advice(partial(files.sets, REFUSED[cause]))
    assert isinstance(outcome, InputError)
    assert cause in str(outcome)


@pytest.mark.parametrize("weight", [":{}", ": {}", ":0.{}", "({})", " x{}"])
@pytest.mark.parametrize("mark", [",", "|"])
def test_weights_on_every_item_are_refused_until_they_are_removed(files, weight, mark):
    def weighted(number, basket):
        return mark.join(item + weight.format(number % 3 + 1) for item in basket)

    for content in each(weighted), cells(partial(weighted, 2)):
        advice = str(following_advice(partial(files.sets, content)))
        assert "look like weights" in advice and "without those numbers" in advice
        mended = re.sub(r": ?[\d.]+|\(\d\)| x\d", "", content)
        assert following_advice(partial(files.sets, mended)) == SHOP * 10
    assert "look like weights" in refusal(list, baskets_of(line.split(mark) for line in each(weighted).splitlines()))


def test_names_that_end_in_numbers_are_not_taken_for_weights(files):
    sized = [{*basket, f"size:{number % 3}", "floor:2"} for number, basket in enumerate(BASKETS)]
    coded = [{f"sku:{NUMBERS[item]}" for item in basket} for basket in BASKETS]
    for baskets in sized, coded:
        assert files.sets("\n".join(map(",".join, baskets))) == baskets


@pytest.mark.parametrize("row", ["{0 1}, {5}", "{0 1}, {2}", "{0 1}, {0}", "{9 1}", "1,0,0"])
def test_an_arff_row_has_one_value_for_each_attribute(files, row):
    assert "one value for each of 4" in files.refusal(f"{ARFF}{row}\n", layout="onehot")


@pytest.mark.parametrize("shape", ["[{}]", "({})", "{{{}}}", "ARRAY[{}]", "WrappedArray({})", "array([{}])"])
def test_lists_of_unquoted_names_are_known_in_lines_and_in_cells(files, shape):
    baskets = [["fig", "rum (dark)"], ["tea"], ["oat", "tea [1l]"], ["fig"], ["oat"]] * 4
    printed = [shape.format(", ".join(basket)) for basket in baskets]
    table = "order,item\n" + "".join(f'{number},"{cell}"\n' for number, cell in enumerate(printed))
    for content, options in [("\n".join(printed), {}), (table, {}), (table, ORDERS)]:
        assert following_advice(partial(files.sets, content), **options) == list(map(set, baskets))


def test_a_name_in_round_brackets_keeps_them_among_other_lists(files):
    content = cells(lambda basket: f"c({', '.join(basket)})") + "7,(sale)\n"
    assert following_advice(partial(files.sets, content)) == [*SHOP * 10, {"(sale)"}]


@pytest.mark.parametrize("name", ["Pizza({})", "Film {} (1995)", "GO:000{}", "Cheese & {}", "Hat, {}"])
def test_names_that_are_all_built_alike_are_names(files, name):
    baskets = [{name.format(NUMBERS[item] if ":" in name else item) for item in basket} for basket in BASKETS]
    listed = "order,items\n" + "".join(f'{number},"{"|".join(basket)}"\n' for number, basket in enumerate(baskets))
    assert files.sets(listed, item="items", item_separator="|") == sets_of(baskets_of(baskets)) == baskets


@pytest.mark.parametrize(
    "first",
    [
        [["cola", "cola x 6"], ["ale", "ale x 4"]],
        [["Vitamin B1", "Vitamin B2"]],
        [["Ticket", "Parking"]],
        [["(not set)"], *3 * BASKETS],
        [[f"sku:{number}", f"aisle:{number % 3}"] for number in range(800)],
    ],
)
def test_honest_baskets_that_resemble_a_misreading_are_read(files, first):
    baskets = [*first, *BASKETS, ["tea", "Spin 07:00"]]
    content = "".join(json.dumps({"id": number, "items": basket}) + "\n" for number, basket in enumerate(baskets))
    assert files.sets(content) == sets_of(baskets_of(baskets)) == list(map(set, baskets))


def test_the_way_past_a_guard_of_lists_reads_only_the_lists(files):
    content = each(lambda number, basket: json.dumps({"id": number, "items": [f"T{number}", *basket]}))
    assert "--item items reads them" in files.refusal(content)


@pytest.mark.parametrize("options", [{}, {"group": "shop"}, {"basket": ("shop", "order")}])
def test_a_shop_that_is_called_total_keeps_its_baskets(files, options):
    rows = each(lambda number, basket: f"{'Total' if number % 2 else 'Esso'},{number},{'|'.join(basket)}")
    content = f"shop,order,items\n{rows}Total,,80\n"
    assert files.sets(content, item="items", item_separator="|", **options) == SHOP * 10


def test_a_part_of_a_key_may_be_minus_one(files):
    content = "order,item,member\n" + LINES.replace(",1\n", ",-1\n", 8)
    assert files.sets(content, basket=("order", "member"), item="item") == SHOP * 10


def test_orders_of_one_item_keep_names_of_several_words(files):
    names = ["red hat", "hat pin", "pin board", "board game", "big red mug", "mug tree"]
    content = "order,item\n" + "".join(f"{number},{name}\n" for number, name in enumerate(names))
    assert files.sets(content, **ORDERS) == [{name} for name in names]


def test_an_empty_basket_does_not_hide_the_ids(files):
    content = each(lambda number, basket: ",".join([f"T{number}", *basket])) + "T141\n"
    assert following_advice(partial(files.sets, content)) == SHOP * 10


def test_odd_names_are_names(files):
    names = ["[NEW] tea", "(sale)", "rum [1l]", "{x}", "'n' nuts", "12:30", "a\\b", "C:\\", "-1", "NA", "1+1"]
    baskets = [{name, "fig", "oat"} for name in names] + [{"fig"}]
    content = "".join(",".join(f'"{name}"' for name in basket) + "\n" for basket in baskets)
    assert files.sets(content) == sets_of(baskets_of(baskets)) == baskets
    assert files.sets("'a','b'\n'b'\n", item_separator="none") == [{"'a'", "'b'"}, {"'b'"}]


def test_quotes_escaped_by_backslashes(files):
    content = 'order,item\n1,"\\"Gold\\" tea"\n1,"tin, 9\\""\n2,"a\\\\b \\"c\\""\n2,"tin, 9\\""\n'
    assert files.sets(content, **ORDERS) == [{'"Gold" tea', 'tin, 9"'}, {'a\\b "c"', 'tin, 9"'}]


@pytest.mark.parametrize("seed", range(8))
def test_a_json_array_is_cut_into_records_across_any_block_boundary(files, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(source, "BLOCK_BYTES", chance.choice([5, 16, 33]))
    names = ["x" + "".join(chance.choices('a ,"\\[]{}é', k=chance.randrange(9))) + "y" for _ in range(20)]
    baskets = [chance.sample(names, 3) for _ in range(20)]
    content = json.dumps([{"i": basket} for basket in baskets], indent=chance.choice([None, 1]))
    assert files.sets(content, item="i", item_separator="none") == list(map(set, baskets))


def test_lists_and_frames_get_the_guards_and_notes_of_files():
    padded = [[*basket, "nan", "nan"][:3] for basket in BASKETS]
    assert "--missing nan" in refusal(list, baskets_of(padded))
    assert "--missing nan" in refusal(list, baskets_of(pd.DataFrame(padded), ReadOptions(layout="wide")))
    assert "looks like an id" in refusal(list, baskets_of([[n, *basket] for n, basket in enumerate(BASKETS)]))
    lines = pd.DataFrame({"order": [1, 1, 2, 2], "item": ["Tea", "NA", "tea", None]})
    mined = bloomtally.mine(lines, min_count=1, **ORDERS)
    assert [note.split()[0] for note in mined.notes[:3]] == ["Letter", "Read", "Skipped"]
    assert bloomtally.mine([["1", "tea"]], min_count=1, candidates=[[n, "tea"] for n in range(9)]).counts


def test_advice_on_a_frame_loses_no_basket_and_splits_none():
    eaten = pd.DataFrame(PADDED[1:], columns=[*BASKETS[0], "Unnamed: 2"])
    assert "header=None" in refusal(list, baskets_of(eaten, ReadOptions(layout="wide")))
    indexed = pd.Series(BASKETS, name="item").explode().rename_axis("order").to_frame()
    assert "pass --basket COLUMN --item item" in refusal(list, baskets_of(indexed))
    assert sets_of(baskets_of(indexed, ReadOptions(**ORDERS))) == SHOP * 10


@pytest.mark.parametrize(
    ("start", "unit"), [(b"", b"tea,"), (b"a,b\n" * 9, b"x"), (b'[{"i": [', b'"tea",\n'), (b"", b'"a\n",')]
)
def test_a_line_past_the_limit_is_refused(files, monkeypatch, start, unit):
    monkeypatch.setattr(limits, "LINE_BYTES", 5000)
    monkeypatch.setattr(source, "BLOCK_BYTES", 1000)
    with pytest.raises(LimitError, match=r"b\.gz: a line or a JSON record is longer than the limit of 5,000 bytes"):
        files.chunks(gzip.compress(start + unit * 20_000), "b.gz", separator=",")


@pytest.mark.parametrize(("start", "unit", "end"), [("", 'a",', "a\n"), ('{"items":[', "1,", "2]}\n")])
@pytest.mark.skipif(not os.environ.get("BLOOMTALLY_LONG"), reason="it takes several seconds")
def test_the_longest_lines_are_read_in_a_gigabyte(files, start, unit, end):
    path = files.write((start + unit * (limits.LINE_BYTES // len(unit) - 10) + end) * 2)
    cap = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))"
    script = f"{cap}; import sys; from bloomtally.cli import run; sys.exit(run(sys.argv[1:]))"
    ran = subprocess.run([sys.executable, "-c", script, "mine", path, "--min-count", "1"], capture_output=True)
    assert b"Read 2 baskets" in ran.stderr


@pytest.mark.timeout(20)
@pytest.mark.parametrize("unit", ["1", "1.", "a1", '""\\', "'\\", "[", "# \n", "#a #b\n", "% \n"])
def test_no_text_makes_a_search_go_back_and_forth(files, unit):
    text = unit * (120_000 // len(unit))
    tables = {f'n,items\n1,"[a, b]"\n2,"[{text}x]"\n': {"item": "items", "item_separator": ","}}
    for content, options in ({f"{text}x\n": {}, "a,b\n" * 9 + f"{text}x\n": {}} | tables).items():
        outcome = following_advice(partial(files.sets, content), **options)
        assert isinstance(outcome, InputError) or any(name.endswith("x") for name in outcome[-1])


def test_the_largest_basket_fits_a_line_with_long_names(files):
    names = [f"{number:x>390}" for number in range(limits.BASKET_ITEMS)]
    assert files.sets(json.dumps({"items": names})) == [set(names)]


def test_an_endless_line_is_refused():
    endless = "import sys\nwhile True: sys.stdout.write('tea,' * 9999)"
    with subprocess.Popen([sys.executable, "-c", endless], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
        script = "import sys; from bloomtally.cli import run; sys.exit(run(['mine', '-', '--min-count', '1']))"
        ran = subprocess.run([sys.executable, "-c", script], stdin=writer.stdout, capture_output=True, text=True)
        writer.kill()
    assert "longer than the limit" in ran.stderr
    assert ran.returncode and "Traceback" not in ran.stderr


def test_spmf_results_keep_names_with_spaces(files):
    lines = {"whole milk": 5, "milk": 4, "rye bread": 3, "whole milk rye bread": 2, "milk whole milk": 1}
    named = read_itemsets(files.write("".join(f"{items} #SUP: {count}\n" for items, count in lines.items())), 9)
    assert named.names == ["milk", "rye bread", "whole milk"]
    closed = read_itemsets(files.write("tea #SUP: 5\ntea rum #SUP: 3\n"), 9)
    assert closed.names == ["rum", "tea"]


@pytest.mark.parametrize("empty", ["[]", "set()", "character(0)"])
def test_a_printed_list_that_is_empty_is_an_empty_basket(files, empty):
    content = cells(str) + f"7,{empty}\n8,\n"
    assert files.sets(content, item="items", item_separator=",") == [*SHOP * 10, set()]


@pytest.mark.parametrize("labels", [True, False])
def test_a_frame_s_first_column_of_numbers_is_not_taken_for_ids_beside_floats(files, labels):
    chance = random.Random(1)
    baskets = [chance.sample(range(100, 140), chance.randint(1, 5)) for _ in range(200)]
    frame = pd.DataFrame([[*basket, None, None, None, None][:5] for basket in baskets])
    content = frame.to_csv(index=labels, header=labels)
    assert following_advice(partial(files.sets, content)) == [set(map(str, basket)) for basket in baskets]
