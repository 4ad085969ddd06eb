"""Whatever the caller brings, as chunks of baskets and as canonical names."""

from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from bloomtally.baskets.chunk import Baskets, canonical
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading
from bloomtally.baskets.values import baskets_of
from bloomtally.errors import InputError


def chunks_of(data: Any, options: ReadOptions, names: Sequence[str] | None = None) -> Iterable[Baskets]:
    """A path is read as a file; anything else is taken as baskets, a frame or a matrix."""
    return Reading([Path(data)], options) if isinstance(data, str | PathLike) else baskets_of(data, options, names)


def candidate_names(candidates: Any, longest: int = 20) -> list[list[str]] | None:
    """Listed candidates come like baskets: one set a line, or an iterable of sets. Their subsets count too."""
    if candidates is None:
        return None
    listed = [
        sorted({chunk.names[item] for item in chunk.items[start:stop]})
        for chunk in chunks_of(candidates, ReadOptions())
        for start, stop in zip(chunk.starts, chunk.starts[1:], strict=False)
        if stop > start
    ]
    if not listed:
        raise InputError("--candidates lists no set: write one set of items a line")
    if (size := max(map(len, listed))) > longest:
        raise InputError(f"a listed candidate has {size} items, and may have {longest}: list smaller sets")
    return listed


def spelling(display: dict[str, str]) -> Callable[[str], str]:
    """How to read an item that an option names: as in the baskets, or by its display name."""
    original = {shown: name for name, shown in display.items() if shown not in display}
    return lambda name: original.get(canonical(name), canonical(name))
