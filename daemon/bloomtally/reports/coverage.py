"""All that a result covers, in words for someone who never saw the command."""

import re
from collections.abc import Iterator, Sequence

from bloomtally.mining.query import Query
from bloomtally.mining.result import Result

_ITEM_SENTENCES = {
    "containing": ("Only rules with {}.", "and"),
    "excluding": ("Left out altogether: {}.", "and"),
    "antecedent": ("The If side holds nothing but {}.", "or"),
    "consequent": ("The Then side holds nothing but {}.", "or"),
    "in_antecedent": ("The If side always holds {}.", "and"),
    "in_consequent": ("The Then side always holds {}.", "and"),
    "not_in_antecedent": ("The If side never holds {}.", "or"),
    "not_in_consequent": ("The Then side never holds {}.", "or"),
}
_COMPARISONS = {">=": "at least", "<=": "at most", ">": "above", "<": "below", "=": "exactly"}


def listing(names: Sequence[str], conjunction: str = "and") -> str:
    *most, last = (f"“{name}”" for name in names)
    return f"{', '.join(most)} {conjunction} {last}" if most else last


def coverage(result: Result) -> list[str]:
    origin = result.origin
    sentences = list(origin.facts)
    if result.base > 1 and not any("rounded" in fact for fact in origin.facts):
        sentences.append(f"Counts are rounded down to multiples of {result.base}.")
    if result.base > 1:
        sentences.append("So each figure is a range. Filters, order and charts go by its cautious end.")
    if result.baskets:
        share = 100 * result.min_count / result.baskets
        sentences.append(
            f"A rule needs at least {result.min_count:,} of the {result.baskets:,} baskets ({share:.3g}%)."
        )
    if origin.listed:
        sentences.append("Only a given list of sets, and their parts, were counted.")
    if origin.query is None or origin.is_partial:
        sentences.append("Whoever made this result may have limited it to certain items or rules.")
    if origin.query:
        sentences += _choices(origin.query)
    sentences += (f"A rule's two sides share no {column}." for column in origin.across)
    return sentences


def _choices(query: Query) -> Iterator[str]:
    if query.confidence:
        yield f"A rule needs a confidence of at least {float(100 * query.confidence):.4g}%."
    if query.max_length:
        yield f"A rule has at most {query.max_length} items."
    if query.maximal:
        yield "Only rules from maximal sets, to which no item can be added without falling below the least count."
    elif query.closed:
        yield "Only rules from closed sets, to which no item can be added without losing a basket."
    for name, (sentence, conjunction) in _ITEM_SENTENCES.items():
        if items := getattr(query, name):
            yield sentence.format(listing(items, conjunction))
    for condition in query.where:
        words = re.sub(r" *(>=|<=|>|<|=)=? *", lambda sign: f" is {_COMPARISONS[sign[1]]} ", condition.strip())
        yield f"Only rules whose {words}."
    if query.non_redundant:
        yield "A rule is left out if one with fewer items on its If side is as confident."
    if query.top:
        kept = f"best rules by {query.order}" if query.top_is_by_measure else "most frequent rules"
        yield f"Only the {query.top:,} {kept}."
