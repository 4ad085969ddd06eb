"""Local mining, as one call."""

from collections.abc import Sequence
from typing import Any, Unpack

from bloomtally.baskets.catalog import display_names
from bloomtally.baskets.options import ReadOptions
from bloomtally.client.keywords import MineKeywords, build
from bloomtally.client.local.miner import LocalMiner
from bloomtally.client.mined import Mined, displayed
from bloomtally.client.period import Period
from bloomtally.client.sources import candidate_names, chunks_of, spelling
from bloomtally.limits import Limits
from bloomtally.mining.query import Query


def mine(
    data: Any,
    *,
    names: Sequence[str] | None = None,
    candidates: Any = None,
    limits: Limits | None = None,
    **keywords: Unpack[MineKeywords],
) -> Mined:
    """Mine a file, lists of names, a pandas or polars frame, or a matrix with `names` for its columns."""
    query, period, read = build(keywords, Query, Period, ReadOptions)
    display = display_names(read)
    miner = LocalMiner(chunks_of(data, read, names), period, limits or Limits())
    return Mined(displayed(miner.mine(query.renamed(spelling(display)), candidate_names(candidates)), display))
