"""Exact answers, from a file or from a worker, as the owner sees them."""

from collections.abc import Sequence
from dataclasses import replace

from bloomtally.limits import Limits
from bloomtally.mining.choice import choose
from bloomtally.mining.query import Query
from bloomtally.mining.result import Result
from bloomtally.mining.thresholds import Found


def error_note(baskets: int, hashes: int) -> str:
    """Filters never miss an item, and each is half full, so it matches an absent item once in 2^k."""
    return f"No count is too low; each is expected to be too high by at most {baskets / 2**hashes:.1g} baskets."


def exact_result(
    query: Query, found: Found, names: Sequence[str], hashes: int, limits: Limits, notes: Sequence[str] = ()
) -> Result:
    query = replace(query, min_confidence=found.query.min_confidence)
    search = found.search
    result = choose(query, search.frequent, names, search.threshold, limits)
    notes = [*found.notes, *notes]
    if not result.baskets:
        notes.append("There are no baskets to mine.")
    elif not len(search.frequent) and not search.best_item:
        notes.append("Nothing is frequent: no basket has any of the items searched.")
    elif not len(search.frequent):
        notes.append(
            f"Nothing is frequent: {search.threshold:,} baskets were needed and the best item had "
            f"{search.best_item:,}. Lower --min-support."
        )
    known = set(names)
    notes += (f"No item is called {name!r}." for name in query.items if name not in known)
    if query.max_length and len(search.frequent.levels) == query.max_length:
        notes.append(f"Sets stop at {query.max_length} items, as --max-length asks.")
    return replace(result, notes=(*notes, error_note(result.baskets, hashes)))
