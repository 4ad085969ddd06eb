"""`show` and `load`, against mining again."""

import random
from pathlib import Path

import pytest

import bloomtally
from bloomtally.errors import InputError
from bloomtally.reports.files import FORMATS
from tests.reports.support import AWKWARD, random_baskets
from tests.support import plain
from tests.support.cli import cli, read_jsonl, succeed

BASKETS = plain.random_baskets(1, 300, items=8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shop.txt").write_text("".join(",".join(basket) + "\n" for basket in BASKETS))


def some_options(chance, names):
    options = {
        "min_count": chance.randint(2, 5),
        "min_confidence": chance.choice([0, 0.3, 0.6]),
        "max_length": chance.randint(1, 3),
        "top": chance.randint(1, 20),
        "closed": True,
        "maximal": True,
        "non_redundant": True,
        "where": "lift>1",
        "sort": chance.choice(["confidence", "p_adjusted"]),
    }
    for name in ("containing", "excluding", "consequent", "in_antecedent", "not_in_consequent"):
        options[name] = chance.choice(names)
    return dict(chance.sample(sorted(options.items()), chance.randint(0, 4)))


def written(mined, name, suffix):
    Path(name).mkdir()
    mined.write(f"{name}/sets{suffix}", f"{name}/rules{suffix}", f"{name}/page.html")
    return {path.name: path.read_bytes() for path in Path(name).iterdir()}


@pytest.mark.parametrize("seed", range(30))
def test_saved_itemsets_give_the_same_bytes_as_mining_again(seed):
    baskets, suffix = random_baskets(seed), FORMATS[seed % 3]
    bloomtally.mine(baskets, min_count=2).write(f"saved{suffix}")
    options = some_options(random.Random(seed), AWKWARD)
    again = bloomtally.mine(baskets, **{"min_count": 2} | options)
    assert written(bloomtally.load(f"saved{suffix}", **options), "shown", suffix) == written(again, "mined", suffix)


def test_the_command_gives_the_same_bytes_and_the_same_table():
    succeed("mine", "shop.txt", "--min-support", "1%", "--excluding", "i7", "--itemsets", "saved.csv")
    options = "--min-support", "2%", "--min-confidence", "0.3", "--where", "lift>0.9"
    assert succeed("show", "saved.csv", *options).out == succeed("mine", "shop.txt", "--excluding", "i7", *options).out
    succeed("show", "saved.csv", *options, "--rules", "a.parquet", "--report", "a.html")
    succeed("mine", "shop.txt", "--excluding", "i7", *options, "--rules", "b.parquet", "--report", "b.html")
    for suffix in (".parquet", ".html"):
        assert Path(f"a{suffix}").read_bytes() == Path(f"b{suffix}").read_bytes()


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_saved_rules_are_filtered_as_mining_would(seed, recorded):
    baskets, path = random_baskets(seed), Path(f"rules{FORMATS[seed % 3]}")
    mined = bloomtally.mine(baskets, min_count=2, min_confidence=0)
    mined.write(rules=path)
    if not recorded:
        Path(f"{path}.about.json").unlink()
    assert bloomtally.load(path).rules.equals(mined.rules)
    options = some_options(random.Random(seed), AWKWARD)
    options = {name: options[name] for name in options.keys() - {"closed", "maximal", "non_redundant", "top"}}
    again = bloomtally.mine(baskets, **{"min_count": 2, "min_confidence": 0} | options)
    ours, theirs = (
        result.rules.drop("p_adjusted").sort("antecedents", "consequents")
        for result in (bloomtally.load(path, **options), again)
    )
    assert ours.equals(theirs)


@pytest.mark.parametrize(
    ("saving", "showing", "cause"),
    [
        ("--itemsets", "--min-count 5", "lacks the sets of under 6 baskets"),
        ("--max-length 2 --itemsets", "--max-length 3", "lacks the sets of over 2 items"),
        ("--maximal --itemsets", "--rules out.csv", "rules need every frequent itemset"),
        ("--closed --itemsets", "--report out.html", "rules need every frequent itemset"),
        ("--containing i1 --itemsets", "--min-confidence 0.2", "rules need every frequent itemset"),
        ("--top 5 --itemsets", "--closed", "--closed needs every frequent itemset"),
        ("--closed --itemsets", "--excluding i1", "--excluding needs every frequent itemset"),
        ("--maximal --itemsets", "--min-count 20", "other sets are maximal"),
        ("--rules", "--min-confidence 0.2", "lacks the rules with a confidence under 0.5"),
        ("--rules", "--non-redundant", "--non-redundant needs every frequent itemset"),
        ("--rules", "--itemsets out.jsonl", "lacks the itemsets"),
    ],
)
def test_a_result_says_what_it_lacks(saving, showing, cause):
    succeed("mine", "shop.txt", "--min-count", 6, *saving.split(), "saved.csv")
    succeed("show", "saved.csv")
    ran = cli("show", "saved.csv", *showing.split())
    assert ran.code == 2 and cause in ran.err
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize(("saving", "showing"), [("--top 3", "--sort confidence"), ("--sort confidence", "--top 3")])
def test_a_page_says_what_a_top_was_taken_by(saving, showing):
    succeed("mine", "shop.txt", "--min-count", 6, *saving.split(), "--rules", "saved.csv")
    succeed("show", "saved.csv", *showing.split(), "--report", "page.html")
    assert "3 most frequent rules" in Path("page.html").read_text()


def test_a_table_without_its_record_opens_and_says_what_is_unknown():
    succeed("mine", "shop.txt", "--min-count", 6, "--itemsets", "saved.csv", "--rules", "mined.csv")
    Path("saved.csv").write_text("\ufeff" + Path("saved.csv").read_text(), newline="\r\n")  # Saved by a spreadsheet.
    ran = succeed("show", "saved.csv", "--min-count", 2, "--rules", "shown.csv")
    assert "No record saved.csv.about.json" in ran.err and "may lack rarer sets" in ran.err
    assert Path("shown.csv").read_bytes() == Path("mined.csv").read_bytes()
    succeed("mine", "shop.txt", "--min-count", 6, "--maximal", "--itemsets", "maximal.csv")
    Path("maximal.csv").replace("saved.csv")
    assert "lacks some" in cli("show", "saved.csv", "--rules", "out.csv").err


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_empty_result_opens(suffix):
    bloomtally.mine(BASKETS, min_count=1000).write(f"sets{suffix}", f"rules{suffix}")
    for name in ("sets", "rules"):
        loaded = bloomtally.load(name + suffix)
        assert (loaded.baskets, len(loaded.rules), loaded.recommend(["i1"])) == (300, 0, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tea,rum\ntea,fig\n", "no column 'count'"),
        ('itemsets,count,support\n"[""a""]",5,0.5\n"[""b""]",4,0.1\n', "not all of 10 baskets"),
        ('itemsets,count,support\n"[""a""]",5,0.5\n"[""a""]",4,0.4\n', "two rows"),
        ("itemsets,count,support\nfrozenset({'a'}),5,0.5\n", "not a table that"),
        ('itemsets,count,support\n"[""a""]",,\n', "out of range"),
        ("itemsets,count,support\n[],5,0.5\n", "not a table that"),
    ],
)
def test_a_table_that_is_no_result(text, cause):
    Path("other.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        bloomtally.load("other.csv")


def test_a_saved_release_keeps_its_ranges():
    releasing = "--release", "--uncertified", "--min-count", 10, "--min-confidence", 0.1
    succeed("mine", "shop.txt", *releasing, "--itemsets", "sets.csv", "--rules", "rules.jsonl")
    succeed("show", "sets.csv", "--min-confidence", 0.1, "--rules", "made.jsonl")  # A release tells no options.
    Path("rules.jsonl.about.json").unlink()
    succeed("show", "rules.jsonl", "--rules", "kept.jsonl")
    assert read_jsonl(Path("made.jsonl")) == read_jsonl(Path("kept.jsonl")) == read_jsonl(Path("rules.jsonl"))
    assert "confidence_at_most" in read_jsonl(Path("made.jsonl"))[0] and "% to " in succeed("show", "sets.csv").out


def test_an_option_that_takes_one_value_is_refused_a_second():
    ran = cli("mine", "shop.txt", "--min-support", "1%", "--min-support=2%")
    assert ran.code == 2 and "--min-support takes one value" in ran.err


def test_a_notebook_shows_rules_and_names_stay_text():
    page = bloomtally.mine([["<b>tea", "rum"]] * 3, min_count=1)._repr_html_()
    assert "<table>" in page and "&lt;b&gt;tea" in page and "<b>" not in page and "100.0%" in page
