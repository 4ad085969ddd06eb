"""The questions thread: it answers the owner's one-off questions exactly, one at a time, on `replies`."""

import math
import threading
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from bloomtally.counting.selection import Scope, Selection, hours_between
from bloomtally.counting.tally import Counters, Tally
from bloomtally.errors import BrokerError, LimitError, WorkerError
from bloomtally.mining.condensed.search import Gathering
from bloomtally.mining.itemsets import Condensed
from bloomtally.mining.query import Query
from bloomtally.mining.thresholds import find
from bloomtally.release.drafts import Request
from bloomtally.release.pipeline import release
from bloomtally.release.runner import AuditRunner
from bloomtally.wire.replies import Answer, CountedSets, Rehearsal, Reply, Supports, Tallies
from bloomtally.wire.requests import Census, Counting, DryRun, Question, Round, Wanted
from bloomtally.worker.asked import check_window, listed_sets, numbers_of
from bloomtally.worker.count.attempt import Attempt, Attempts
from bloomtally.worker.count.sharing import best_counters
from bloomtally.worker.follower import Follower
from bloomtally.worker.jobs.auditing import Auditing
from bloomtally.worker.membership import Assignment
from bloomtally.worker.refusals import refusal
from bloomtally.worker.setting import Setting

_MARGIN_SECONDS = 1.5  # Give up this long before the owner does, so that the reason still reaches them.
_KEPT_SECONDS = 900.0  # How long a question's counters wait for the next.
_CHANGED = "baskets were retracted, erased or expired between two rounds: ask again"


