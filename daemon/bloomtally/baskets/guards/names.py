"""A check of the names once they are read, which is the same for every file, frame and list."""

import re
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bloomtally.baskets.cells.printed import LITERAL, RECORDS_REMEDY, depths, is_list
from bloomtally.baskets.cells.words import ROUNDED, RULING, TOTAL
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.formats.header import listing
from bloomtally.baskets.guards.patterns import ENOUGH_ROWS, list_mark
from bloomtally.baskets.options import ReadOptions
from bloomtally.native.arrays import Counts

# What programs write where there is no value, or between items. People use the second lot as names too.
_SEPARATORS = ("-1", "-2")  # SPMF's.
_MACHINE_WORDS = ("nan", "NaN", "<NA>", "\\N", *_SEPARATORS)
FILLERS = (*_MACHINE_WORDS, "NA", "N/A", "n/a", "#N/A", "None", "null", "NULL", "-", "?")

_JUDGED = 1000  # Names enough to show which mark parts the items of a list.
_NEARLY_ALL = 0.9
_SPLIT = "pass --item-separator ','"


@dataclass(frozen=True)
class _Syntax:
    shows_in: Callable[[str], object]
    looks_like: str
    remedy: str
    certain: bool = False  # No one names an item so. Otherwise most baskets must hold such a name.


def _like(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.DOTALL).match


def _is_bracketed(name: str) -> bool:
    """A whole list, or a piece whose bracket lacks its mate, as when a list was cut at its commas."""
    is_aside = name.startswith("(") and "," not in name  # As (sale) and (not set) are.
    return depths(name)[-1] != 0 or (is_list(name) and not is_aside)


_LISTS = "lists printed as text"
_WEIGHTS = "weights or counts, or positions"
_WEIGHTS_REMEDY = "keep only the items that were bought, without those numbers"
_WEIGHT = re.compile(r"(: ?-?[\d.]+|\([\d.]+\))$")
_RECORD = r"""(\w+\()?[\[(]* ?\{ ?(['"]).*?\2 ?: ?\S|\[ ?[\[(]['"]"""
_MARKER = r"\[1\]$|<\d+>$|#[A-Z]+:$"  # What R and SPMF print beside the items.
_SYNTAXES = (
    _Syntax(_like(_RECORD), "records", RECORDS_REMEDY, certain=True),
    _Syntax(_like(LITERAL), _LISTS, _SPLIT, certain=True),
    _Syntax(_like(ROUNDED), "numbers that a spreadsheet or a float has rounded", "export them as text", certain=True),
    _Syntax(_like(rf"\d[\d:.-]*{_WEIGHT.pattern}|{_MARKER}"), _WEIGHTS, _WEIGHTS_REMEDY),
    _Syntax(_is_bracketed, _LISTS, _SPLIT),
    _Syntax(_like(r"""b?(['"]).*\1$"""), "names inside quotes of their own", "remove those quotes"),
)
_ANY_SYNTAX = re.compile(r"""[\[\](){}'"<#:]|\d[eE.]""")
_FOOTER = re.compile(f"{TOTAL}|{RULING}")


