import random

import pandas as pd
import polars as pl
import pytest

import bloomtally
from bloomtally.baskets.catalog import categories_in, categories_of_mined, display_names, told_apart
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from tests.baskets.support import refusal, sets_of

CATALOG = "Products\n\nsku;Aisle;Product name\n007;drinks;Tea\n7;drinks;Rum\n8;;Fig\n9;fruit;\n"


def test_display_names(files):
    catalog = files.write(CATALOG, "catalog.csv")
    assert display_names(ReadOptions(catalog=catalog)) == {"007": "Tea", "7": "Rum", "8": "Fig"}
    assert display_names(ReadOptions(catalog=catalog, level="aisle")) == display_names(ReadOptions()) == {}
    swapped = ReadOptions(catalog=catalog, catalog_item="product_name", catalog_name="sku")
    assert display_names(swapped) == {"Tea": "007", "Rum": "7", "Fig": "8"}


def test_no_two_items_get_one_name(files):
    catalog = files.write("id,name\n1,Tea\n2,Tea\n3,Tea (1)\n4,fig\n5,Rum\n", "catalog.csv")
    names = told_apart(display_names(ReadOptions(catalog=catalog)), ["fig", "5"])
    assert len({*names.values(), "fig"}) == 6
    assert (names["2"], names["4"], names["5"]) == ("Tea (2)", "fig (4)", "Rum")


@pytest.mark.parametrize("seed", range(5))
def test_a_level_replaces_items_by_categories(files, seed):
    chance = random.Random(seed)
    aisles = {f"i{item}": f"aisle {chance.randrange(4)}" for item in range(15)}
    catalog = files.write("item,aisle\n" + "".join(f"{item},{aisle}\n" for item, aisle in aisles.items()), "c.csv")
    baskets = [[f"i{item}" for item in chance.sample(range(17), chance.randint(1, 5))] for _ in range(40)]
    expected = [{aisles.get(item, item) for item in basket} for basket in baskets]
    reading = files.reading("\n".join(map(",".join, baskets)), catalog=catalog, level="aisle")
    assert sets_of(reading) == sets_of(baskets_of(baskets, ReadOptions(catalog=catalog, level="aisle"))) == expected
    assert "having no category in the catalogue: 'i15', 'i16'." in reading.summary()[2]


@pytest.mark.parametrize(
    ("catalog", "level", "cause"),
    [
        ("id,aisle\ntea,a\ntea,b\n", "aisle", "in both 'a' and 'b'"),
        ("id,aisle\n1,a\n", "aisle", "none of the items"),
        ("id,aisle\ntea,a\n", "shelf", "no column 'shelf' for --level"),
        ("", "aisle", "no column"),
    ],
)
def test_faults(files, catalog, level, cause):
    assert cause in files.refusal("tea,rum\n", catalog=files.write(catalog, "c.csv"), level=level)


def test_an_unclear_column_of_names_is_not_guessed(files):
    assert "--catalog-name" in refusal(display_names, ReadOptions(catalog=files.write("id,a,b\n1,x,y\n")))


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, lambda data: pd.DataFrame(data).set_index("sku")])
def test_a_catalogue_may_be_a_frame(frame):
    catalog = frame({"sku": [1, 2, 3], "name": ["Tea", "Rum", "Fig"], "aisle": ["hot", "cold", None], "part": [*"aab"]})
    assert bloomtally.mine([[1, 2]], catalog=catalog, min_count=1).counts[frozenset({"Tea", "Rum"})] == 1
    assert categories_in(ReadOptions(catalog=catalog), "Aisle", "--level") == {"1": "hot", "2": "cold"}
    by_aisle = ReadOptions(catalog=catalog, level="aisle")
    assert categories_of_mined(by_aisle, "part", "--level") == {"hot": "a", "cold": "a", "3": "b"}
    assert "wider" in refusal(categories_of_mined, ReadOptions(catalog=catalog, level="part"), "aisle", "--level")
