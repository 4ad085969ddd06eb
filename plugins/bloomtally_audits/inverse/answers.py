"""What a question about compatible data sets can come to, and how long it may take."""

import time
from dataclasses import dataclass
from typing import Literal

type Status = Literal["proved", "refuted", "undecided"]
type Basket = frozenset[int]
type DataSet = dict[Basket, int]  # Each distinct basket, and how often it occurs. Never 0 times.


class Budget:
    """Seconds to search, counted from now."""

    def __init__(self, seconds: float = 10.0) -> None:
        self._end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def share(self, fraction: float) -> Budget:
        return Budget(self.left * fraction)


@dataclass(frozen=True)
class Answer:
    """Whether a data set exists. Where that is proved, here is one."""

    status: Status
    data: DataSet | None = None


@dataclass(frozen=True)
class Bounds:
    """A number is proved to be in low..high. Where `tight`, no better bounds exist."""

    low: int
    high: int
    tight: bool = False


@dataclass(frozen=True)
class Group:
    """The baskets that hold every item of `present` and none of `absent`: a cell of those items."""

    present: tuple[int, ...]
    absent: tuple[int, ...] = ()

    @property
    def items(self) -> tuple[int, ...]:
        return tuple(sorted(self.present + self.absent))

    @classmethod
    def of(cls, items: list[int], cell: int) -> Group:
        """The cell whose bit c says whether items[c] is present."""
        present = tuple(item for column, item in enumerate(items) if cell >> column & 1)
        return cls(present, tuple(item for item in items if item not in present))
