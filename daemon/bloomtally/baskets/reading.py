"""Files to chunks of baskets.

The baskets' order and the chunks' boundaries follow from the content and the options alone, since an
interrupted send resumes on them. Only tables import polars.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.formats.delimited import SPACES, Delimited
from bloomtally.baskets.formats.lines import read_lines
from bloomtally.baskets.formats.source import STANDARD_INPUT, Source, check_readable, name_of, opened, size_of
from bloomtally.baskets.guards.advice import table_error
from bloomtally.baskets.guards.lines import check_lines
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.rows import Rows
from bloomtally.baskets.tally import Tally
from bloomtally.errors import InputError

if TYPE_CHECKING:
    from bloomtally.baskets.layouts.reader import TableReader


class Reading:
    """The baskets of some files, with one vocabulary over all of them. "-" is standard input."""

    def __init__(self, paths: Sequence[Path], options: ReadOptions) -> None:
        self._paths = [Path(path) for path in paths]
        self._options = options
        for path in [*self._paths, *([Path(options.catalog)] if isinstance(options.catalog, str | Path) else [])]:
            check_readable(path)
        if options.order_id is not None and options.order_column is None:
            raise InputError("order_id= takes the name of a column here: only Python values take the ids themselves")
        self._sizes = [size_of(path) for path in self._paths]
        self._start(Tally(ReadOptions()))

    def _start(self, tally: Tally) -> None:
        self._tally = tally
        self._tables: TableReader | None = None
        self._current: tuple[int, Source] | None = None

    def __iter__(self) -> Iterator[Baskets]:
        self._start(Tally(self._options))
        names = ", ".join(map(name_of, self._paths))
        yield from self._tally.chunks(self._pieces(), names)
        if not self._tally.baskets and not self._tally.void:
            raise InputError(" ".join([f"{names}: there are no baskets in it.", *self.notes()]))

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
        content = source.content(options.separator, comments=options.is_lines)
        if isinstance(content, Delimited):
            if content.is_table and options.is_lines:
                raise table_error(content.sample[0], content.sample[1:])
            check_lines(content.sample, options, spaced=content.separator == SPACES and len(content.sample[0]) > 1)
            if options.is_lines and not options.item_mark:
                return read_lines(content, self._tally.vocabulary, self._tally.skipped)

        from bloomtally.baskets.formats.opening import table_of
        from bloomtally.baskets.layouts.reader import TableReader

        self._tables = self._tables or TableReader(options, self._tally.vocabulary, self._tally.skipped)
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
        return self._tally.summary()

    def notes(self) -> list[str]:
        return self._tally.notes()
