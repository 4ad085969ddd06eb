"""What commands say beside their results. It goes to standard error, so that results can be piped."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from bloomtally.reports.text import printable

if TYPE_CHECKING:
    from bloomtally.baskets.chunk import Baskets
    from bloomtally.baskets.reading import Reading
    from bloomtally.cli.options import Outputs
    from bloomtally.mining.result import Result


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def print_rows(columns: Sequence[str], rows: Sequence[Sequence[object]], as_json: bool) -> None:
    """Aligned and never wrapped, so that grep and awk work on it."""
    if as_json:
        sys.stdout.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
        return
    cells = [
        columns,
        *([printable("-" if cell in (None, "") else str(cell)) for cell in row] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())


def narrated(reading: Reading) -> Iterator[Baskets]:
    """The chunks, with progress on a terminal, and afterwards what was read."""
    yield from _with_progress(reading) if sys.stderr.isatty() else reading
    say(*reading.summary())


def _with_progress(reading: Reading) -> Iterable[Baskets]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        task, baskets = progress.add_task("Reading", total=None), 0
        for chunk in reading:
            baskets += chunk.baskets
            done = reading.progress
            progress.update(task, description=f"{baskets:,} baskets", completed=done, total=done and 1)
            yield chunk


def working(text: str) -> AbstractContextManager[object]:
    """A spinner, on a terminal."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(text)


def deliver(result: Result, outputs: Outputs, title: str | None = None) -> None:
    """Write the files that were asked for, or else print a table."""
    from bloomtally.client.mined import Mined

    if outputs.paths:
        mined = Mined(replace(result, origin=replace(result.origin, title=title)) if title else result)
        mined.write(outputs.itemsets, outputs.rules, outputs.report)
        say(f"Wrote {repr(mined)[1:-1]} to {' and '.join(map(str, outputs.paths))}.")
    else:
        from bloomtally.reports.table import print_result

        print_result(result)
    say(*result.notes)
