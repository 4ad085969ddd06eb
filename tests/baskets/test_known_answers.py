"""Real files and other miners' faults, through the command line."""

import csv
import io
import re

import pytest

from tests.baskets.support import advised
from tests.support.cli import cli, read_counts, succeed
from tests.support.shared import SHARED, digest, needs_shared, shared_json

REAL_FILES = pytest.mark.parametrize("row", shared_json("files/expected.json"), ids=lambda row: row["file"])


@needs_shared
@REAL_FILES
def test_a_real_file_gives_its_digest(row, tmp_path):
    out = tmp_path / "out.jsonl"
    path = SHARED / "files" / row["file"]
    ran = succeed("mine", path, *row["options"], "--min-support", row["min_support"], "--itemsets", out)
    assert digest(read_counts(out).items()) == row["digest"]
    assert f"Read {row['baskets']:,} baskets" in ran.err


@needs_shared
@REAL_FILES
def test_without_its_options_a_real_file_gives_its_digest_or_names_them(row, tmp_path):
    out = tmp_path / "out.jsonl"
    ran = cli("mine", SHARED / "files" / row["file"], "--min-support", row["min_support"], "--itemsets", out)
    if row["options"]:
        assert ran.code == 2
        assert {word for word in row["options"] if word.startswith("--")} <= set(re.findall(r"--[a-z-]+", ran.err))
    else:
        assert digest(read_counts(out).items()) == row["digest"]


CASES = [*shared_json("cases/files.json"), *shared_json("cases/files-2.json")]
# Where a message asks for more than an option: what it says, and the user's content and options after doing so.
DONE_BY_HAND = {
    "records_as_json_in_one_cell": (
        "save the table as JSON Lines",
        lambda text: "".join(f'{{"items": {row["items"]}}}\n' for row in csv.DictReader(io.StringIO(text))),
        ["--item", "items.product"],
    ),
    "all_orders_in_one_json_object": ("--item needs --basket", str, ["--basket", "orders.id"]),
    "zone_name_ignored": (
        "as an offset",
        lambda text: text.replace(" EST", "-05:00"),
        ["--time-format", "%Y-%m-%d %H:%M:%S%z"],
    ),
}


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_an_awkward_file_gives_its_answer_at_once_or_by_following_the_advice(case, files):
    out = files.folder / "out.jsonl"
    command = ["mine", files.write(case["content"], case["filename"]), *case["options"], "--itemsets", out]
    while (ran := cli(*command)).code:
        assert case["may_refuse"] and len(command) < 25, ran.err
        if case["name"] in DONE_BY_HAND:
            cause, edit, options = DONE_BY_HAND[case["name"]]
            assert cause in ran.err
            files.write(edit(case["content"]), case["filename"])
            command = overridden(command, options)
        else:
            assert advised(ran.err), ran.err
            command += advised(ran.err)
    assert {"|".join(sorted(names)): count for names, count in read_counts(out).items()} == case["expect"]


def overridden(command, options):
    at = command.index(options[0]) if options[0] in command else len(command)
    return [*command[:at], *options, *command[at + 2 :]]


@pytest.mark.parametrize(
    ("content", "baskets", "expected"),
    [
        ("p,p,q\np\nq,r\n", 3, {"p": 2, "q": 2, "r": 1, "p|q": 1, "q|r": 1}),
        ("p,q\np,\n,q\n,\n", 3, {"p": 2, "q": 2, "p|q": 1}),
        ("NA,null\nNA\n", 2, {"NA": 2, "null": 1, "NA|null": 1}),
        ("7,x\n007,x\n7.0,x\n", 3, {"x": 3, "7": 1, "007": 1, "7.0": 1, "7|x": 1, "007|x": 1, "7.0|x": 1}),
        ("\ufeffcaf\u00e9\ncafe\u0301\n", 2, {"caf\u00e9": 2}),
    ],
    ids=["repeats", "empty cells", "missing-value words", "numbers", "accents"],
)
def test_names_and_cells(files, content, baskets, expected):
    out = files.folder / "out.jsonl"
    ran = succeed("mine", files.write(content), "--min-count", 1, "--itemsets", out)
    assert {"|".join(sorted(names)): count for names, count in read_counts(out).items()} == expected
    assert f"Read {baskets} baskets" in ran.err


def test_a_table_is_not_mined_as_baskets(files):
    ran = cli("mine", files.write("p,q\n1,0\n1,1\n0,0\n"), "--min-count", 1)
    assert (ran.code, ran.out) == (2, "")
    assert "--layout onehot" in ran.err


def test_data_in_pieces(files):
    out = files.folder / "out.jsonl"
    pieces = files.write("p,q\np,q\n", "a.csv"), files.write("p r\np r\nq r\nq r\n", "b.txt")
    succeed("mine", *pieces, "--min-count", 1, "--itemsets", out)
    assert read_counts(out) == {frozenset(names): 6 - 2 * len(names) for names in ["p", "q", "r", "pq", "pr", "qr"]}
