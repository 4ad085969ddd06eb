"""Files to chunks of baskets.

The baskets' order and the chunks' boundaries follow from the content and the options alone, since an
interrupted send resumes on them. Only tables import polars.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bloomtally.baskets.catalog import categories
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.formats.delimited import Delimited
from bloomtally.baskets.formats.header import listing
from bloomtally.baskets.formats.lines import read_lines
from bloomtally.baskets.formats.source import STANDARD_INPUT, Source, check_readable, name_of, opened, size_of
from bloomtally.baskets.guards.shape import check_lines
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.vocabulary import Vocabulary
from bloomtally.errors import InputError
from bloomtally.native.arrays import Counts, Indices, Items
from bloomtally.native.kernel import kernel

if TYPE_CHECKING:
    from bloomtally.baskets.layouts.reader import TableReader

_COMMONEST = 5


@kernel
def _count_holders(starts: Indices, items: Items, holders: Counts) -> None:
    """Add to each item's count the baskets that hold it, once or more."""
    last_seen = np.full(len(holders), -1)
    for basket in range(len(starts) - 1):
        for at in range(np.uint64(starts[basket]), np.uint64(starts[basket + 1])):
            item = np.uint32(items[at])
            holders[item] += last_seen[item] != basket
            last_seen[item] = basket


class Reading:
    """The baskets of some files, with one vocabulary over all of them. "-" is standard input."""

    def __init__(self, paths: Sequence[Path], options: ReadOptions) -> None:
        self._paths, self._options = [Path(path) for path in paths], options
        for path in [*self._paths, *([Path(options.catalog)] if isinstance(options.catalog, str | Path) else [])]:
            check_readable(path)
        if options.order_id is not None and options.order_column is None:
            raise InputError("order_id= takes the name of a column here: only lists and matrices take the ids")
        self._sizes = [size_of(path) for path in self._paths]
        self._reset(Vocabulary())

    def _reset(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._skipped: Counter[str] = Counter()
        self._baskets = 0
        self._without_id = 0
        self._holders = np.zeros(0, np.int64)
        self._tables: TableReader | None = None
        self._current: tuple[int, Source] | None = None

    def __iter__(self) -> Iterator[Baskets]:
        self._reset(Vocabulary(categories(self._options), self._options.missing))
        for chunk in self._vocabulary.chunks(self._pieces()):
            self._baskets += len(chunk)
            self._without_id += (chunk.orders or ()).count("")
            self._holders = np.pad(self._holders, (0, len(chunk.names) - len(self._holders)))
            _count_holders(chunk.starts, chunk.items, self._holders)
            yield chunk
        if not self._baskets:
            names = ", ".join(map(name_of, self._paths))
            raise InputError(" ".join([f"{names}: there are no baskets in it.", *self._skips()]))

    def _pieces(self) -> Iterator[Rows]:
        # A later file that the options do not fit is refused before anything of the first is used.
        for path, size in zip(self._paths[1:], self._sizes[1:], strict=True):
            if size:
                with opened(path, self._options.encoding) as source:
                    self._read(source)
        for number, path in enumerate(self._paths):
            with opened(path, self._options.encoding) as source:
                self._current = number, source
                yield from self._read(source)
                source.done = 1.0
        if self._tables:
            yield from self._tables.finish()

    def _read(self, source: Source) -> Iterator[Rows]:
        """Check the source's start now, and read it as the result is iterated."""
        options = self._options
        content = source.content(options.separator)
        if isinstance(content, Delimited) and options.is_lines and options.item_separator in (None, "none"):
            if not (options.layout or options.item_separator):
                check_lines(content.sample, options.missing)
            return read_lines(content, self._vocabulary, self._skipped)

        from bloomtally.baskets.formats.tables import table_of
        from bloomtally.baskets.layouts.reader import TableReader

        self._tables = self._tables or TableReader(options, self._vocabulary, self._skipped)
        return self._tables.read(table_of(source, content, options))

    @property
    def progress(self) -> float | None:
        """The share that has been read, or None where a pipe hides the size."""
        if not any(self._sizes) or STANDARD_INPUT in self._paths:
            return None
        if self._current is None:
            return 0.0
        number, source = self._current
        return (sum(self._sizes[:number]) + source.done * self._sizes[number]) / sum(self._sizes)

    def summary(self) -> list[str]:
        """Sentences that say what was read."""
        names, holders = self._vocabulary.names, self._holders
        held = int(np.count_nonzero(holders))
        sentences = [f"Read {_counted(self._baskets, 'basket')} with {_counted(held, 'different item')}."]
        if held:
            commonest = np.argsort(-holders, kind="stable")[: min(held, _COMMONEST)]
            shown = ", ".join(f"{_quoted(names[item])} ({holders[item]:,})" for item in commonest)
            sentences.append(f"Commonest: {shown}.")
        if twins := _lookalikes(names):
            sentences.append(f"Letter case, width or a final period make different items, such as {listing(twins, 4)}.")
        if strays := sorted(self._vocabulary.uncategorised):
            sentences.append(f"Left as they are, having no category in the catalogue: {listing(strays, 3)}.")
        if self._without_id:
            sentences.append(f"No order id is given for {_counted(self._without_id, 'basket')}: each counts by itself.")
        return sentences + self._skips()

    def _skips(self) -> list[str]:
        return [f"Skipped {_counted(rows, 'row')} {reason}." for reason, rows in self._skipped.items() if rows]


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
