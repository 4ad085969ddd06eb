"""From a search to the case that audits judge, and from their verdicts to what readers get."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bloomtally.limits import Limits
from bloomtally.mining.choice import choose
from bloomtally.mining.result import Result
from bloomtally.mining.thresholds import Found, rounded
from bloomtally.native.arrays import Counts, Indices, Items, starts_of
from bloomtally.release.hooks import Case, EarlierRelease, Policy, Sample, Verdict
from bloomtally.release.terms import Terms

SAMPLE_BASKETS = 250_000


def sample_step(baskets: int) -> int:
    """Audits get one basket in this many."""
    return max(1, -(-baskets // SAMPLE_BASKETS))


def release_note(base: int, min_group: int, certified: bool) -> str:
    proof = f"This release alone proves no group of under {min_group} baskets." if certified else "NOT CERTIFIED."
    return f"Counts are rounded down to multiples of {base}. {proof}"


@dataclass(frozen=True)
class Draft:
    """A search at a base, before its audits. `names` are whatever identifies items: names, or filters' ids."""

    job: str
    terms: Terms
    found: Found
    names: Sequence[str]
    listed: bool

    def case(
        self,
        sample: tuple[Indices, Items],
        blocks: Indices,
        block_sizes: Counts,
        budget: float,
        earlier: tuple[EarlierRelease, ...] = (),
    ) -> Case:
        terms, search, query = self.terms, self.found.search, self.found.query
        number = {name: item for item, name in enumerate(self.names)}
        # No basket holds a set with an unknown item, so there is nothing of it to hide yet.
        hidden = [itemset for itemset in terms.hide if number.keys() >= set(itemset)]
        policy = Policy(
            terms.base,
            terms.min_group,
            certify=not terms.uncertified,
            hidden=tuple(tuple(sorted({number[name] for name in itemset})) for itemset in hidden),
            requested=frozenset(terms.check),
            budget=budget,
        )
        lengths, items = sample
        kept = (items >= 0) & (items < len(self.names))
        kept &= ~np.isin(items, [number[name] for name in query.excluding if name in number])
        baskets = Sample(starts_of(kept)[starts_of(lengths)], items[kept])
        return Case(
            self.job,
            policy,
            rounded(search.frequent, terms.base),
            search.frequent,
            search.threshold,
            query.max_length,
            search.border(),
            self.listed,
            baskets,
            blocks,
            block_sizes,
            earlier,
        )

    def result(self, case: Case, verdicts: Mapping[str, Verdict], limits: Limits) -> Result:
        """Everything here follows from the rounded table."""
        withheld = [itemset for verdict in verdicts.values() for itemset in verdict.withhold]
        # The owner's hidden sets stay out even where the operator has turned their audit off.
        visible = case.release.without([*case.policy.hidden, *withheld])
        result = choose(self.found.query, visible, self.names, case.threshold, limits, self.terms.base)
        return replace(result, notes=self.found.notes)
