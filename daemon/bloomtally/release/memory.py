"""What a prefix remembers of its releases: the marks of many, and the tables of the newest."""

from dataclasses import dataclass, replace
from itertools import accumulate

from bloomtally.release.marks import Mark
from bloomtally.release.tables import Footprint

MAX_MARKS, MAX_HOURS = 4_000, 4_000_000  # The second of each pair is over all of them together.
MAX_TABLES, MAX_SETS = 250, 1_000_000
_ALWAYS = 4  # Tables that are kept whatever their size, as is each job's newest.


@dataclass(frozen=True)
class Memory[Cut]:
    """Both are in the order in which they were decided."""

    footprints: tuple[Footprint[Cut], ...] = ()
    older: tuple[Mark[Cut], ...] = ()

    @property
    def marks(self) -> list[Mark[Cut]]:
        return [*self.older, *(footprint.mark for footprint in self.footprints)]

    def newest(self, job: str) -> Footprint[Cut] | None:
        return next((footprint for footprint in reversed(self.footprints) if footprint.mark.job == job), None)

    def plus(self, new: Footprint[Cut]) -> Memory[Cut]:
        every = (*self.footprints, new)
        sizes = [len(footprint.table.itemsets) for footprint in every]
        recent = every[-max(_ALWAYS, _newest_within(sizes, MAX_TABLES, MAX_SETS)) :]
        kept = {*recent, *{footprint.mark.job: footprint for footprint in every}.values()}
        memory = replace(self, footprints=tuple(footprint for footprint in every if footprint in kept))
        return memory.plus_older(*(footprint.mark for footprint in every if footprint not in kept))

    def plus_older(self, *marks: Mark[Cut]) -> Memory[Cut]:
        """Without its table a release can share no witness, so its baskets are not to be released again."""
        if not marks:
            return self
        older = (*self.older, *(replace(mark, cover=replace(mark.cover, cut=None, digest="")) for mark in marks))
        sizes = [len(mark.cover.census.hours) for mark in older]
        return replace(self, older=older[len(older) - _newest_within(sizes, MAX_MARKS, MAX_HOURS) :])


def _newest_within(sizes: list[int], most: int, total: int) -> int:
    return sum(so_far <= total for so_far in accumulate(sizes[: -most - 1 : -1]))
