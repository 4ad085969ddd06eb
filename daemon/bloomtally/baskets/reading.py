"""Files to chunks of baskets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from bloomtally.baskets import delimited
from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.lines import read_lines
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import Rows, recut
from bloomtally.baskets.source import check_readable, opened
from bloomtally.baskets.vocabulary import Vocabulary


class Reading:
    def __init__(self, paths: Sequence[Path], options: ReadOptions) -> None:
        for path in paths:
            check_readable(path)
        self._paths, self._options = paths, options
        self._baskets = 0
        self.progress: float | None = None

    def __iter__(self) -> Iterator[Baskets]:
        vocabulary = Vocabulary()
        for rows in recut(self._pieces(vocabulary)):
            self._baskets += len(rows)
            yield Baskets(tuple(vocabulary.names), rows.starts, rows.items)

    def _pieces(self, vocabulary: Vocabulary) -> Iterator[Rows]:
        for path in self._paths:
            with opened(path, self._options.encoding) as source:
                blocks = source.blocks()
                first = next(blocks, b"\n")
                separator = delimited.separator_of(first, source.suffix, self._options.separator)
                yield from read_lines(
                    delimited.regular(chain([first], blocks), separator), separator, vocabulary, Counter()
                )

    def summary(self) -> list[str]:
        return [f"Read {self._baskets:,} baskets."]
