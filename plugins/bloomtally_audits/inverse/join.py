"""Theorem 5, carried from two projections to any acyclic family: joining, counting and uniqueness."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from bloomtally_audits.inverse.answers import Basket, DataSet
from bloomtally_audits.inverse.projections import Projection

type Chain = list[tuple[Projection, frozenset[int]]]
"""Projections, each with its separator: the items that it shares with those before it."""


def chain_of(projections: Sequence[Projection]) -> Chain:
    """In the order of maximum cardinality search: next comes the one with the most items seen so far."""
    holders = defaultdict(list)
    for index, projection in enumerate(projections):
        for item in projection.items:
            holders[item].append(index)
    overlap = np.zeros(len(projections))
    seen: set[int] = set()
    chain = []
    for _ in projections:
        index = int(overlap.argmax())
        overlap[index] = -np.inf
        projection = projections[index]
        chain.append((projection, projection.items & seen))
        for item in projection.items - seen:
            overlap[holders[item]] += 1
        seen |= projection.items
    return chain


def is_acyclic(chain: Chain) -> bool:
    """Whether each separator lies within one earlier projection."""
    return all(
        any(separator <= earlier.items for earlier, _ in chain[:index])
        for index, (_, separator) in enumerate(chain)
        if separator
    )


def join(chain: Chain) -> DataSet:
    """A data set with these acyclic, pairwise consistent projections."""
    data = chain[0][0].cells
    for projection, separator in chain[1:]:
        cells = split(projection.cells, separator)
        data = {
            basket: count
            for shared, baskets in split(data, separator).items()
            for basket, count in _pair_off(baskets, cells[shared])
        }
    return dict(data)


def joins_one_way(chain: Chain) -> bool:
    """Whether the join is the only data set. Two kinds on each side of a separator's cell can be swapped."""
    data = chain[0][0].cells
    for projection, separator in chain[1:]:
        cells = split(projection.cells, separator)
        if any(min(len(baskets), len(cells[shared])) > 1 for shared, baskets in split(data, separator).items()):
            return False
        data = join([(Projection(frozenset().union(*data), data), frozenset()), (projection, separator)])
    return True


def log10_ordered(chain: Chain) -> float:
    above, below = _factorials(chain)
    return max(0.0, (_log_product(above) - _log_product(below)) / math.log(10))


def ordered(chain: Chain) -> int:
    """The number of sequences of baskets: the separators' cells' factorials over the projections'."""
    above, below = _factorials(chain)
    return math.prod(map(math.factorial, above)) // math.prod(map(math.factorial, below))


def split(data: Mapping[Basket, int], separator: frozenset[int]) -> dict[Basket, DataSet]:
    parts: dict[Basket, DataSet] = defaultdict(dict)
    for basket, count in data.items():
        parts[basket & separator][basket] = count
    return parts


def _factorials(chain: Chain) -> tuple[list[int], list[int]]:
    # The first separator is empty, and its one cell gives the factor N!.
    above = [count for projection, separator in chain for count in projection.onto(separator).cells.values()]
    return above, [count for projection, _ in chain for count in projection.cells.values()]


def _log_product(factorials: Iterable[int]) -> float:
    return math.fsum(math.lgamma(number + 1) for number in factorials)


def _pair_off(baskets: DataSet, cells: DataSet) -> Iterator[tuple[Basket, int]]:
    """Match two data sets of one size, basket for basket, splitting few kinds."""
    waiting = sorted(cells.items(), key=lambda entry: entry[1])
    for basket, count in sorted(baskets.items(), key=lambda entry: -entry[1]):
        while count:
            cell, left = waiting.pop()
            taken = min(count, left)
            yield basket | cell, taken
            count -= taken
            if left > taken:
                waiting.append((cell, left - taken))
