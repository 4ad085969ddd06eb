"""A check of the names once they are read, which is the same for every file, frame and list."""

import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from bloomtally.baskets.cells.words import OPENER, RECORDS_REMEDY
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.formats.header import listing
from bloomtally.baskets.guards.patterns import ENOUGH_ROWS, list_mark
from bloomtally.baskets.options import ReadOptions
from bloomtally.native.arrays import Counts

# What programs write where there is no value, or between items. People use the second lot as names too.
_MACHINE_WORDS = ("nan", "NaN", "<NA>", "\\N", "-1", "-2")
FILLERS = (*_MACHINE_WORDS, "NA", "N/A", "n/a", "#N/A", "None", "null", "NULL", "-", "?")

_JUDGED = 1000  # Of a chunk's new names. Syntax is in most rows of a file, or at least in its new spellings.
_SPLIT = "pass --item-separator ','"


@dataclass(frozen=True)
class _Syntax:
    pattern: str
    looks_like: str
    remedy: str
    certain: bool = False  # No one names an item so. Otherwise most baskets must hold such a name.


_SYNTAXES = (
    _Syntax(rf"""{OPENER}(['"]).*?\1 ?: ?\S|{OPENER}[\[({{]['"]""", "records", RECORDS_REMEDY, certain=True),
    _Syntax(rf"""{OPENER}(np\.\w+\()?['"].*['"]""", "lists printed as text", _SPLIT, certain=True),
    _Syntax(
        r"\[[^]]*$|\{[^}]*$|\w*\(\d[^)]*$|\[[^]]*[, ][^]]*\]$|\[\d+\]$|\{.*\}$|\(\d+,.*\)$",
        "lists printed as text",
        _SPLIT,
    ),
    _Syntax(r"b?'.*'$", "names inside single quotes", "remove the quotes, or make them double quotes"),
    _Syntax(r"\d+(:-?[\d.]+)+$|\d+\([\d.]+\)$|<\d+>$|#[A-Z]+:$", "weights or counts", "keep only the items"),
)
_ANY_SYNTAX = re.compile(r"""[\[{'<#]|b'|\w*[(:\[]""")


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
        doubt = (
            self._syntax(new, holders, len(chunk))
            or self._lists(new, chunk)
            or self._filler(chunk, holders)
            or _floats(new)
        )
        return doubt and f"{doubt}; --item-separator none keeps such names, if they are your items"

    def _syntax(self, new: dict[str, int], holders: Counts, baskets: int) -> str | None:
        suspects = list(filter(_ANY_SYNTAX.match, new))
        for syntax in _SYNTAXES:
            found = list(filter(re.compile(syntax.pattern, re.DOTALL).match, suspects))
            common = 2 * holders[[new[name] for name in found]].sum() > baskets
            if len(found) > (self._listed or not syntax.certain) and (syntax.certain or common):
                return (
                    f"names such as {listing(found[:2])} look like {syntax.looks_like}: {self._remedy(syntax.remedy)}"
                )
        return None

    def _lists(self, new: dict[str, int], chunk: Baskets) -> str | None:
        if self._options.item_separator or not re.search(r"[,;|\n]|\d \d", "\0".join(islice(new, _JUDGED))):
            return None
        ends = np.unique(chunk.starts[1:_JUDGED])
        last = {chunk.names[item] for item in chunk.items[ends[ends > 0] - 1]}  # Ids may stand before the lists.
        mark = list_mark(islice(new, _JUDGED), printed=False) or list_mark(last & new.keys(), printed=False)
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
        words = dict.fromkeys(
            [*found, *(word for word in ("-1", "-2") if word in self._fillers and found[0][1:].isdigit())]
        )
        options = " ".join(f"--missing{'=' if word[0] == '-' else ' '}{shlex.quote(word)}" for word in words)
        return f"baskets are padded or parted with {found[0]!r}: pass {options}"


def split_option(mark: str) -> str:
    return "--item-separator " + ("newline" if mark == "\n" else f"'{mark}'")


def _fills(word: str, item: int, chunk: Baskets, holders: Counts) -> bool:
    """An item may be called NA, but then it is not what evens out the rows, nor what ends one twice."""
    if word[1:].isdigit() and "-3" in chunk.names:  # Negative numbers are names here.
        return False
    lengths = np.diff(chunk.starts)
    held = chunk.items == item
    last = chunk.starts[1:][lengths > 1] - 1
    if word in _MACHINE_WORDS and (
        held.sum() > holders[item] or (holders[item] > 1 and 3 * holders[item] > len(chunk))
    ):
        return True
    evens_out = lengths.min() == lengths.max() and len(chunk) >= ENOUGH_ROWS and 0 < held.sum() == held[last].sum()
    return bool(evens_out or (held[last] & held[last - 1]).any())


def _floats(names: Collection[str]) -> str | None:
    """A frame of numbers with gaps saves some of its columns as floats."""
    twins = [name for name in names if name.endswith(".0") and name[:-2] in names]
    if len(twins) < 2:
        return None
    return f"both {twins[0][:-2]!r} and {twins[0]!r} occur: pass --layout wide --no-header, or write them alike"


def fillers_among(names: Sequence[str]) -> list[str]:
    return [word for word in FILLERS if word in names]
