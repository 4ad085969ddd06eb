"""Answering the owner's one-off questions exactly, on `replies`."""

import threading
import time
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from bloomtally.counting.selection import Selection, Stretch, hours_between
from bloomtally.counting.tally import Scope, Tally
from bloomtally.errors import BrokerError, InputError, LimitError, WorkerError
from bloomtally.mining.search import with_subsets
from bloomtally.mining.thresholds import find
from bloomtally.native.arrays import Items
from bloomtally.wire.control import Question, Round, View
from bloomtally.wire.replies import Answer, CountedSets, Reply, Supports
from bloomtally.worker.cluster import Abandoned, Cluster
from bloomtally.worker.context import Context
from bloomtally.worker.refusals import refusal

_MARGIN_SECONDS = 1.0  # Give up this long before the owner does, so that the reason still reaches them.


def numbers_of(context: Context, ids: Sequence[str]) -> list[int]:
    try:
        return [context.control.numbers[name] for name in ids]
    except KeyError as error:
        raise InputError(f"a candidate has the item {error.args[0]}, which was never announced") from None


def listed_sets(context: Context, candidates: list[list[str]] | None) -> list[Items] | None:
    if candidates is None:
        return None
    return with_subsets([set(numbers_of(context, ids)) for ids in candidates], context.config.limits)


class Questions:
    def __init__(self, context: Context, cluster: Cluster) -> None:
        self.wake = threading.Event()
        self._context, self._cluster = context, cluster

    def step(self) -> bool:
        context, requests = self._context, self._context.control.requests
        waiting = [request for request in requests.copy().values() if isinstance(request, Question | Round)]
        if not context.leading or not waiting:
            return False
        request = waiting[0]
        if time.time() < request.deadline:
            try:
                context.channel.send("replies", self._reply(request))
                context.metrics.questions.labels("answered").inc()
            except Abandoned:
                return True
            except BrokerError:
                raise
            except Exception as error:
                context.channel.send("replies", refusal(request.id, error))
                context.metrics.questions.labels("refused").inc()
        requests.pop(request.id, None)
        return True

    def _reply(self, request: Question | Round) -> Reply:
        context = self._context
        context.check_window(request.view.window)
        ends = context.channel.cut(context.claim.partitions)
        cut = request.view.cut or ends
        if len(cut) != len(ends) or any(offset > end for offset, end in zip(cut, ends, strict=True)):
            raise InputError("the question's cut is not one of this topic")
        # Items are announced before their baskets are sent, so with the cut fixed this finds all of them.
        context.control.catch_up()

        def attempt() -> Reply:
            view, scope = self._scope(replace(request.view, cut=cut))
            return (
                self._answer(request, view, scope)
                if isinstance(request, Question)
                else self._count(request, view, scope)
            )

        return self._cluster.run(
            attempt,
            lambda: request.deadline - _MARGIN_SECONDS,
            lambda: request.id in context.control.requests,
        )

    def _scope(self, view: View) -> tuple[View, Scope]:
        since, until = hours_between(view.since, view.until, view.window, self._context.clock())
        since, group = self._cluster.floor(since), None if view.group is None else int(view.group, 16)
        stretch = Stretch(view.cut or (), None, since, until)
        scope = self._cluster.scope(Selection((stretch,), group, self._context.retracted))
        if view.baskets not in (None, scope.baskets):
            raise WorkerError("baskets were retracted or expired between two rounds: ask again")
        return replace(view, since=since, until=until, window=None, baskets=scope.baskets), scope

    def _answer(self, question: Question, view: View, scope: Scope) -> Answer:
        context = self._context
        ids, listed = context.item_ids(), listed_sets(context, question.candidates)
        limits = context.config.limits
        found = find(question.query, Tally(self._cluster, scope, limits), ids, limits, listed)
        frequent = found.search.frequent
        # The owner also learns which of the items that its constraints name exist.
        named = [context.control.numbers[name] for name in question.query.items if name in context.control.numbers]
        items = np.union1d(frequent.items, np.array(named, np.int32))
        return Answer(
            request=question.id,
            view=view,
            min_count=found.search.threshold,
            min_confidence=found.query.min_confidence,
            best_item=found.search.best_item,
            error_bound=scope.baskets / 2**context.claim.hashes,
            labels=[context.control.labels[item] for item in items],
            levels=[
                CountedSets(np.searchsorted(items, level.sets).ravel().tolist(), level.counts.tolist())
                for level in frequent.levels
            ],
            notes=found.notes,
        )

    def _count(self, round: Round, view: View, scope: Scope) -> Supports:
        context, limit = self._context, self._context.config.limits
        if len(round.sets) // round.size > limit.candidates or len(round.filters) > limit.items:
            raise LimitError(f"a round may list {limit.candidates:,} sets and {limit.items:,} filters: list fewer")
        sets = np.array(numbers_of(context, round.items), np.int32)[np.array(round.sets, np.int64)]
        counts = self._cluster.count(sets.reshape(-1, round.size), scope, None).tolist() if len(sets) else []
        # By length, so that one long filter does not widen all the others.
        literal = np.zeros(len(round.filters), np.int64)
        widths = np.array([1 << (len(positions) - 1).bit_length() for positions in round.filters], np.int64)
        for width in np.unique(widths).tolist():
            rows = np.flatnonzero(widths == width)
            filters = np.array([np.resize(round.filters[row], width) for row in rows], np.uint32)
            literal[rows] = self._cluster.literal(filters, scope)
        bound = scope.baskets / 2**context.claim.hashes
        return Supports(request=round.id, view=view, error_bound=bound, counts=counts + literal.tolist())
