"""Releases that left no trace on this ledger: those of format 1, and the last ones under an earlier key."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec
import numpy as np

from bloomtally.counting.selection import Cut
from bloomtally.mining.itemsets import Itemsets
from bloomtally.release.marks import EARLIEST, LATEST, MIN_STEP, Census, Cover, Mark, step_asked, step_found
from bloomtally.release.memory import Memory
from bloomtally.release.rungs import Rung
from bloomtally.release.tables import Footprint, Table
from bloomtally.wire.releases import Decision, Release
from bloomtally.wire.view import View
from bloomtally.worker.jobs.baskets import Baskets, position_of
from bloomtally.worker.jobs.ledger import History


def with_carried(history: History, view: View, baskets: Baskets) -> Memory[Cut]:
    upgraded = (_of_format_1(decision, view, baskets) for decision in history.upgraded)
    memory = history.memory
    return Memory((*upgraded, *memory.footprints), (*_inherited(view, baskets), *memory.older))


def format_1_is_wrong(decision: Decision, view: View, baskets: Baskets) -> bool:
    """It does not say which batches it covered, so this goes by what it has lost since a retraction."""
    selection = decision.scope.selection
    if view.retracted <= set(selection.cut.retracted) or not baskets.reaches(selection.cut):
        return False
    left = baskets.scope(selection.cut, *_period(selection.since, selection.until))
    return decision.scope.baskets - left.baskets >= MIN_STEP


def _inherited(view: View, baskets: Baskets) -> Iterator[Mark[Cut]]:
    for job in view.jobs.values():
        if last := job.continues:
            period = _period(last.since, last.until)
            step = step_asked(job.query, job.terms.base) or max(MIN_STEP, last.step)
            for total in (last.at_least, last.at_most):
                yield Mark(job.name, last.number, _guessed(baskets, *period, total), step, position=-1)


def _guessed(baskets: Baskets, since: int, until: int, total: int) -> Cover[Cut]:
    """So many baskets, taken to be the earliest that these hours now have. Any that are missing come last."""
    there = baskets.census(baskets.present).within(since, until)
    counts = np.diff(np.minimum(np.cumsum(there.counts), total), prepend=0)
    hours = there.hours
    if (missing := total - there.baskets) > 0:
        hours, counts = np.r_[hours, until - 1], np.r_[counts, missing]
    return Cover(None, since, until, Census(hours[counts > 0], counts[counts > 0]), "")


def _period(since: int | None, until: int | None) -> tuple[int, int]:
    return EARLIEST if since is None else since, LATEST if until is None else until


def _of_format_1(decision: Decision, view: View, baskets: Baskets) -> Footprint[Cut]:
    selection = decision.scope.selection
    cut, period = Cut(selection.cut.offsets), _period(selection.since, selection.until)
    if baskets.reaches(cut) and baskets.scope(cut, *period).baskets == decision.scope.baskets:
        cover = Cover(cut, *period, baskets.census(cut).within(*period), baskets.digest(cut, *period))
    else:
        cover = _guessed(baskets, *period, decision.scope.baskets)
    release, itemsets = _table_in(bytes(decision.release))
    ids = dict(zip(view.items.labels, view.items.ids, strict=True))
    table = Table(
        names=[ids.get(label, label) for label in release.labels],
        itemsets=itemsets,
        fallen=(),
        rung=Rung(release.base, len(itemsets.levels) or 1),
        threshold=release.min_count,
        min_group=release.min_group,
        certified=release.certified,
    )
    job = view.jobs.get(decision.job)
    step = (job and step_asked(job.query, release.base)) or step_found(itemsets, release.min_count, release.base)
    return Footprint(Mark(decision.job, decision.number, cover, step, position_of(cut)), table)


@lru_cache(8)
def _table_in(encoded: bytes) -> tuple[Release, Itemsets]:
    """The sets that it shows together with all of their subsets."""
    release = msgspec.json.decode(encoded, type=Release)
    counts: dict[tuple[int, ...], int] = {}
    for row in sorted(release.itemsets, key=lambda row: len(row.items)):
        items = tuple(sorted(row.items))
        if len(items) == 1 or all(items[:at] + items[at + 1 :] in counts for at in range(len(items))):
            counts[items] = row.count
    return msgspec.structs.replace(release, itemsets=[], rules=None), Itemsets.of(release.baskets, counts)
