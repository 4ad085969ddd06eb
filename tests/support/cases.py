"""Cases for audits, made as a worker makes them."""

import numpy as np

from bloomtally.baskets.values import baskets_of
from bloomtally.client.local.miner import LocalMiner
from bloomtally.client.period import Period
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from bloomtally.release.prepare import Draft, sample_step
from bloomtally.release.terms import Terms


def case_of(rows, min_support, max_length=None, candidates=None, budget=20.0, **terms):
    """The case for these baskets as one block, and the name of each of its items. `terms` are Terms' fields."""
    miner = LocalMiner(baskets_of([list(map(str, row)) for row in rows]), Period(), Limits())
    terms = Terms(**terms)
    found = miner.find(Query(min_support=str(min_support), max_length=max_length), candidates, terms.base)
    draft = Draft("test", terms, found, miner.names, listed=candidates is not None)
    sample = miner.shard.sample(miner.scope, sample_step(len(rows)))
    return draft.case(sample, np.array([0]), np.array([len(rows)]), budget), list(miner.names)
