"""The last step of every reading: rows are cut into chunks, whose names are checked and counted."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bloomtally.baskets.catalog import categories
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.formats.header import listing
from bloomtally.baskets.guards.names import NameGuard, fillers_among
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import Counts, Indices, Items
from bloomtally.native.kernel import kernel

_COMMONEST = 5


@kernel
def _count_holders(starts: Indices, items: Items, last_seen: Indices, holders: Counts) -> None:
    """Add to each item's count the baskets that hold it, once or more."""
    for basket in range(len(starts) - 1):
        for at in range(np.uint64(starts[basket]), np.uint64(starts[basket + 1])):
            item = np.uint32(items[at])
            holders[item] += last_seen[item] != basket
            last_seen[item] = basket


class Tally:
    """What one reading has met so far. Readers number their names in `vocabulary`, and count in `skipped`."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._categories = categories(options)
        self._holders = np.zeros(0, np.int64)
        self._without_id = 0
        self.vocabulary = Vocabulary(self._categories, options.missing)
        self.skipped: Counter[str] = Counter()
        self.baskets = 0
        self.void = 0

    def chunks(self, pieces: Iterable[Rows], source: str = "", listed: bool = False) -> Iterator[Baskets]:
        guard = NameGuard(self._options, set((self._categories or {}).values()), listed)
        for chunk in self.vocabulary.chunks(pieces):
            holders = np.zeros(len(chunk.names), np.int64)
            _count_holders(chunk.starts, chunk.items, np.full(len(holders), -1), holders)
            if chunk.baskets and (doubt := guard.doubt(chunk.contents(), holders)):
                raise InputError(f"{source}: {doubt}" if source else doubt)
            holders[: len(self._holders)] += self._holders
            self._holders = holders
            self._without_id += (chunk.orders or ()).count("")
            self.baskets += chunk.baskets
            self.void += len(chunk) - chunk.baskets
            yield chunk

    def summary(self) -> list[str]:
        """Sentences that say what was read."""
        names = self.vocabulary.names
        held = int(np.count_nonzero(self._holders))
        sentences = [f"Read {_counted(self.baskets, 'basket')} with {_counted(held, 'different item')}."]
        if held:
            commonest = np.argsort(-self._holders, kind="stable")[: min(held, _COMMONEST)]
            shown = ", ".join(f"{_quoted(names[item])} ({self._holders[item]:,})" for item in commonest)
            sentences.append(f"Commonest: {shown}.")
        return sentences + self.notes()

    def notes(self) -> list[str]:
        """The sentences of the summary that the user may have to act on."""
        names = self.vocabulary.names
        notes = []
        if twins := _lookalikes(names):
            notes.append(f"Letter case, width or a final period make different items, such as {listing(twins, 4)}.")
        if strays := sorted(self.vocabulary.uncategorised):
            notes.append(f"Left as they are, having no category in the catalogue: {listing(strays, 3)}.")
        if fillers := fillers_among(names):
            notes.append(f"Read as items, unless --missing names them: {listing(fillers)}.")
        if self._without_id:
            notes.append(f"No order id is given for {_counted(self._without_id, 'basket')}: each counts by itself.")
        if self.void:
            notes.append(f"Nothing was bought in {_counted(self.void, 'order')}: no earlier version counts.")
        return notes + [f"Skipped {_counted(rows, 'row')} {reason}." for reason, rows in self.skipped.items() if rows]


def _lookalikes(names: Sequence[str]) -> list[str]:
    folded = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names]
    if len(set(folded)) == len(folded):
        return []
    twin = Counter(folded).most_common(1)[0][0]
    return [name for name, fold in zip(names, folded, strict=True) if fold == twin]


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _quoted(name: str) -> str:
    return name if name.isprintable() and "," not in name else repr(name)
