"""A check of the names once they are read, which is the same for every file, frame and list."""

import re
import shlex
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from bloomtally.baskets.cells.printed import RECORDS_REMEDY, depths
from bloomtally.baskets.cells.words import FILLERS, MACHINE_WORDS, NO_NAMES, ROUNDED, RULING, TOTAL
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.formats.header import listing
from bloomtally.baskets.guards.lists import list_mark, split_option
from bloomtally.baskets.options import ReadOptions
from bloomtally.native.arrays import Counts

_PADDING = (*FILLERS, "0", "Total", "TOTAL", "Subtotal", "SUBTOTAL")

_JUDGED = 1000  # Names enough to show which mark parts the items of a list.
_FEWEST_BASKETS = 4
_MANY = 0.4
_NEARLY_ALL = 0.9

_MARKED = re.compile(r"""[\[\](){}'"<#:=\x01\x02\xd7]|\d[eE.]|\d ?x|x ?\d""")
_LITERAL = re.compile(r"""\w*[\[({]+ ?(\w+=|np\.\w+\(|u)?['"]|.*[\x01\x02]""")  # The last are Hive's separators.
_ENCLOSED = re.compile(r"""[bu]?[\[({<'"=#:].*[\])}>'":]""", re.DOTALL)
_TIMES = "[x\N{MULTIPLICATION SIGN}]"
_WEIGHT = re.compile(rf"^\d+ ?{_TIMES} |(: ?|\(| {_TIMES} ?)-?\d\d?\d?(\.\d+)?\)?$")  # Not years or codes.
_COUNT = re.compile(rf"^\d+ ?{_TIMES} |=\d+$")  # Not `cola x 6`, which a shop sells beside `cola`.
_TAG = re.compile(r"[\d.]*[:(<\[] ?[-\d.:]+[)>\]]?|#\w+:")  # A number that is no part of a word, as in 12:3 or <3>.
_ROUNDED = re.compile(ROUNDED)
_TOTAL = re.compile(TOTAL)
_DATE_AND_TIME = r"(?=.*(\d{4}|\d/\d\d?/\d)).* \d\d?:\d\d"  # When a report was made.
_FOOTER = re.compile(rf"{TOTAL}|{RULING}|^[*`]{{3}}|{_DATE_AND_TIME}")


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
        self._fillers |= {word: new[word] for word in _PADDING if word in new}
        marked = {name: int(holders[new[name]]) for name in filter(_MARKED.search, new)}
        doubt = (
            _weights(marked, chunk.names, len(chunk), int(holders.sum()))
            or self._syntax(marked, len(new), len(chunk))
            or self._lists(new, chunk)
            or _halves(marked, new, chunk)
            or self._padding(chunk, holders)
            or _numbers(marked, new)
            or (not self._listed and _footer(chunk, holders, new))
        )
        return f"{doubt}; --item-separator none keeps such names, if they are your items" if doubt else None

    def _syntax(self, marked: dict[str, int], names: int, baskets: int) -> str | None:
        """No name starts with a bracket and a quote. Other code must be in most baskets, and in many names."""
        found = list(filter(_LITERAL.match, marked))
        if len(found) <= self._listed:  # The caller may have listed one such name on purpose.
            found = [name for name in marked if _ENCLOSED.fullmatch(name) or depths(name)[-1]]
            if len(found) < max(2, _MANY * names) or 2 * sum(marked[name] for name in found) <= baskets:
                return None
        remedy = "pass --item-separator ',' if a cell is a list"
        if self._options.item_separator or self._listed:
            remedy = f"give each name with no quotes, brackets or tags of its own; for records, {RECORDS_REMEDY}"
        return f"names such as {listing(found[:2])} look like printed lists, records or code: {remedy}"

    def _lists(self, new: dict[str, int], chunk: Baskets) -> str | None:
        alone = len(chunk.items) <= len(chunk) >= _FEWEST_BASKETS and not self._listed
        if not (mark := list_mark(islice(new, _JUDGED), alone, spaces=alone and bool(self._options.item))):
            return None
        is_split = self._listed or mark == self._options.item_mark
        remedy = "give each basket as a list of single names" if is_split else f"pass {split_option(mark)}"
        return f"cells seem to list several items: {remedy}"

    def _padding(self, chunk: Baskets, holders: Counts) -> str | None:
        found = [word for word, item in self._fillers.items() if _fills(word, item, chunk, holders)]
        if not found:
            return None
        options = " ".join(f"--missing{'=' if word[0] == '-' else ' '}{shlex.quote(word)}" for word in found)
        return f"baskets are padded or parted with {found[0]!r}: pass {options}"


