"""Exact questions to a worker: one that it grows itself, or the paper's rounds, run from here."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from msgspec import structs

from bloomtally.client.connection import WORKER_SECONDS
from bloomtally.client.producer.session import Session
from bloomtally.counting.selection import Cut, Scope
from bloomtally.encoding.encoder import positions_of
from bloomtally.errors import LimitError, WorkerError
from bloomtally.mining.itemsets import Condensed, Itemsets, Level
from bloomtally.mining.names import Names
from bloomtally.mining.pairs import Pairs
from bloomtally.mining.query import Query
from bloomtally.mining.search import Search, with_subsets
from bloomtally.mining.thresholds import Found, find
from bloomtally.native.arrays import Counts, Items
from bloomtally.release import drafts
from bloomtally.wire.replies import Accepted, Answer, Refusal, Rehearsal, Supports, Tallies
from bloomtally.wire.requests import Census, DryRun, Question, Request, Round, Wanted


class Asking:
    """Of one selection. The first reply fixes the scope, so that every later request counts the same baskets."""

    def __init__(self, session: Session, wanted: Wanted, timeout: float, cut: Callable[[], Cut | None]) -> None:
        """`cut` gives the one that earlier replies were of, if there were any."""
        self.replied: Scope | None = None
        self._session = session
        self._asked = wanted
        self._timeout = timeout
        self._cut = cut
        self._ids: Sequence[str] = []

    @property
    def _wanted(self) -> Wanted:
        return Wanted(scope=self.replied) if self.replied else structs.replace(self._asked, cut=self._cut())

    def scope(self) -> Scope:
        if self.replied is None:
            self._round()
        assert self.replied
        return self.replied

    def _reply[Expected: (Answer, Rehearsal, Supports, Tallies)](
        self, request: Request, kind: type[Expected]
    ) -> Expected:
        with self._session.request(request) as replies:
            heard, asked = False, time.monotonic()
            for reply in replies:
                if isinstance(reply, kind):
                    self.replied = reply.scope
                    return reply
                if isinstance(reply, Refusal):
                    raise reply.error()
                heard |= isinstance(reply, Accepted)
                if not heard and time.monotonic() - asked > min(WORKER_SECONDS, self._timeout):
                    raise self._session.no_worker()
                if reply is None and time.monotonic() - asked > self._timeout:
                    break
        held = {held.partition for status in self._session.status() for held in status.partitions}
        if missing := sorted(set(range(self._session.claim.partitions)) - held):
            raise WorkerError(f"partition {', '.join(map(str, missing))} has no worker: see `bloomtally status`")
        raise WorkerError(f"no answer came within {self._timeout:g} s: raise --timeout, or see `bloomtally status`")

    def grown(self, query: Query, candidates: Sequence[Sequence[str]] | None) -> tuple[Found, list[str]]:
        session = self._session
        question = Question(
            query=query.renamed(session.id_of),
            wanted=self._wanted,
            candidates=session.ids_of(candidates),
            timeout=self._timeout,
        )
        answer = self._reply(question, Answer)
        names = list(map(session.labels.open, answer.labels))
        levels = tuple(
            Level(np.array(level.sets, np.int32).reshape(-1, size), np.array(level.counts, np.int64))
            for size, level in enumerate(answer.levels, 1)
        )
        frequent = Itemsets(answer.scope.baskets, levels)
        if answer.condensed:
            frequent = Condensed(frequent.baskets, levels, partial(self.count_of, list(map(session.id_of, names))))
        search = Search(frequent, answer.min_count, answer.best_item)
        return Found(search, replace(query, min_confidence=answer.min_confidence), answer.notes), names

    def dry_run(self, job: drafts.Request) -> Rehearsal:
        session = self._session
        request = DryRun(
            query=job.query.renamed(session.id_of),
            terms=job.terms.renamed(session.id_of),
            wanted=self._wanted,
            candidates=session.ids_of(job.candidates),
            timeout=self._timeout,
        )
        return self._reply(request, Rehearsal)

    def in_rounds(self, query: Query, candidates: Sequence[Sequence[str]] | None) -> tuple[Found, list[str]]:
        session, limits = self._session, self._session.config.limits
        listed = session.ids_of(candidates)
        self.scope()
        # With the cut fixed, `control` now has every item of its baskets.
        items = session.control.catch_up().all_items()
        self._ids = items.ids
        names = list(map(session.labels.open, items.labels))
        sets = None if listed is None else with_subsets([set(map(items.number, ids)) for ids in listed], limits)
        return find(query, self, Names.of(names), limits, sets), names

    def literal(self, sets: Sequence[Sequence[str]]) -> list[int]:
        """Each set's support, asked as one whole filter. The worker is not told what it is a union of."""
        filters = [np.unique(positions_of(self._session.key, names)).tolist() for names in sets]
        return self._round(filters=filters)

    def census(self, by: Literal["hour", "group"], holding: Sequence[str] = ()) -> dict[int, int]:
        """The baskets of each hour, or of each group's tag, that hold all of these items."""
        ids = list(map(self._session.id_of, holding))
        reply = self._reply(Census(wanted=self._wanted, by=by, holding=ids, timeout=self._timeout), Tallies)
        return dict(zip(reply.keys, reply.counts, strict=True))

    def count_of(self, ids: Sequence[str], sets: Items) -> Counts:
        used, places = np.unique(sets, return_inverse=True)
        items = [ids[item] for item in used.tolist()]
        return np.array(self._round(items, places.reshape(sets.shape).astype(np.int32)) if items else [], np.int64)

    def _round(
        self, items: Sequence[str] = (), sets: Items | None = None, filters: Sequence[list[int]] = ()
    ) -> list[int]:
        sets = np.empty((0, 1), np.int32) if sets is None else sets
        request = Round(
            wanted=self._wanted,
            items=list(items),
            size=sets.shape[1],
            sets=sets.ravel().tolist(),
            filters=list(filters),
            timeout=self._timeout,
        )
        return self._reply(request, Supports).counts

    # As a mining.search.Counter:

    @property
    def baskets(self) -> int:
        return self.scope().baskets

    def items(self) -> Items:
        return np.arange(len(self._ids), dtype=np.int32)

    def count(self, sets: Items) -> Counts:
        return self.count_of(self._ids, sets)

    def pairs(self, items: Items) -> Pairs:
        if len(items) * (len(items) - 1) // 2 > self._session.config.limits.candidates:
            raise LimitError(f"{len(items):,} items are frequent, too many to list in pairs: use --rounds worker")
        first, second = (items[places] for places in np.triu_indices(len(items), 1))
        return Pairs.of(first, second, self.count(np.stack([first, second], axis=1)))
