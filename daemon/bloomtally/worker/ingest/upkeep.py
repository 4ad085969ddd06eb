"""Deleting from a store what must go: retracted batches at once, expired baskets and forgotten orders within a day."""

from dataclasses import dataclass

from bloomtally.store import tidying
from bloomtally.store.partition import PartitionStore
from bloomtally.store.segment import Segment


@dataclass(frozen=True)
class Terms:
    retracted: frozenset[int]
    since: int | None  # The first hour to keep.
    sweep: int  # Whenever this changes, cancelled orders are looked for. 0 is not yet.


class Upkeep:
    def __init__(self, store: PartitionStore) -> None:
        self._store = store
        self._sweep = 0
        self._unswept: list[Segment] = []
        self._tidied: tuple[Terms, tuple[Segment, ...]] | None = None

    def step(self, terms: Terms) -> bool:
        """Rewrite at most one segment, so that reading is never held up for long. Says whether to come again."""
        store = self._store
        if store.hole()[1] is not None or self._tidied == (terms, store.segments):
            return False
        if self._sweep != terms.sweep:
            self._sweep = terms.sweep
            self._unswept = [segment for segment in store.segments if len(segment.table.tags)]
        if self._unswept:
            if self._unswept[-1] in store.segments:
                tidying.forget(store, self._unswept[-1])
            self._unswept.pop()
            return True
        if tidying.tidy(store, terms.retracted, terms.since):
            return True
        self._tidied = terms, store.segments
        return False
