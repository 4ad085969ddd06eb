"""Each segment's matches, worked out when first needed. They are only a cache, and end with the process.

They live in unnamed mapped files, so the kernel may page them out and the heap does not grow with history.
"""

import mmap
import tempfile
import threading
import weakref
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bloomtally.counting.announced import Announced
from bloomtally.counting.matching import Matches, match
from bloomtally.native.arrays import Words, starts_of
from bloomtally.store.segment import Segment

_SMALL_BYTES = 1 << 18


@dataclass
class _Entry:
    unmatched: Words | None  # The items that the segment lists and that were not announced yet. None stands for all.
    announced: int = 0  # How many were, when it was last matched.
    matches: Matches | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class MatchCache:
    """Threads may share it: each segment's entry has a lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: weakref.WeakKeyDictionary[Segment, _Entry] = weakref.WeakKeyDictionary()

    def matches(self, segment: Segment, announced: Announced) -> Matches:
        """Items that were announced after the segment was last matched are counted back over it."""
        entry = self._entries.setdefault(segment, _Entry(segment.listed))
        with entry.lock:
            if entry.matches is not None and entry.announced >= len(announced):
                return entry.matches
            segment.verify() if entry.matches is None else segment.verify_size()
            if entry.unmatched is None:
                items, unmatched = np.arange(entry.announced, len(announced), dtype=np.int32), None
            else:
                items, unmatched = announced.among(entry.unmatched)
            rows, places = match(segment.slices, announced.positions[items])
            if entry.matches is None:
                entry.matches = self._mapped(Matches.of(rows, items[places], segment.table.rows))
            elif len(rows):
                segment.verify()
                entry.matches = self._mapped(entry.matches.extended(rows, items[places]))
            entry.unmatched = unmatched
            entry.announced = len(announced)
            return entry.matches

    def _mapped(self, matches: Matches) -> Matches:
        arrays = list(vars(matches).values())
        if sum(array.nbytes for array in arrays) < _SMALL_BYTES:
            return matches
        with tempfile.TemporaryFile(dir=self._folder) as file:
            file.writelines(array.data for array in arrays)
            file.flush()
            joined = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.int32)
        return Matches(*np.split(joined, starts_of(np.array([len(array) for array in arrays]))[1:-1]))