class NameGuard:
    """Judges each chunk of one source. `listed` says that each name came as an element of a Python list."""

    def __init__(self, options: ReadOptions, categories: Collection[str], listed: bool) -> None:
        self._options = options
        self._categories = categories
        self._listed = listed
        self._known = 0
        self._fillers: dict[str, int] = {}

    def doubt(self, chunk: Baskets, holders: Counts) -> str | None:
        """Why the names should not be mined, if so. `holders` says how many of the chunk's baskets hold each item."""
        if self._options.item_separator == "none" or self._options.layout == "attributes":
            return None
        new = dict(zip(chunk.names[self._known :], range(self._known, len(chunk.names)), strict=True))
        self._known = len(chunk.names)
        new = {name: item for name, item in new.items() if name not in self._categories} if self._categories else new
        self._fillers |= {word: new[word] for word in FILLERS if word in new}
        suspects = {name: new[name] for name in filter(_ANY_SYNTAX.search, new)}
        doubt = (
            self._syntax(suspects, holders, len(chunk))
            or self._lists(new, chunk)
            or _weights(suspects, holders)
            or self._filler(chunk, holders)
            or _floats(new)
            or _footer(chunk, holders, new)
        )
        return doubt and f"{doubt}; --item-separator none keeps such names, if they are your items"

    def _syntax(self, suspects: dict[str, int], holders: Counts, baskets: int) -> str | None:
        for syntax in _SYNTAXES:
            found = list(filter(syntax.shows_in, suspects))
            held = holders[[suspects[name] for name in found]].sum()
            if self._is_enough(syntax, len(found), held, baskets):
                remedy = self._remedy(syntax.remedy)
                return f"names such as {listing(found[:2])} look like {syntax.looks_like}: {remedy}"
        return None

    def _is_enough(self, syntax: _Syntax, names: int, held: int, baskets: int) -> bool:
        """One odd name is likely just that, above all where the caller has listed the names one by one."""
        if names > 1:
            return syntax.certain or 2 * held > baskets
        return names == 1 and not self._listed and (syntax.certain or held == baskets >= ENOUGH_ROWS)

    def _lists(self, new: dict[str, int], chunk: Baskets) -> str | None:
        if self._options.item_separator or not re.search(r"[,;|\n]|\d \d", "\0".join(islice(new, _JUDGED))):
            return None
        ends = np.unique(chunk.starts[1:_JUDGED])
        last = {chunk.names[item] for item in chunk.items[ends[ends > 0] - 1]}  # Ids may stand before the lists.
        mark = list_mark(islice(new, _JUDGED)) or list_mark(last & new.keys())
        return mark and f"cells seem to list several items: {self._remedy('pass ' + split_option(mark))}"

    def _remedy(self, remedy: str) -> str:
        if self._listed and remedy.startswith("pass"):
            return "split each into a list of names first"
        if self._options.item_separator and remedy == _SPLIT:
            return "put each list in one cell, inside double quotes"
        return remedy

    def _filler(self, chunk: Baskets, holders: Counts) -> str | None:
        if self._options.layout == "onehot":
            return None
        found = [word for word, item in self._fillers.items() if _fills(word, item, chunk, holders)]
        if not found:
            return None
        if found[0] in _SEPARATORS:
            found += [word for word in _SEPARATORS if word in self._fillers and word not in found]
        options = " ".join(f"--missing{'=' if word[0] == '-' else ' '}{shlex.quote(word)}" for word in found)
        return f"baskets are padded or parted with {found[0]!r}: pass {options}"


def split_option(mark: str) -> str:
    return "--item-separator " + ("newline" if mark == "\n" else f"'{mark}'")


def _fills(word: str, item: int, chunk: Baskets, holders: Counts) -> bool:
    """An item may be called NA, but then it is not what evens out the rows, nor what ends one twice."""
    if word in _SEPARATORS and "-3" in chunk.names:  # Negative numbers are names here.
        return False
    lengths = np.diff(chunk.starts)
    held = chunk.items == item
    last = chunk.starts[1:][lengths > 1] - 1
    repeated = held.sum() > holders[item]
    common = 3 * holders[item] > max(len(chunk), 3 if word in _SEPARATORS else ENOUGH_ROWS)
    if word in _MACHINE_WORDS and (repeated or common):
        return True
    evens_out = lengths.min() == lengths.max() and len(chunk) >= ENOUGH_ROWS and 0 < held.sum() == held[last].sum()
    return bool(evens_out or (held[last] & held[last - 1]).any())


def _weights(suspects: dict[str, int], holders: Counts) -> str | None:
    """One size:42 in each basket is a name, and so is sku:42 throughout. Weights follow many names, nearly always."""
    weighted = list(filter(_WEIGHT.search, suspects))
    stems = {_WEIGHT.sub("", name) for name in weighted}
    held = holders[[suspects[name] for name in weighted]].sum()
    if len(stems) < 2 or held < _NEARLY_ALL * holders.sum():
        return None
    return f"names such as {listing(weighted[:2])} look like {_WEIGHTS}: {_WEIGHTS_REMEDY}"


def _floats(names: Collection[str]) -> str | None:
    """A frame of numbers with gaps saves some of its columns as floats."""
    twins = [name for name in names if name.endswith(".0") and name[:-2] in names]
    if len(twins) < 2:
        return None
    return f"both {twins[0][:-2]!r} and {twins[0]!r} occur: pass --layout wide --no-header, or write them alike"


def _footer(chunk: Baskets, holders: Counts, new: Collection[str]) -> str | None:
    for item in chunk.items[chunk.starts[-2] :][:1] if len(chunk) > 3 else ():
        if holders[item] == 1 and (name := chunk.names[item]) in new and _FOOTER.match(name):
            return f"the last basket starts with {name!r}, like a row of totals: remove that row"
    return None


def fillers_among(names: Sequence[str]) -> list[str]:
    return [word for word in FILLERS if word in names]
