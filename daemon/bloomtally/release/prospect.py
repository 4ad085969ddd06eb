"""A standing job's next release, apart from all I/O: what it may cover, and what it leaves behind."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from bloomtally.release.drafts import Ground, Request
from bloomtally.release.kept import any_fell
from bloomtally.release.marks import Cover, Mark, step_asked, step_found
from bloomtally.release.memory import Memory
from bloomtally.release.pipeline import Judge, Outcome, Placing, still_passes
from bloomtally.release.planner import Baskets, Planner, Wish
from bloomtally.release.rungs import Rung
from bloomtally.release.tables import Footprint

_FINER_EVERY = 10  # Releases. A job on a coarser rung tries its own terms again this often, and when its data doubles.
_PATIENCE = 3  # Steps, after which a job that an audit keeps waiting goes coarser.


@dataclass(frozen=True)
class Situation:
    """How a job stands as its turn begins."""

    number: int  # That its next release would have.
    redefined: bool = False  # Its newest release was made under other options.
    wrong: bool = False  # Its newest release covers a large batch that was retracted.


class Prospect[Cut: Hashable]:
    def __init__(
        self,
        request: Request,
        situation: Situation,
        wish: Wish,
        memory: Memory[Cut],
        baskets: Baskets[Cut],
        present: Cut,
        position_of: Callable[[Cut], int],
    ) -> None:
        self._request = request
        self._situation = situation
        self._memory = memory
        self._baskets = baskets
        self._present = present
        self._position_of = position_of
        self._last = memory.newest(request.job)
        guess = self._last.mark.step if self._last and not situation.redefined else None
        asked = step_asked(request.query, request.terms.base)
        self._wish = replace(wish, step=asked or guess, least=asked or 0)
        self.planner = Planner(baskets, present, memory.marks, self._wish)

    def plan(self) -> Placing[Cut] | None:
        """None while the job has nothing new that it may cover."""
        situation = self._situation
        last = self._last
        own = last.mark if last and not situation.wrong else None
        if own and not situation.redefined and not self.planner.has_moved_from(own):
            return None
        cover = self.planner.plan(own)
        if cover is None or (own and own.cover.digest == cover.digest and not situation.redefined):
            return None
        assert cover.cut is not None
        # A correction may go back to an earlier cut, and is the newest word all the same.
        position = self._position_of(self._present if situation.wrong else cover.cut)
        overdue = own is None or abs(self.planner.news(own)) >= _PATIENCE * own.step
        return Placing(cover, position, self._memory.footprints, self._known_rung(cover), overdue)

    def _known_rung(self, cover: Cover[Cut]) -> Rung | None:
        last = self._last
        situation = self._situation
        if last is None or situation.redefined or situation.number % _FINER_EVERY == 0:
            return None
        return last.table.rung if cover.baskets < 2 * last.mark.cover.baskets else None

    def footprint(self, placing: Placing[Cut], outcome: Outcome) -> Footprint[Cut]:
        request, table = self._request, outcome.table()
        base = request.terms.base
        step = step_asked(request.query, base) or step_found(table.itemsets, table.threshold, base)
        return Footprint(Mark(request.job, self._situation.number, placing.cover, step, placing.position), table)

    def wanted_after(self, footprint: Footprint[Cut], few: int) -> int:
        """How many more baskets the release after this one waits for."""
        wish = replace(self._wish, few=few, step=footprint.mark.step)
        return Planner(self._baskets, self._present, [*self._memory.marks, footprint.mark], wish).wanted()

    @staticmethod
    def _falls_beside(own: Footprint[Cut], others: list[Footprint[Cut]], ground: Ground) -> bool:
        pairs = (sorted([own, other], key=lambda past: past.mark.position) for other in others)
        seen = ([past.seen_from(own.mark.cover, ground.number_of) for past in pair] for pair in pairs)
        return any(first.same_start and second.same_start and any_fell(first, second) for first, second in seen)

    def holds(self, placing: Placing[Cut], outcome: Outcome, ground: Ground, audits: Judge, now: Memory[Cut]) -> bool:
        """Whether the release may still go out, now that other jobs may have released during its audits."""
        known = {(mark.job, mark.number) for mark in self._memory.marks}
        new = [mark for mark in now.marks if (mark.job, mark.number) not in known]
        if not new:
            return True
        if any(mark.cover.digest == placing.cover.digest for mark in new):
            return False  # The two need one witness.
        if not Planner(self._baskets, self._present, new, self._wish).allows(placing.cover):
            return False
        if self._falls_beside(
            self.footprint(placing, outcome), [past for past in now.footprints if past.mark in new], ground
        ):
            return False  # The later of the two must keep the counts of the earlier.
        return still_passes(outcome, ground, audits, replace(placing, footprints=now.footprints))
