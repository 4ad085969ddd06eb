"""Questions to baskets that are here, each as one call."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.options import ReadOptions
from bloomtally.client.analyst import Analyst
from bloomtally.client.keywords import CompareKeywords, ExplainKeywords, MineKeywords, Names, build, names_of
from bloomtally.client.local.miner import LocalMiner
from bloomtally.client.mined import Mined
from bloomtally.client.naming import Naming
from bloomtally.client.period import Period
from bloomtally.client.sources import chunks_of
from bloomtally.client.studies import Comparison, Explanation
from bloomtally.client.versus import Versus
from bloomtally.limits import Limits
from bloomtally.mining.query import Query


def mine(
    data: Any,
    *,
    names: Sequence[str] | None = None,
    candidates: Any = None,
    across: str | None = None,
    ids: bool = False,
    limits: Limits | None = None,
    **keywords: Unpack[MineKeywords],
) -> Mined:
    """Mine a file, lists of names, a pandas or polars frame, or a matrix with `names` for its columns."""
    query, period, read = build(keywords, Query, Period, ReadOptions)
    chunks = chunks_of(data, read, names)
    result = _analyst(data, chunks, period, Naming(read, across, ids), limits).mine(query, period, candidates).result
    return Mined(replace(result, notes=(*chunks.notes(), *result.notes)))


def compare(
    data: Any,
    *,
    names: Sequence[str] | None = None,
    across: str | None = None,
    ids: bool = False,
    limits: Limits | None = None,
    **keywords: Unpack[CompareKeywords],
) -> Comparison:
    """Set the rules of some of the baskets against those of others."""
    query, period, versus, read = build(keywords, Query, Period, Versus, ReadOptions)
    analyst = _analyst(data, chunks_of(data, read, names), period, Naming(read, across, ids), limits)
    return analyst.compare(query, period, versus)


def explain(
    data: Any,
    antecedents: Names,
    consequents: Names,
    *,
    names: Sequence[str] | None = None,
    limits: Limits | None = None,
    **keywords: Unpack[ExplainKeywords],
) -> Explanation:
    """One rule's counts, what each item adds, and its course by month and by group."""
    period, read = build(keywords, Period, ReadOptions)
    analyst = _analyst(data, chunks_of(data, read, names), period, Naming(read), limits)
    return analyst.explain(names_of(antecedents), names_of(consequents), period)


def _analyst(data: Any, chunks: Iterable[Baskets], period: Period, naming: Naming, limits: Limits | None) -> Analyst:
    miner = LocalMiner(chunks, period, limits or Limits())
    return Analyst(miner, naming, miner.limits, Path(data).name if isinstance(data, str | PathLike) else "bloomtally")
