"""A set that is hidden from a reader is hidden in all of that reader's jobs."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

type Sets = tuple[tuple[str, ...], ...]


class Audience(NamedTuple):
    """Of one job."""

    readers: Collection[str]
    hide: Sets


def uncovered(sets: Iterable[tuple[str, ...]], hidden: Iterable[tuple[str, ...]]) -> Sets:
    """Those of the sets that stay in sight when these are hidden, with their supersets."""
    covers = list(map(frozenset, hidden))
    shown = {tuple(sorted(set(items))) for items in sets if not any(cover.issubset(items) for cover in covers)}
    return tuple(sorted(shown))


def hidden_from(readers: Iterable[str], jobs: Iterable[Audience]) -> Sets:
    """The sets that any of these readers must not see."""
    readers = set(readers)
    return tuple(items for job in jobs if not readers.isdisjoint(job.readers) for items in job.hide)


def brought_to_light(before: Mapping[str, Audience], after: Mapping[str, Audience]) -> Sets:
    """The sets that a job would stop hiding, or that some job would begin to show to a reader."""
    shown = [items for name in before.keys() & after for items in uncovered(before[name].hide, after[name].hide)]
    for job in after.values():
        shown += uncovered(hidden_from(job.readers, before.values()), hidden_from(job.readers, after.values()))
    return uncovered(shown, ())