class Questions:
    def __init__(
        self,
        setting: Setting,
        follower: Follower,
        attempts: Attempts,
        audits: AuditRunner,
        of_jobs: Callable[[], list[Counters]],
    ) -> None:
        self.counters: Counters | None = None  # Of the last question.
        self.wake = threading.Event()
        self._setting = setting
        self._follower = follower
        self._attempts = attempts
        self._audits = audits
        self._of_jobs = of_jobs
        self._forget_at = math.inf
        self._answered: set[str] = set()

    def step(self, assignment: Assignment) -> bool:
        view = self._follower.view
        self._answered &= view.requests.keys()
        if self._setting.clock.steady() > self._forget_at:
            self.counters = None
        if not assignment.leading or view.claim is None:
            return False
        for name, asked in view.requests.items():
            is_open = name not in self._answered and self._setting.clock.steady() < asked.deadline
            if is_open and isinstance(asked.request, Counting):
                self._attend(asked.request, asked.deadline)
                return True
        return False

    def _attend(self, request: Counting, deadline: float) -> None:
        setting = self._setting
        try:
            check_window(setting.config, request.wanted.window)
            reply = self._attempts.run(
                partial(self._reply, request),
                deadline=lambda: deadline - _MARGIN_SECONDS,
                wanted=lambda: request.id in self._follower.view.requests,
                cut=request.wanted.scope.selection.cut if request.wanted.scope else request.wanted.cut,
            )
            if reply is None:
                return
            setting.channel.send("replies", reply)
            setting.metrics.questions.labels("answered").inc()
        except BrokerError:
            raise
        except Exception as error:
            setting.channel.send("replies", refusal(request.id, error))
            setting.metrics.questions.labels("refused").inc()
        self._answered.add(request.id)

    def _reply(self, request: Counting, attempt: Attempt) -> Reply:
        scope = self._scope(request.wanted, attempt)
        if isinstance(request, Question):
            return self._answer(request, attempt, scope)
        if isinstance(request, DryRun):
            return self._rehearse(request, attempt, scope)
        if isinstance(request, Round):
            return self._count(request, attempt, scope)
        assert isinstance(request, Census)
        holding = np.unique(numbers_of(attempt.view.items, request.holding)).astype(np.int32)
        census = attempt.census(scope, request.by, holding)
        keys = census.keys.view(np.uint64) if request.by == "group" else census.keys
        return Tallies(request=request.id, scope=scope, keys=keys.tolist(), counts=census.counts.tolist())

    def _scope(self, wanted: Wanted, attempt: Attempt) -> Scope:
        if earlier := wanted.scope:
            if attempt.cut != earlier.selection.cut or attempt.scope(earlier.selection) != earlier:
                raise WorkerError(_CHANGED)
            return earlier
        if wanted.cut not in (None, attempt.cut):
            raise WorkerError(_CHANGED)
        since, until = hours_between(wanted.since, wanted.until, wanted.window, self._setting.clock.now())
        groups = None if wanted.groups is None else tuple(int(tag, 16) for tag in wanted.groups)
        return attempt.scope(
            Selection(attempt.cut, attempt.floor(since), until, groups, wanted.other_groups, wanted.gap)
        )

    def _error_bound(self, scope: Scope) -> float:
        return float(scope.baskets / 2**self._setting.channel.key.hashes)

    def _tally(self, attempt: Attempt, scope: Scope, query: Query) -> Tally:
        start = best_counters(attempt, scope, query, [*self._of_jobs(), *filter(None, [self.counters])])
        self.counters = None
        return Tally(attempt, scope, self._setting.config.limits.memory, start)

    def _keep(self, counters: Counters) -> None:
        self.counters = counters
        self._forget_at = self._setting.clock.steady() + _KEPT_SECONDS

    def _answer(self, question: Question, attempt: Attempt, scope: Scope) -> Answer:
        announced, limits = attempt.view.all_items(), self._setting.config.limits
        listed = listed_sets(announced, question.candidates, limits)
        tally = self._tally(attempt, scope, question.query)
        gathering = Gathering(cache(partial(attempt.sample, scope, 1)), attempt.heed)
        found = find(question.query, tally, announced.ids, limits, listed, gathering=gathering)
        self._keep(tally.kept(found.search))
        frequent = found.search.frequent
        items = np.sort(frequent.items)
        return Answer(
            request=question.id,
            scope=scope,
            min_count=found.search.threshold,
            min_confidence=found.query.min_confidence,
            best_item=found.search.best_item,
            error_bound=self._error_bound(scope),
            labels=list(map(announced.label, items.tolist())),
            levels=[
                CountedSets(np.searchsorted(items, level.sets).ravel().tolist(), level.counts.tolist())
                for level in frequent.levels
            ],
            condensed=isinstance(frequent, Condensed),
            notes=found.notes,
        )

    def _rehearse(self, run: DryRun, attempt: Attempt, scope: Scope) -> Rehearsal:
        tally = self._tally(attempt, scope, run.query)
        auditing = Auditing(self._setting, self._audits, attempt, tally)
        outcome = release(Request("dry run", run.query, run.terms, run.candidates), auditing.ground, auditing)
        self._keep(tally.kept(outcome.draft.counted()))
        judgement = outcome.judgement
        return Rehearsal(
            request=run.id,
            scope=scope,
            release=auditing.message(outcome, 0) if judgement.passed else None,
            verdicts=judgement.verdicts,
            labels=auditing.labels(judgement, {}),
        )

    def _count(self, round: Round, attempt: Attempt, scope: Scope) -> Supports:
        limit = self._setting.config.limits
        if len(round.sets) // round.size > limit.candidates or len(round.filters) > limit.items:
            raise LimitError(f"a round may list {limit.candidates:,} sets and {limit.items:,} filters: list fewer")
        sets = np.array(numbers_of(attempt.view.items, round.items), np.int32)[np.array(round.sets, np.int64)]
        counts = attempt.count(sets.reshape(-1, round.size), scope, None).tolist() if len(sets) else []
        # By length, so that one long filter does not widen all the others.
        literal = np.zeros(len(round.filters), np.int64)
        widths = np.array([1 << (len(positions) - 1).bit_length() for positions in round.filters], np.int64)
        for width in np.unique(widths).tolist():
            rows = np.flatnonzero(widths == width)
            filters = np.array([np.resize(round.filters[row], width) for row in rows], np.uint32)
            literal[rows] = attempt.literal(filters, scope)
        counts += literal.tolist()
        return Supports(request=round.id, scope=scope, error_bound=self._error_bound(scope), counts=counts)

    def close(self) -> None:
        self._attempts.close()