def _fills(word: str, item: int, chunk: Baskets, holders: Counts) -> bool:
    """An item may be called NA or 0, but then it is not what evens out the baskets."""
    if _TOTAL.match(word):
        return bool(holders[item] == len(chunk) >= _FEWEST_BASKETS)
    if word in NO_NAMES:
        return bool(100 * holders[item] >= len(chunk))
    if word in MACHINE_WORDS and 3 * holders[item] > max(len(chunk), 3):
        return True
    lengths = np.diff(chunk.starts)
    if lengths.min() < lengths.max():
        return False
    held = (chunk.items == item).reshape(len(chunk), -1)
    is_last = (held[:, 1:] >= held[:, :-1]).all()
    is_common = holders[item] >= max(_FEWEST_BASKETS, len(chunk) / 5) and held.shape[1] > 1
    signs = (is_common, held.sum() > holders[item], word in FILLERS)
    return bool(is_last and sum(signs) > 1)


def _weights(marked: dict[str, int], names: Sequence[str], baskets: int, items: int) -> str | None:
    """Weights follow nearly all names, or else many names that also occur without one. One size:42 is a name."""
    tags = list(filter(_TAG.fullmatch, marked))
    weighted = list(filter(_WEIGHT.search, marked))
    counted = list(filter(_COUNT.search, marked))
    bare = {_COUNT.sub("", name).strip() for name in counted}
    if sum(map(marked.__getitem__, tags)) >= max(_NEARLY_ALL * baskets, _FEWEST_BASKETS):
        found = tags
    elif sum(map(marked.__getitem__, weighted)) >= _NEARLY_ALL * items and not _are_codes(weighted):
        found = weighted
    elif bare and len(bare.intersection(names)) > max(1, len(names) / 10):
        found = counted
    else:
        return None
    return (
        f"names such as {listing(found[:2])} look like weights or counts, or positions: "
        "keep only the items that were bought, without those numbers"
    )


def _are_codes(names: Sequence[str]) -> bool:
    """As sku:42 and aisle:7 are, where a few words take many whole numbers."""
    stems = {_WEIGHT.sub("", name) for name in names}
    numbers = {name.rpartition(":")[2] for name in names}
    return len(stems) < 2 or sum(map(str.isdecimal, numbers)) > 4 * len(stems)


def _halves(marked: Collection[str], new: dict[str, int], chunk: Baskets) -> str | None:
    """A name that was cut at a separator leaves a bracket or a quote open, and its basket always closes it."""
    opening = [name for name in marked if _left_open(name) > 0]
    closing = [name for name in marked if _left_open(name) < 0]
    if not (opening and closing):
        return None
    opened, closed = (
        np.searchsorted(chunk.starts, np.flatnonzero(np.isin(chunk.items, [new[name] for name in names])), "right")
        for names in (opening, closing)
    )
    if not np.isin(opened, closed).all():
        return None
    return f"{listing([opening[0], closing[0]])} look like parts of a name: part the items by a mark that no name holds"


def _left_open(name: str) -> int:
    return depths(name)[-1] + name.count('"') % 2 * (name.startswith('"') - name.endswith('"'))


def _numbers(marked: Collection[str], names: Collection[str]) -> str | None:
    if rounded := list(filter(_ROUNDED.match, marked)):
        return f"a spreadsheet or a float has rounded names such as {rounded[0]!r}: export them as text"
    twins = [name for name in marked if name.endswith(".0") and name[:-2] in names]  # As a frame with gaps has.
    if len(twins) < 2:
        return None
    return f"both {twins[0][:-2]!r} and {twins[0]!r} occur: pass --layout wide --no-header, or write them alike"


def _footer(chunk: Baskets, holders: Counts, new: Collection[str]) -> str | None:
    """A ruling stands around a header too, so two more baskets may hold it."""
    last = chunk.items[chunk.starts[-2] :] if len(chunk) >= _FEWEST_BASKETS else chunk.items[:0]
    for item in last[holders[last] <= 3]:
        if (name := chunk.names[item]) in new and _FOOTER.match(name):
            return f"the last basket holds {name!r:.60}, like a row of totals or a footer: remove that row"
    return None


def fillers_among(names: Sequence[str]) -> list[str]:
    return [word for word in FILLERS if word in names]
