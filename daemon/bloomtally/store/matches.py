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

from bloomtally.counting.matching import Matches, match
from bloomtally.native.arrays import Positions, starts_of
from bloomtally.store.segment import Segment

_SMALL_BYTES = 1 << 18


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    items: int = 0
    matches: Matches | None = None


class MatchCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: weakref.WeakKeyDictionary[Segment, _Entry] = weakref.WeakKeyDictionary()

    def matches(self, segment: Segment, positions: Positions) -> Matches:
        """For these items, which only ever grow. Those that are new to the segment are counted back over it."""
        entry = self._entries.setdefault(segment, _Entry())
        with entry.lock:
            if entry.matches is None:
                segment.verify()
                entry.matches = self._mapped(Matches.of(*match(segment.slices, positions), segment.table.rows))
            elif entry.items < len(positions):
                segment.verify_size()
                rows, items = match(segment.slices, positions[entry.items :])
                if len(rows):
                    segment.verify()
                    entry.matches = self._mapped(entry.matches.extended(rows, items + np.int32(entry.items)))
            entry.items = max(entry.items, len(positions))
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
