"""Theorems 3 to 7: is there a data set with these projections, how many are there, and which is simplest?

Acyclic projections are joined. Cyclic ones go to the solver, three of them too: Theorem 6 is wrong.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bloomtally.plugin import Counts
from bloomtally_audits.inverse import join
from bloomtally_audits.inverse.answers import Answer, Basket, Bounds, Budget, DataSet, Status
from bloomtally_audits.inverse.program import Program, Sum
from bloomtally_audits.inverse.projections import Projection, pairwise_consistent

MAX_TERMS = 2_000_000  # Kinds of basket times projections, in one program.
MAX_DIGITS = 1000
MAX_FACTORIAL = 20_000


@dataclass(frozen=True)
class Number:
    """How many data sets there are: exactly, or else at least."""

    log10: float
    value: int | None  # None where only the logarithm is worth having.
    exact: bool

    @classmethod
    def of(cls, value: int, exact: bool) -> Number:
        return cls(math.log10(value) if value else -math.inf, value, exact)


@dataclass(frozen=True)
class Simplest:
    status: Status  # Whether any data set exists.
    distinct: Bounds | None = None  # The fewest distinct baskets that one can have.
    data: DataSet | None = None  # One with distinct.high of them.


def compatible(projections: Sequence[Projection], budget: Budget | None = None) -> Answer:
    if not pairwise_consistent(projections):
        return Answer("refuted")
    chain = join.chain_of(projections)
    if join.is_acyclic(chain):
        return Answer("proved", join.join(chain))
    budget = budget or Budget()
    kinds = _kinds(chain, budget)
    if kinds is None:
        return Answer("undecided")
    status, counts = _program(kinds, projections).solve(budget)
    return Answer(status, None if counts is None else _data(kinds, counts))


def count_ordered(projections: Sequence[Projection], limit: int = 10_000, budget: Budget | None = None) -> Number:
    """Data sets as the paper counts them: sequences of baskets. At most `limit` multisets are enumerated."""
    chain = join.chain_of(projections)
    if pairwise_consistent(projections) and join.is_acyclic(chain):
        log10 = join.log10_ordered(chain)
        small = log10 < MAX_DIGITS and projections[0].baskets <= MAX_FACTORIAL
        return Number(log10, join.ordered(chain) if small else None, exact=True)
    found, complete = _enumerate(projections, limit, budget or Budget())
    alone = [join.chain_of([Projection(frozenset().union(*data), data)]) for data in found]
    if found and projections[0].baskets > MAX_FACTORIAL:
        logs = np.array([join.log10_ordered(orders) for orders in alone]) * math.log(10)
        return Number(float(np.logaddexp.reduce(logs)) / math.log(10), None, complete)
    return Number.of(sum(map(join.ordered, alone)), complete)


def count_multisets(projections: Sequence[Projection], limit: int = 10_000, budget: Budget | None = None) -> Number:
    """Data sets whatever the order of their baskets. These have no closed form, even for two projections."""
    found, complete = _enumerate(projections, limit, budget or Budget())
    return Number.of(len(found), complete)


def unique(projections: Sequence[Projection], budget: Budget | None = None) -> Status:
    """Whether exactly one data set fits, but for the order of its baskets."""
    chain = join.chain_of(projections)
    if pairwise_consistent(projections) and join.is_acyclic(chain):
        return "proved" if join.joins_one_way(chain) else "refuted"
    found, complete = _enumerate(projections, 2, budget or Budget())
    if len(found) < 2 and not complete:
        return "undecided"
    return "proved" if len(found) == 1 else "refuted"


def fewest_distinct(projections: Sequence[Projection], budget: Budget | None = None) -> Simplest:
    budget = budget or Budget()
    first = compatible(projections, budget)
    if first.data is None:
        return Simplest(first.status)
    best, low = first.data, max(len(projection.cells) for projection in projections)
    if low < len(best) and (kinds := _kinds(join.chain_of(projections), budget)):
        _, low, counts = _program(kinds, projections).sparsest(low, budget)
        if counts is not None:
            best = min(best, _data(kinds, counts), key=len)
    return Simplest("proved", Bounds(low, len(best), tight=low == len(best)), best)


def _enumerate(projections: Sequence[Projection], limit: int, budget: Budget) -> tuple[list[DataSet], bool]:
    if not pairwise_consistent(projections):
        return [], True
    kinds = _kinds(join.chain_of(projections), budget)
    if kinds is None:
        return [], False
    solutions, complete = _program(kinds, projections).solutions(limit, budget)
    return [_data(kinds, counts) for counts in solutions], complete


def _kinds(chain: join.Chain, budget: Budget) -> DataSet | None:
    """The baskets that fall in a filled cell of every projection, and how often each could occur."""
    kinds: DataSet = {frozenset(): chain[0][0].baskets}
    for projection, separator in chain:
        cells = join.split(projection.cells, separator)
        if not budget.left or sum(len(cells[kind & separator]) for kind in kinds) * len(chain) > MAX_TERMS:
            return None
        kinds = {
            kind | cell: min(most, count)
            for kind, most in kinds.items()
            for cell, count in cells[kind & separator].items()
        }
    return kinds


def _program(kinds: DataSet, projections: Sequence[Projection]) -> Program:
    sums = []
    for projection in projections:
        falling: dict[Basket, list[int]] = defaultdict(list)
        for index, kind in enumerate(kinds):
            falling[kind & projection.items].append(index)
        sums += [Sum(np.array(falling[cell], np.int64), n, n) for cell, n in projection.cells.items()]
    return Program(list(kinds.values()), sums)


def _data(kinds: DataSet, counts: Counts) -> DataSet:
    return {kind: count for kind, count in zip(kinds, counts.tolist(), strict=True) if count}
