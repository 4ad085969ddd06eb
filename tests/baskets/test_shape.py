"""What is not a basket a line is refused, and what is one is not."""

import random

import pytest

from tests.baskets.support import SHOP
from tests.support.shared import SHARED, needs_shared, shared_baskets

BASKETS = [sorted(basket) for basket in SHOP * 3]


def each(line):
    return "".join(line(number, basket) + "\n" for number, basket in enumerate(BASKETS, 1))


ORDER_LINES = each(lambda number, basket: "\n".join(f"{number},{item}" for item in basket))
FLAGS = each(lambda _, basket: ",".join(str(int(item in basket)) for item in ["tea", "rum", "fig", "oat"]))
WIDE = each(lambda _, basket: ",".join([*basket, "", ""][:3]))
NUMBERED = each(lambda number, basket: ",".join([f"T{number}", *basket]))
LISTS = each(lambda number, basket: f"{number},{'|'.join(basket)}")
NO_IDS = {"layout": "wide", "no_header": True, "ignore_column": "1"}
TABLES = {
    "order lines": (
        "order,item\n" + ORDER_LINES,
        "--basket order --item item",
        {"basket": "order", "item": "item"},
    ),
    "in German": ("Beleg,Ware\n" + ORDER_LINES, "--basket Beleg --item Ware", {"basket": "Beleg", "item": "Ware"}),
    "under a title": (
        "Sales\n\nBeleg,Ware\n" + ORDER_LINES,
        "'Beleg', 'Ware'",
        {"basket": "Beleg", "item": "Ware"},
    ),
    "with no header": (ORDER_LINES, "--basket 1 --item 2", {"no_header": True, "basket": "1", "item": "2"}),
    "one-hot": ("tea,rum,fig,oat\n" + FLAGS, "--layout onehot", {"layout": "onehot"}),
    "wide": ("Ware 1,Ware 2,Ware 3\n" + WIDE, "--layout wide", {"layout": "wide"}),
    "padded with NA": (WIDE.replace(",,", ",NA,").replace(",\n", ",NA\n"), "--missing NA", {"missing": "NA"}),
    "wide from pandas": ("0,1,2\n" + WIDE, "--layout wide", {"layout": "wide"}),
    "an id on each line": (NUMBERED, "--layout wide --ignore-column 1", NO_IDS),
    "lists": (
        "nr,Waren\n" + LISTS,
        "--item Waren --item-separator '|'",
        {"item": "Waren", "item_separator": "|"},
    ),
    "lists with no header": (LISTS, "--no-header --item 2 --item-separator '|'", NO_IDS | {"item_separator": "|"}),
    "quoted lines": (
        each(lambda _, basket: f'"{",".join(basket)}"'),
        "--item-separator ','",
        {"item_separator": ","},
    ),
    "python lists": (each(lambda _, basket: str(basket)), "--item-separator ','", {"item_separator": ","}),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_is_refused_with_the_options_that_read_it(files, kind):
    content, advice, options = TABLES[kind]
    assert advice in files.refusal(content)
    assert files.sets(content, **options) == SHOP * 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FLAGS, "--layout onehot --no-header"),
        ("Week 12\n\n" + WIDE, "'Week 12' looks like a title"),
        ("Exported,Monday\nBy,Ann\n\n" + WIDE, "title"),
        ("```\n" + WIDE + "```\n", "```"),
        ("items\n" + WIDE, "table"),
        ("order,item\n", "table"),
        ("a\t1 2\nb\t2 3 4\n", "--item-separator ' '"),
        ("T1,tea\nT2,rum,tea\nT3,fig\nT4,tea\n", "looks like an id"),
        ("".join(f"{1000 + line // 3 * 7},{line * 37 % 500}\n" for line in range(90)), "looks like an id"),
        ("".join(f"u{line * 7 % 31},{'abc'[line % 3]}\n" for line in range(90)), "looks like an id"),
        ("1 -1 2 -1 -2\n2 3 -1 -2\n", "--missing=-1"),
    ],
)
def test_other_doubts(files, content, cause):
    assert cause in files.refusal(content)


def test_layout_lines_overrides_every_doubt(files):
    assert files.sets("p,q\n1,0\n", layout="lines") == [{"p", "q"}, {"1", "0"}]


@pytest.mark.parametrize("naming", ["{}", "item{}", "sku-{:04}", "brand {} tea"])
def test_ordinary_baskets_are_not_refused(files, naming):
    chance = random.Random(naming)
    for _ in range(150):
        names = [naming.format(number) for number in range(chance.choice([3, 10, 100, 5000]))]
        longest = chance.randint(2, min(len(names), 8))
        shortest = chance.choice([1, longest])
        baskets = [
            chance.sample(names, chance.randint(shortest, longest)) for _ in range(chance.choice([2, 5, 30, 200]))
        ]
        like_a_frame = baskets[0] == list(map(str, range(longest))) and shortest == longest
        if any(len(basket) > 1 for basket in baskets) and not like_a_frame:
            assert files.sets("\n".join(map(",".join, baskets))) == list(map(set, baskets))


@pytest.mark.parametrize("rare", ["caviar", "item99", "ice-cream", "(sale)"])
def test_a_rare_item_may_come_last_or_among_others(files, rare):
    usual = [{"tea", "rum"}, {"item1", "fig"}] * 300
    for baskets in [*usual, {rare}], [{rare, "tea"}, *usual]:
        assert files.sets("\n".join(map(",".join, baskets))) == baskets


@needs_shared
def test_slices_of_the_public_data_sets_are_not_refused(files):
    chance = random.Random(1)
    for path in sorted((SHARED / "data").glob("*.dat.gz")):
        baskets = shared_baskets(path.name.removesuffix(".dat.gz"))
        for size in (10, 50, 600) * 4:
            first = chance.randrange(len(baskets) - size)
            part = baskets[first : first + size]
            assert files.sets("\n".join(map(" ".join, part)), "b.dat") == list(map(set, part))


@needs_shared
def test_the_public_data_sets_are_not_refused(files):
    for path in sorted((SHARED / "data").glob("*.dat.gz")):
        baskets = shared_baskets(path.name.removesuffix(".dat.gz"))
        chunks = files.chunks(path.read_bytes(), path.name)
        assert sum(map(len, chunks)) == len(baskets)
        assert [chunk.names[item] for chunk in chunks for item in chunk.items.tolist()] == [
            name for basket in baskets for name in basket
        ]
