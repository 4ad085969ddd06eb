"""What several results say when taken together, each covering the baskets of the one before and some more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from bloomtally.plugin import Counts, Indices
from bloomtally_audits.inverse.answers import Bounds, Budget, Group
from bloomtally_audits.inverse.program import Program, Sum
from bloomtally_audits.inverse.published import Published
from bloomtally_audits.inverse.window import Window


@dataclass(frozen=True)
class Leak:
    group: Group
    bounds: Bounds
    parts: list[int]


class Together:
    """Part i is the baskets that result i adds. It has one unknown for each kind of basket."""

    def __init__(self, results: Sequence[Published], window: Window) -> None:
        self._window = window
        spans = [list(range(last + 1)) for last in range(len(results))]
        sums = [
            Sum(self._unknowns(span, kinds), low, high)
            for published, span in zip(results, spans, strict=True)
            for kinds, low, high in window.sums(published)
        ]
        self._most = max(published.total[1] for published in results)
        self._program = Program([self._most] * (len(results) * window.size), sums)
        # A group is sought in each part, and in all that the last result covers.
        self._spans = [[part] for part in range(len(results))] + [spans[-1]] * (len(spans[-1]) > 1)
        self.groups = len(self._spans) * 3 ** len(window.items)
        self.decided = 0

    def leaks(self, min_group: int, budget: Budget) -> Iterator[Leak]:
        """The groups proved to hold 1 to min_group - 1 baskets. `decided` counts those settled either way."""
        _, solution = self._program.solve(budget)
        if solution is None:
            return
        solutions: Counts = solution[None]
        for span, group in product(self._spans, self._groups()):
            unknowns = self._unknowns(span, self._window.kinds(group))
            sizes = solutions[:, unknowns].sum(axis=1)
            if ((sizes == 0) | (sizes >= min_group)).any():  # Most are cleared by a solution already at hand.
                self.decided += 1
                continue
            if not budget.left:
                return
            statuses = set()
            for low, high in ((min_group, self._most), (0, 0)):
                status, solution = self._program.solve(budget.share(0.25), [Sum(unknowns, low, high)])
                statuses.add(status)
                if solution is not None:
                    solutions = np.vstack([solutions, solution])
                    break
            self.decided += "proved" in statuses or statuses == {"refuted"}
            if statuses == {"refuted"}:
                yield Leak(group, Bounds(1, min_group - 1), span)

    def _unknowns(self, span: list[int], kinds: Indices) -> Indices:
        return (np.array(span, np.int64)[:, None] * self._window.size + kinds).ravel()

    def _groups(self) -> Iterator[Group]:
        for roles in product((None, True, False), repeat=len(self._window.items)):
            named = list(zip(self._window.items, roles, strict=True))
            yield Group(*(tuple(item for item, role in named if role is side) for side in (True, False)))
