"""The items that have been announced. An item's place among them is its number in this process, and in no other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bloomtally.counting.filters import item_id
from bloomtally.mining.names import Names
from bloomtally.native.arrays import Items, Positions, Words


@dataclass(frozen=True)
class Announced:
    """Never changes. A longer one shares its lists and adds to their ends, which this one does not look at."""

    _size: int = 0
    _ids: list[str] = field(default_factory=list)
    _labels: list[str] = field(default_factory=list)
    _numbers: dict[str, int] = field(default_factory=dict)
    _positions: Positions = field(default_factory=lambda: np.empty((0, 1), np.uint32))

    def __len__(self) -> int:
        return self._size

    def __contains__(self, name: str) -> bool:
        return self._numbers.get(name, self._size) < self._size

    def number(self, name: str) -> int:
        if name not in self:
            raise KeyError(name)
        return self._numbers[name]

    def id(self, number: int) -> str:
        return self._ids[number]

    def label(self, number: int) -> str:
        return self._labels[number]

    @property
    def ids(self) -> Names:
        return Names(self._ids, self._numbers, self._size)

    @property
    def labels(self) -> list[str]:
        return self._labels[: self._size]

    @property
    def positions(self) -> Positions:
        return self._positions[: self._size]

    def among(self, ids: Words) -> tuple[Items, Words]:
        """The numbers of those of the ids that are announced, ascending, and the ids that are not."""
        names = ids.tobytes().hex(" ", 8).split()
        numbers = np.array([self._numbers.get(name, self._size) for name in names], np.int32)
        known = numbers < self._size
        return np.sort(numbers[known]), ids[~known]

    def extended(self, positions: Positions, labels: Sequence[str]) -> Announced:
        """With those of the items that are new. Only the longest may be extended, and by one thread."""
        new = {name: row for row, name in enumerate(map(item_id, positions)) if name not in self._numbers}
        if not new:
            return self
        size = self._size + len(new)
        room = self._positions
        if size > len(room):
            room = np.empty((2 * size, positions.shape[1]), np.uint32)
            room[: self._size] = self.positions
        room[self._size : size] = positions[list(new.values())]
        self._ids.extend(new)
        self._labels.extend(labels[row] for row in new.values())
        self._numbers.update(zip(new, range(self._size, size), strict=True))
        return Announced(size, self._ids, self._labels, self._numbers, room)
