"""A worker's baskets, as the source of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bloomtally.analysis.part import Part
from bloomtally.analysis.source import Searched
from bloomtally.client.owner.asking import Asking
from bloomtally.client.producer.session import Session
from bloomtally.client.rehearsal import Rehearsed
from bloomtally.counting.announced import Announced
from bloomtally.counting.selection import Cut
from bloomtally.errors import InputError
from bloomtally.mining.choice import choose
from bloomtally.mining.itemsets import count_padded
from bloomtally.mining.query import CatalogQuery, Query
from bloomtally.mining.result import Result
from bloomtally.mining.search import Search
from bloomtally.mining.thresholds import Found, settle
from bloomtally.native.arrays import Counts, Items
from bloomtally.release.drafts import Request
from bloomtally.wire.requests import Wanted


class WorkerSource:
    """The first reply fixes the cut, so that all parts are of the same moment while baskets keep coming."""

    def __init__(self, session: Session, timeout: float, rounds: str = "worker") -> None:
        if rounds not in ("worker", "owner"):
            raise InputError(f"rounds is 'worker' or 'owner', not {rounds!r}")
        session.channel.require("replies")
        self.hashes = session.key.hashes
        self._session = session
        self._timeout = timeout
        self._rounds = rounds
        self._askings: dict[Part, Asking] = {}
        self._group_names = {0: ""}  # By tag. Baskets that were sent in format 1 announced no names.

    def asking(self, part: Part) -> Asking:
        if part not in self._askings:
            since, until, gap = part.bounds
            groups = tuple(f"{tag:016x}" for tag in self._tags(part.groups)) or None
            wanted = Wanted(since=since, until=until, gap=gap, groups=groups, other_groups=part.other_groups)
            self._askings[part] = Asking(self._session, wanted, self._timeout, self._cut)
        return self._askings[part]

    def _tags(self, groups: Sequence[str]) -> list[int]:
        tags = list(map(self._session.key.group_tag, groups))
        self._group_names |= zip(tags, groups, strict=True)
        return tags

    def _cut(self) -> Cut | None:
        return next((asking.replied.selection.cut for asking in self._askings.values() if asking.replied), None)

    def part(self, groups: tuple[str, ...], since: int | None, until: int | None, window: int | None) -> Part:
        self._tags(groups)
        if window is None:
            return Part(groups, since, until)
        asking = Asking(self._session, Wanted(window=window), self._timeout, self._cut)
        latest = asking.scope().selection
        self._askings[Part((), latest.since, latest.until)] = asking
        return Part(groups, latest.since, latest.until)

    def search(self, part: Part, query: Query, listed: Sequence[Sequence[str]] | None = None) -> Searched:
        asking = self.asking(part)
        if self._rounds == "owner":
            found, names = asking.in_rounds(query, listed)
        elif isinstance(query, CatalogQuery):
            found, names = self._with_categories(asking, query, listed)
        else:
            found, names = asking.grown(query, listed)
        covered = part if part.other_hours else replace(part, since=asking.scope().selection.since)
        return Searched(covered, found, names)

    def rehearse(self, part: Part, request: Request) -> Rehearsed:
        reply, open_label = self.asking(part).dry_run(request), self._session.labels.open
        release = reply.release
        return Rehearsed(
            part=replace(part, since=reply.scope.selection.since),
            result=release.result(list(map(open_label, release.labels))) if release else None,
            certified=release is not None and release.certified,
            verdicts=reply.verdicts,
            names={item: open_label(label) for item, label in reply.labels.items()},
        )

    def _with_categories(
        self, asking: Asking, query: CatalogQuery, listed: Sequence[Sequence[str]] | None
    ) -> tuple[Found, list[str]]:
        """The worker is not told the categories, so the steps down to a good threshold are taken here."""
        numbers: dict[str, int] = {}
        bounds = Query(
            max_length=query.max_length,
            closed=query.closed,
            maximal=query.maximal,
            rules=query.rules,
            containing=tuple(name for name in query.containing if name not in query.members),
            excluding=tuple(query.expanded(query.excluding)),
        )

        def search(threshold: int) -> Search:
            found, names = asking.grown(replace(bounds, min_count=threshold), listed)
            # Each reply numbers its items anew, and the search that is settled on may not be the last.
            known = [numbers.setdefault(name, len(numbers)) for name in names]
            order = np.full(len(numbers), len(names), np.int32)
            order[known] = np.arange(len(names))
            return replace(found.search, frequent=found.search.frequent.renumbered(order))

        def result(query: Query, found: Search) -> Result:
            return choose(query, found.frequent, list(numbers), found.threshold, self._session.config.limits)

        return settle(query, asking.baskets, search, result, listed is not None), list(numbers)

    def count(self, part: Part, names: Sequence[str], sets: Items) -> Counts:
        asking = self.asking(part)
        ids = list(map(self._session.id_of, names))
        return count_padded(lambda some: asking.count_of(ids, some), sets, lambda: asking.baskets)

    @cached_property
    def _announced(self) -> Announced:
        """Read once the cut is fixed, `control` has every item of its baskets."""
        if self._cut() is None:
            self.asking(Part()).scope()
        return self._session.control.catch_up().all_items()

    def items(self) -> Sequence[str]:
        return list(map(self._session.labels.open, self._announced.labels))

    def by_hour(self, part: Part, holding: Sequence[str] = ()) -> Mapping[int, int]:
        return self.asking(part).census("hour", holding)

    def by_group(self, part: Part, holding: Sequence[str] = ()) -> Mapping[str, int]:
        census = self.asking(part).census("group", holding)
        if census.keys() - self._group_names.keys():
            labels = self._session.control.catch_up().groups
            self._group_names |= {int(tag, 16): self._session.names.open(label) for tag, label in labels.items()}
        return {self._group_names.get(tag, f"unnamed {tag:016x}"): baskets for tag, baskets in census.items()}
