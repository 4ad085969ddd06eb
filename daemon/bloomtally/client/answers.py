"""What to tell the owner beside an exact result. Each sentence is said only where it matters."""

from bloomtally.mining.query import Query
from bloomtally.mining.result import Result
from bloomtally.mining.search import Search

_NOTICEABLE_ERROR = 0.01  # Baskets.


def error_notes(baskets: int, hashes: int) -> list[str]:
    """Filters never miss an item, and each is half full, so it matches an absent item once in 2^k."""
    if (error := baskets / 2**hashes) < _NOTICEABLE_ERROR:
        return []
    return [f"No count is too low; each is expected to be too high by at most {error:.2g} baskets."]


def result_notes(query: Query, search: Search, result: Result) -> list[str]:
    notes = []
    if not result.baskets:
        notes.append("There are no baskets to mine.")
    elif not len(search.frequent) and not search.best_item:
        notes.append("Nothing is frequent: no basket has any of the items searched.")
    elif search.best_item < search.threshold:
        notes.append(
            f"Nothing is frequent: {search.threshold:,} baskets were needed and the best item had "
            f"{search.best_item:,}. Lower --min-support."
        )
    if query.max_length and len(search.frequent.levels) == query.max_length:
        notes.append(f"Sets stop at {query.max_length} items, as --max-length asks.")
    if query.top and not query.sort and len(result.rules or ()) == query.top:
        notes.append(f"These are the {query.top:,} most frequent rules. For the strongest, add --sort lift.")
    return notes
