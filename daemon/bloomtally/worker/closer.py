"""Closing blocks as baskets arrive, and keeping track of how many each still has."""

import logging
from collections.abc import Collection

import numpy as np

from bloomtally.counting.selection import Cut, Selection, Stretch
from bloomtally.counting.tally import Scope
from bloomtally.native.arrays import Counts
from bloomtally.release.blocks import draw_block_size
from bloomtally.wire.releases import BlocksClosed
from bloomtally.worker.cluster import Cluster
from bloomtally.worker.context import Context
from bloomtally.worker.ledger import Ledger

logger = logging.getLogger(__name__)


class Closer:
    def __init__(self, context: Context, cluster: Cluster, ledger: Ledger) -> None:
        self._context, self._cluster, self._ledger = context, cluster, ledger
        self._needed = draw_block_size()
        self._live: Counts = np.empty(0, np.int64)

    def close(self, cut: Cut, edges: Collection[int]) -> Counts | None:
        """Close blocks up to the cut if enough is new. Returns each block's baskets today, if blocks still hold.

        The cut must have been fixed after the ledger was read, so that only a topic made anew lies behind it.
        """
        blocks = self._ledger.blocks
        last = blocks.cuts[-1] if blocks.cuts else None
        anew = last is not None and any(now < then for now, then in zip(cut, last, strict=True))
        fresh = self._scope(cut, (0,) * len(cut) if anew else last)
        if fresh.baskets >= self._needed:
            if anew:
                logger.warning("the topic was made anew, so the blocks start again")
                fresh = self._scope(cut, None)
            live = blocks.sizes if anew else self._count_live()
            closing = blocks.close(cut, self._cluster.census(fresh, [cut]), live, edges, anew)
            self._ledger.append(BlocksClosed(closing=closing))
            self._needed = draw_block_size()
        elif anew:
            return None
        return self._count_live()

    def _scope(self, stop: Cut, start: Cut | None) -> Scope:
        stretch = Stretch(stop, start, self._cluster.floor())
        return self._cluster.scope(Selection((stretch,), None, self._context.retracted))

    def _count_live(self) -> Counts:
        """Blocks only lose baskets, so while the total is unchanged, so is each of them."""
        blocks = self._ledger.blocks
        if len(self._live) != len(blocks.sizes):
            self._live = blocks.sizes.copy()
        if blocks.cuts and (closed := self._scope(blocks.cuts[-1], None)).baskets != self._live.sum():
            self._live = blocks.count(self._cluster.census(closed, blocks.cuts))
        return self._live
