"""A query's constraints on items, as tests of padded sets."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bloomtally.mining.query import CatalogQuery, Query
from bloomtally.mining.result import Rules
from bloomtally.native.arrays import Items, Mask


class Constraints:
    """A constraint's name may stand for a whole category, and then any of its items will do."""

    def __init__(self, query: Query, names: Sequence[str]) -> None:
        self._query = query
        self._names = names
        self._numbers = {name: item for item, name in enumerate(names)}

    def among(self, names: Sequence[str]) -> Mask:
        """By item, and last for the padding."""
        among = np.zeros(len(self._names) + 1, np.bool_)
        among[[self._numbers[name] for name in self._query.expanded(names) if name in self._numbers]] = True
        return among

    def fit(self, sets: Items, must: Sequence[str] = (), never: Sequence[str] = (), only: Sequence[str] = ()) -> Mask:
        kept = np.ones(len(sets), np.bool_)
        for name in must:
            kept &= self.among([name])[sets].any(axis=1)
        if never:
            kept &= ~self.among(never)[sets].any(axis=1)
        if only:
            kept &= (self.among(only)[sets] | (sets < 0)).all(axis=1)
        return kept

    def fit_sides(self, rules: Rules) -> Mask:
        query = self._query
        kept = self.fit(rules.antecedents, query.in_antecedent, query.not_in_antecedent, query.antecedent)
        kept &= self.fit(rules.consequents, query.in_consequent, query.not_in_consequent, query.consequent)
        if (categories := self._categories) is not None:
            right = categories[rules.consequents]
            for left in categories[rules.antecedents].T:
                kept &= (left < 0) | (right != left[:, None]).all(axis=1)
        return kept

    @cached_property
    def _categories(self) -> Items | None:
        """Each item's category as a number, and -1 for the padding. An item without one is a category of its own."""
        if not isinstance(self._query, CatalogQuery) or (across := self._query.across) is None:
            return None
        numbers: dict[str | int, int] = {}
        keys = (across.get(name, item) for item, name in enumerate(self._names))
        return np.array([*(numbers.setdefault(key, len(numbers)) for key in keys), -1], np.int32)
