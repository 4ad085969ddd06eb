"""A basket a line."""

import csv
import io
import random
import subprocess
import sys
from compression import bz2, gzip, lzma, zstd

import pytest

from bloomtally.baskets import rows
from bloomtally.baskets.formats import lines, source
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading
from tests.baskets.support import SHOP, refusal, sets_of

CLEAN = "tea,rum\ntea,rum,fig\ntea\nfig,oat\n"
AS_SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "no-break spaces": CLEAN.replace(",", "\xa0"),
    "aligned": " tea   rum\ntea   rum\tfig \ntea\nfig   oat\n",
    "spaces around commas": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN.rstrip(),
    "dos end mark": CLEAN + "\x1a",
    "marks of joined files": "\ufeff" + CLEAN.replace("fig,", "\ufefffig,"),
    "padding": "tea,rum,\ntea,rum,fig\ntea,,\n,,\nfig,oat,\n",
    "blank lines": "\n" + CLEAN.replace("tea\n", "tea\n  \n\n") + "\n",
    "comments": '# week 12; 9" tins; by hand\n\n' + CLEAN + "# end\n",
    "quotes": '"tea", "rum"\n"tea","rum" ,"fig"\n"tea",""\nfig,"oat"\n',
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), compresslevel=1),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_saved_equals_the_clean_one(files, form):
    assert files.sets(AS_SAVED[form], "baskets.txt") == SHOP


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("whole milk\ttea\ntea\n", "b.txt", [{"whole milk", "tea"}, {"tea"}]),
        ("nuts, salted;tea\ntea;fig\n", "b.csv", [{"nuts, salted", "tea"}, {"tea", "fig"}]),
        ('"whole milk" tea\ntea fig\n', "b.txt", [{"whole milk", "tea"}, {"tea", "fig"}]),
        ('9" tin,rum\n6" pan,rum\n', "b.csv", [{'9" tin', "rum"}, {'6" pan', "rum"}]),
        ('"Best" tea,rum\nrum\n', "b.csv", [{'"Best" tea', "rum"}, {"rum"}]),
        ("#tea #rum\n#tea\n", "b.txt", [{"#tea", "#rum"}, {"#tea"}]),
        ("green tea\tfig\n7 11\n", "b.tsv", [{"green tea", "fig"}, {"7 11"}]),
        ("1 2\n2 3\n", "b.csv", [{"1", "2"}, {"2", "3"}]),
    ],
)
def test_marks_inside_names(files, content, name, expected):
    assert files.sets(content, name) == expected


