"""Cases for audits, made as a worker makes them."""

from bloomtally.baskets.values import baskets_of
from bloomtally.client.local.miner import LocalMiner
from bloomtally.client.period import Period
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from bloomtally.release.drafts import Draft, Request
from bloomtally.release.hooks import NO_SETS
from bloomtally.release.terms import Terms


def ground_of(rows, budget=20.0):
    return LocalMiner(baskets_of([list(map(str, row)) for row in rows]), Period(), Limits()).ground(budget)


def case_of(rows, min_support, max_length=None, candidates=None, budget=20.0, **terms):
    """The case for a first release of these baskets, and the name of each item. `terms` are Terms' fields."""
    ground = ground_of(rows, budget)
    request = Request("test", Query(min_support=str(min_support), max_length=max_length), Terms(**terms), candidates)
    return Draft(ground, request, request.finest, NO_SETS).case(), ground.names
