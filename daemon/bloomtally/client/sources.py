"""Whatever the caller brings, as chunks of baskets and as canonical names."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading
from bloomtally.baskets.values import Values, baskets_of
from bloomtally.errors import InputError
from bloomtally.reports.files import is_saved_result


def reading_of(paths: Sequence[Path], options: ReadOptions) -> Reading:
    """Unless the options say how, a result's table is not read as baskets."""
    for path in paths if options.is_lines and not options.layout else ():
        if is_saved_result(path):
            raise InputError(
                f"{path} is a saved result, not baskets: open it with `bloomtally show {path}` or bloomtally.load"
            )
    return Reading(paths, options)


def chunks_of(data: Any, options: ReadOptions, names: Sequence[str] | None = None) -> Reading | Values:
    """A path is read as a file; anything else is taken as baskets, a frame or a matrix."""
    return reading_of([Path(data)], options) if isinstance(data, str | PathLike) else baskets_of(data, options, names)


def candidate_names(candidates: Any, longest: int = 20, spell: Callable[[str], str] = str) -> list[list[str]] | None:
    """Listed candidates come like baskets, or as a saved result. Their subsets count too."""
    if candidates is None:
        return None
    spell = cache(spell)
    listed = [sorted(set(map(spell, names))) for names in _listed_sets(candidates) if names]
    if not listed:
        raise InputError("--candidates lists no set: write one set of items a line")
    if (size := max(map(len, listed))) > longest:
        raise InputError(f"a listed candidate has {size} items, and may have {longest}: list smaller sets")
    return listed


def _listed_sets(candidates: Any) -> Iterable[Sequence[str]]:
    if isinstance(candidates, str | PathLike) and is_saved_result(Path(candidates)):
        from bloomtally.reports.saved import read_sets

        return read_sets(Path(candidates))
    # Sets that the caller lists in Python are meant as they stand, and no reading option could say so.
    as_given = isinstance(candidates, list | tuple | set | Iterator)
    options = ReadOptions(layout="lines", item_separator="none") if as_given else ReadOptions()
    return (
        [chunk.names[item] for item in chunk.items[start:stop]]
        for chunk in chunks_of(candidates, options)
        for start, stop in pairwise(chunk.starts)
    )


def spelling(display: dict[str, str]) -> Callable[[str], str]:
    """How to read an item that an option names: as in the baskets, or by its display name."""
    original = {shown: name for name, shown in display.items() if shown not in display}
    return lambda name: original.get(canonical(name), canonical(name))
