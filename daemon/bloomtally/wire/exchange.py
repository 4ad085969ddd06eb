"""The `exchange` topic: counting work that the leading worker hands out, and the partial counts that come back."""

import math
from typing import Literal

import msgspec
import numpy as np

from bloomtally.counting.selection import Selection
from bloomtally.wire.envelope import Message
from bloomtally.wire.replies import Refusal

Operation = Literal["total", "items", "sets", "pairs", "sample", "hour", "group", "batch", "literal"]


class Packed(msgspec.Struct):
    """An array of whole numbers, each in as few bytes as the widest needs."""

    width: Literal[1, 2, 4, 8]
    shape: tuple[int, ...]
    data: bytes

    def __post_init__(self) -> None:
        if math.prod(self.shape) * self.width != len(self.data):
            raise ValueError("the shape does not fit the data")

    @classmethod
    def of(cls, array: np.ndarray) -> Packed:
        reach = max(int(array.max(initial=0)), -int(array.min(initial=0)))
        width: Literal[1, 2, 4, 8] = 1 if reach < 1 << 7 else 2 if reach < 1 << 15 else 4 if reach < 1 << 31 else 8
        return cls(width, array.shape, array.astype(f"<i{width}").tobytes())

    def array(self) -> np.ndarray:
        return np.frombuffer(self.data, f"<i{self.width}").reshape(self.shape).astype(np.int64)


class Task(Message, kw_only=True):
    id: str
    partitions: list[int]
    operation: Operation
    selection: Selection
    before: Selection | None
    ids: list[str]  # Workers number items differently, so `items` and counted pairs index this.
    items: Packed
    detail: Packed

    @property
    def record_name(self) -> str:
        return f"task/{self.id}"


class Counted(msgspec.Struct):
    """A worker.count.work.Outcome, on its way."""

    now: tuple[int, int]
    before: tuple[int, int]
    kept_since: int | None
    counts: Packed
    keys: Packed
    ids: list[str] = []  # Where the keys are items, they index this.


class Partial(Message, kw_only=True):
    """Named by task and partitions: the leader takes each partition once, so a repeat never adds."""

    task: str
    partitions: list[int]
    counted: Counted | None = None
    refusal: Refusal | None = None

    @property
    def record_name(self) -> str:
        return f"partial/{self.task}/{self.partitions[0]}"
