"""Stated limits. Past one, the request is refused whole; docs/reference.md lists them."""

from dataclasses import dataclass

BASKET_ITEMS = 10_000
NAME_BYTES = 1_024
LINE_BYTES = 4_000_000  # The most items fit, with names of nearly 400 bytes.
TABLE_COLUMNS = 100_000
FRAME_BYTES = 900_000
MESSAGE_BYTES = 1 << 30
READERS = 1_000
HASHES = range(4, 65)


@dataclass(frozen=True)
class Limits:
    """The limits that an operator can change."""

    items: int = 1_000_000  # Announced on one prefix.
    jobs: int = 100
    candidates: int = 10_000_000  # Of one search, beyond items and pairs.
    pairs: int = 50_000_000  # Of frequent items, that some basket holds.
    itemsets: int = 4_000_000
    rules: int = 5_000_000
    memory_mb: int = 2_000  # For the counters of one question, and again for those of all jobs together.

    @property
    def memory(self) -> int:
        return self.memory_mb << 20


EXPLOSION_REMEDY = "raise --min-support, or cap the size of sets with --max-length"
