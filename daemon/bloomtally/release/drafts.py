"""From a counter to the cases that audits judge: one for each rung, all over the same baskets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bloomtally.limits import Limits
from bloomtally.mining.choice import choose
from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.mining.names import Names
from bloomtally.mining.query import Query
from bloomtally.mining.result import Result
from bloomtally.mining.search import Counter, Search, with_subsets
from bloomtally.mining.thresholds import Found, find, rounded
from bloomtally.native.arrays import Indices, Items, starts_of
from bloomtally.release.earlier import EarlierRelease, union
from bloomtally.release.hooks import Case, Policy, Sample
from bloomtally.release.kept import KeptCounter
from bloomtally.release.rungs import Rung
from bloomtally.release.tables import Table, compacted, renumbered
from bloomtally.release.terms import Terms

SAMPLE_BASKETS = 250_000


@dataclass(frozen=True)
class Request:
    """What a job asks for."""

    job: str
    query: Query
    terms: Terms
    candidates: Sequence[Sequence[str]] | None = None

    @property
    def finest(self) -> Rung:
        return Rung(self.terms.base, self.query.max_length)

    @property
    def excluded(self) -> list[str]:
        return self.query.expanded(self.query.excluding)


class Ground:
    """The baskets to release. `names` are whatever identifies items: names, or the ids of their filters."""

    def __init__(
        self,
        counter: Counter,
        names: Names,
        sample: Callable[[int], tuple[Indices, Items]],
        limits: Limits,
        budget: float,
    ) -> None:
        """`sample` gives one basket in so many, as their lengths and their items. An audit has `budget` seconds."""
        self.counter = counter
        self.names = names
        self.number_of = names.number_of
        self.limits = limits
        self.budget = budget
        self._sample = sample
        self._counted = len(names)

    @cached_property
    def sample(self) -> Sample:
        lengths, items = self._sample(max(1, -(-self.counter.baskets // SAMPLE_BASKETS)))
        known = (items >= 0) & (items < self._counted)
        return Sample(starts_of(known)[starts_of(lengths)], items[known])


class Draft:
    """A search at one rung, before its audits."""

    def __init__(self, ground: Ground, request: Request, rung: Rung, previous: Itemsets) -> None:
        """`previous` has the counts that sets were last published with."""
        self.rung = rung
        self._ground = ground
        self._request = request
        self._counter = KeptCounter(ground.counter, previous, rung.base, request.terms.min_group - 1)
        listed = None
        if request.candidates is not None:
            listed = with_subsets([set(map(ground.number_of, row)) for row in request.candidates], ground.limits)
        query = replace(request.query, max_length=rung.max_length)
        self.found: Found = find(
            query, self._counter, ground.names, ground.limits, listed, rung.base, request.terms.hide
        )
        self.release = rounded(self.found.search.frequent, rung.base)

    @classmethod
    def again(cls, ground: Ground, job: str, table: Table) -> Draft:
        """The draft of an earlier release of these very baskets."""
        query = Query(min_count=table.threshold, excluding=tuple(table.excluding))
        terms = Terms(table.rung.base, table.min_group, hide=tuple(map(tuple, table.hidden)))
        parts = (renumbered(levels, table.names, ground.number_of) for levels in (table.itemsets.levels, table.fallen))
        previous = union(Itemsets(0, levels) for levels in parts)
        return cls(ground, Request(job, query, terms, table.candidates), table.rung, previous)

    def case(self, earlier: Sequence[EarlierRelease] = (), same_baskets: Sequence[Case] = ()) -> Case:
        ground, terms, search = self._ground, self._request.terms, self.found.search
        policy = Policy(
            self.rung.base,
            terms.min_group,
            certify=not terms.uncertified,
            hidden=tuple(tuple(sorted(set(map(ground.number_of, itemset)))) for itemset in terms.hide),
            requested=frozenset(terms.check),
            budget=ground.budget,
        )
        return Case(
            job=self._request.job,
            policy=policy,
            release=self.release,
            exact=Itemsets(ground.counter.baskets, tuple(map(self._counter.true, search.frequent.levels))),
            threshold=search.threshold,
            max_length=self.rung.max_length,
            border=tuple(map(self._counter.true, search.border())),
            listed=self._request.candidates is not None,
            sample=ground.sample,
            excluded=tuple(map(ground.number_of, self._request.excluded)),
            previous=self._counter.previous,
            earlier=tuple(earlier),
            same_baskets=tuple(same_baskets),
        )

    def counted(self) -> Search:
        """The search, with the true counts of its candidates."""
        search = self.found.search
        counted = (self._counter.true(level) if isinstance(level, Level) else level for level in search.counted)
        return replace(search, counted=tuple(counted))

    def result(self, withheld: Sequence[tuple[int, ...]]) -> Result:
        """Everything here follows from the rounded table, and from the releases before it."""
        ground, request, found = self._ground, self._request, self.found
        slack = request.terms.min_group - 1 if len(self._counter.previous) else 0
        visible = self.release.without(withheld)
        threshold = found.search.threshold
        result = choose(found.query, visible, ground.names, threshold, ground.limits, self.rung.base, slack)
        coarser = [self.rung.note(request.finest)] if self.rung != request.finest else []
        return replace(result, notes=(*coarser, *found.notes))

    def table(self, certified: bool) -> Table:
        request, threshold = self._request, self.found.search.threshold
        fallen = [self._fallen(level) for level in self._counter.previous.levels[: self.rung.max_length]]
        items = np.unique(np.concatenate([self.release.items, *(level.sets.ravel() for level in fallen)]))
        return Table(
            names=[self._ground.names[item] for item in items.tolist()],
            itemsets=Itemsets(self.release.baskets, compacted(self.release.levels, items)),
            fallen=compacted(fallen, items),
            rung=self.rung,
            threshold=threshold,
            min_group=request.terms.min_group,
            certified=certified,
            excluding=request.excluded,
            hidden=request.terms.hide,
            candidates=request.candidates,
        )

    def _fallen(self, previous: Level) -> Level:
        highest = np.full(len(previous), self.found.search.threshold - 1)
        for level in self.release.levels[previous.size - 1 : previous.size]:
            rows = level.find(previous.sets)
            highest = np.where(rows >= 0, level.counts[rows], highest)
        return previous.take(previous.counts > highest)