@pytest.mark.parametrize("seed", range(25))
def test_what_the_csv_module_writes_is_read_back_across_any_block_boundary(files, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(source, "BLOCK_BYTES", chance.choice([1, 7, 64, 4096]))
    names = ["x" + "".join(chance.choices('ab ,;"\né茶', k=chance.randrange(12))) + "y" for _ in range(30)]
    baskets = [chance.choices(names, k=chance.randint(1, 6)) for _ in range(60)]
    separator, text = chance.choice(",;\t"), io.StringIO()
    quoting = chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(baskets)
    assert files.sets(text.getvalue(), layout="lines", separator=separator) == list(map(set, baskets))


def test_long_names_with_one_key_stay_apart(files):
    # A Thue-Morse word and its complement agree under any polynomial hash modulo 2^64.
    word = [bin(place).count("1") % 2 for place in range(2048)]
    first, second = ("".join(letters[bit] for bit in word) for letters in ("ab", "ba"))
    assert files.sets(f"{first} x\n{second} x\n", "b.txt") == [{first, "x"}, {second, "x"}]


def test_more_names_than_slots(files):
    count = (1 << lines._SLOT_BITS) + 1000
    chunks = files.chunks("".join(f"{name} {name // 2}\n" for name in range(count)), "b.dat", layout="lines")
    assert list(chunks[-1].names) == list(map(str, range(count)))
    assert chunks[-1].items[-2:].tolist() == [count - 1, (count - 1) // 2]
    assert [len(chunk) for chunk in chunks] == [131_072, 131_072, 1000]


def test_chunks_are_bounded_and_do_not_depend_on_blocks(files, monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_BASKETS", 10)
    monkeypatch.setattr(rows, "CHUNK_ITEMS", 50)
    chance = random.Random(1)
    baskets = [chance.sample(range(99), chance.choice([1, 2, 3, 20, 70])) for _ in range(300)]
    expected = [[]]
    for basket in baskets:
        if len(expected[-1]) == 10 or (expected[-1] and sum(expected[-1]) + len(basket) > 50):
            expected.append([])
        expected[-1].append(len(basket))
    for size in (300, 1111, 1 << 20):
        monkeypatch.setattr(source, "BLOCK_BYTES", size)
        chunks = files.chunks("\n".join(" ".join(map(str, basket)) for basket in baskets), "b.dat")
        assert [list(map(len, sets_of([chunk]))) for chunk in chunks] == expected


def test_a_large_file_is_streamed_with_progress(files, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(rows, "CHUNK_BASKETS", 100)
    reading = files.reading(CLEAN * 5000)
    shares = [reading.progress for _ in reading]
    assert shares == sorted(shares)
    assert (shares[0] < 0.1, reading.progress) == (True, 1)


def test_the_summary_counts_baskets_and_says_what_was_skipped(files):
    reading = files.reading("# note\ntea,tea,tea\nrum\n\nrum,fig\n,,\n")
    list(reading)
    assert reading.summary() == [
        "Read 3 baskets with 3 different items.",
        "Commonest: rum (2), tea (1), fig (1).",
        "Skipped 3 rows with no item, or of comment.",
    ]


def test_the_summary_points_out_names_that_differ_only_in_case(files):
    reading = files.reading("tea,rum\nTea,rum\n")
    assert sets_of(reading) == [{"tea", "rum"}, {"Tea", "rum"}]
    assert reading.summary()[-1] == "Letter case, width or a final period make different items, such as 'tea', 'Tea'."


@pytest.mark.parametrize("form", ["crlf", "gzip"])
def test_standard_input(monkeypatch, form):
    data = AS_SAVED[form]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data if form == "gzip" else data.encode())))
    reading = Reading(["-"], ReadOptions())
    assert (sets_of(reading), reading.progress) == (SHOP, None)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(files, encoding):
    content = "tea,café\ntea\n".encode(encoding)
    assert "--encoding" in files.refusal(content)
    assert files.sets(content, encoding=encoding) == [{"tea", "café"}, {"tea"}]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "no baskets"),
        ("\n,,\n", {}, "no baskets"),
        ('tea,"rum\nfig\n', {}, "not closed"),
        ('tea,"rum\nfig,"oat"\n', {}, "not closed"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], {}, "cut short"),
        *((codec.compress(CLEAN.encode())[:-12], {}, "cut short") for codec in (zstd, lzma, bz2)),
        *((codec.compress(CLEAN.encode())[:10] + b"?" * 99, {}, "damaged") for codec in (zstd, lzma, bz2, gzip)),
        (b"\xd0\xcf\x11\xe0....", {}, ".xlsx"),
        (CLEAN, {"encoding": "klingon"}, "--encoding klingon"),
        (CLEAN, {"separator": "::"}, "--separator"),
        ("tea rum\ntea fig\n", {}, "--separator space"),
    ],
)
def test_faults(files, content, options, cause):
    assert cause in files.refusal(content, **options)


def test_the_constructor_reports_a_missing_file_or_a_folder(tmp_path):
    assert "no such file" in refusal(Reading, [tmp_path / "gone.csv"], ReadOptions())
    assert "folder" in refusal(Reading, [tmp_path], ReadOptions())


def test_a_later_file_is_refused_before_the_first_chunk(files, monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_BASKETS", 1)
    paths = [files.write(CLEAN, "a.csv"), files.write("p,q\n1,0\n0,1\n", "b.csv")]
    assert "b.csv" in refusal(next, iter(Reading(paths, ReadOptions())))


def test_lines_and_lists_need_no_polars(files):
    script = (
        "import sys; from bloomtally.baskets import options; assert 'numpy' not in sys.modules;"
        "from bloomtally.baskets import reading, values, times; import bloomtally.reports.files;"
        "list(reading.Reading([sys.argv[1]], options.ReadOptions())); list(values.baskets_of([['a']]));"
        "print('polars' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, files.write(CLEAN)], text=True) == "False\n"
