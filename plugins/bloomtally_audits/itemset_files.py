"""Any miner's itemsets, from a file: bloomtally's three formats, mlxtend's CSV and SPMF's text."""

import ast
import csv
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from bloomtally.plugin import InputError, Itemsets

type Name = str | int
type Words = tuple[str, ...]
type Row = Mapping[str, Any]  # "itemsets", with "count" or "support" or both.

_SPMF = re.compile(r"(?P<items>.*?)#SUP:\s*(?P<count>\S+)")


@dataclass(frozen=True)
class Named:
    itemsets: Itemsets  # As given: a set's subsets may be missing.
    names: list[Name]

    def of(self, items: Iterable[int]) -> list[Name]:
        return [self.names[item] for item in items]


def read_itemsets(path: Path, baskets: int) -> Named:
    counts: dict[frozenset[Name], int] = {frozenset(): baskets}
    number = 1
    try:
        for row in _rows(path):
            itemset, count = _itemset(row.get("itemsets")), _count(row, baskets)
            if counts.setdefault(itemset, count) != count:
                raise ValueError(f"the set already has the count {counts[itemset]}")
            number += 1
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (ValueError, TypeError, SyntaxError, RecursionError, csv.Error) as error:
        raise InputError(f"{path}, itemset {number}: {error}") from error
    del counts[frozenset()]
    names = sorted(frozenset().union(*counts), key=lambda name: (isinstance(name, str), name))
    item = {name: index for index, name in enumerate(names)}
    numbered = {tuple(sorted(item[name] for name in itemset)): count for itemset, count in counts.items()}
    return Named(Itemsets.of(baskets, numbered), names)


def _rows(path: Path) -> Iterator[Row]:
    if path.suffix.lower() == ".parquet":
        yield from _parquet_rows(path)
        return
    with path.open(encoding="utf-8-sig", newline="") as file:
        first = next((line for line in file if line.strip() and not line.startswith("@")), "")
        lines = chain([first], file)
        if first.lstrip().startswith("{"):
            yield from (dict(json.loads(line)) for line in lines if line.strip())
        elif _SPMF.match(first):
            yield from _spmf_rows(lines)
        elif "itemsets" in next(csv.reader([first]), []):
            yield from csv.DictReader(lines)
        elif first:
            raise ValueError("expected JSON Lines, a CSV file with an `itemsets` column, or SPMF's `#SUP:` lines")


def _parquet_rows(path: Path) -> list[dict[str, Any]]:
    import polars as pl

    try:
        with path.open("rb") as file:
            return pl.read_parquet(file).to_dicts()
    except pl.exceptions.PolarsError as error:
        raise ValueError(f"this is not a Parquet file that can be read ({error})") from error


def _spmf_rows(lines: Iterable[str]) -> Iterator[Row]:
    matches = [None if "==>" in line else _SPMF.match(line) for line in lines if line.strip()]
    names = _spaced_names([tuple(match["items"].split()) for match in matches if match])
    for match in matches:
        if not match:
            raise ValueError("expected items, then `#SUP:` and a count; rules cannot be audited")
        words = tuple(match["items"].split())
        readings = _readings(words, names) if names else [list(words)]
        if len(readings) != 1:
            raise ValueError(f"{' '.join(words)!r:.60} parts into names in several ways: write names with no spaces")
        yield {"itemsets": readings[0], "count": match["count"]}


def _spaced_names(lines: list[Words]) -> set[Words]:
    """The items' names, if some have spaces. SPMF parts items by spaces too, but gives each a line of its own."""
    if {(word,) for words in lines for word in words} <= set(lines):
        return set()
    names: set[Words] = set()
    used: set[str] = set()
    for words in sorted(lines, key=len):
        if readings := _readings(words, names):
            used.update(readings[0])
        else:
            names.add(words)
    spaced = [words for words in names if len(words) > 1]
    single = {words[0] for words in names if len(words) == 1}
    # Closed or maximal sets also lack their parts. Names show by being used whole, or by sharing no word.
    in_use = any(" ".join(words) in used for words in spaced)
    apart = bool(single) and single.isdisjoint(chain.from_iterable(spaced))
    numbers = all(word.isdecimal() for words in spaced for word in words)
    return names if (in_use or apart) and not numbers else set()


def _readings(words: Words, names: set[Words]) -> list[list[str]]:
    """Up to two ways to part the words into names."""
    ways: list[list[list[str]]] = [[[]]]
    for end in range(1, len(words) + 1):
        starts = (start for start in range(end) if ways[start] and words[start:end] in names)
        ways.append([[*way, " ".join(words[start:end])] for start in starts for way in ways[start]][:2])
    return ways[-1]


def _itemset(value: Any) -> frozenset[Name]:
    if isinstance(value, str):
        text = value.strip()
        value = json.loads(text) if text.startswith('["') else _literal(ast.parse(text, mode="eval").body)
    if not isinstance(value, list) or not all(isinstance(name, str | int) for name in value):
        raise ValueError("`itemsets` must be a list of names or numbers")
    return frozenset(value)


def _literal(node: ast.expr) -> Any:
    """Python's way of printing a set, such as frozenset({np.str_('tea')}). Nothing is run."""
    if isinstance(node, ast.Call):
        return _literal(node.args[0]) if node.args else []
    if isinstance(node, ast.Set | ast.List | ast.Tuple):
        return [_literal(element) for element in node.elts]
    return ast.literal_eval(node)


def _count(row: Row, baskets: int) -> int:
    count, support = (None if row.get(name) in (None, "") else float(row[name]) for name in ("count", "support"))
    if count is None and support is None:
        raise ValueError("it has neither a `count` nor a `support`")
    given = [number for number in (count, support and support * baskets) if number is not None]
    if not all(0 <= number <= baskets + 0.25 for number in given):
        raise ValueError(f"its count or support does not lie within the {baskets:,} baskets of --baskets")
    whole = round(given[0])
    # Supports may have been printed to six places.
    if not all(math.isclose(number, whole, abs_tol=min(0.25, baskets * 1e-6)) for number in given):
        fitted = f"the count {whole:,}" if count == whole else "a whole count"
        raise ValueError(f"{given[-1]:.6g} of {baskets:,} baskets is not {fitted}: check --baskets")
    return whole
