"""Standing jobs: when each is due, what it would cover, and how it stands. One job's trouble is its own."""

import logging
import time
from dataclasses import dataclass

from msgspec.structs import replace

from bloomtally.counting.selection import Selection, hours_between
from bloomtally.counting.tally import Tally
from bloomtally.errors import BrokerError, LimitError, WorkerError
from bloomtally.native.arrays import Counts
from bloomtally.release.hooks import MIN_BLOCK
from bloomtally.release.runner import AuditRunner, Judgement
from bloomtally.wire.control import Job
from bloomtally.wire.replies import JobReport
from bloomtally.worker.closer import Closer
from bloomtally.worker.cluster import Abandoned, Cluster, Missing
from bloomtally.worker.context import Context
from bloomtally.worker.ledger import Ledger
from bloomtally.worker.publisher import Plan, Publisher, definition_of
from bloomtally.worker.refusals import refusal
from bloomtally.worker.work import Shifted

_PATIENCE_SECONDS = 30.0  # For a missing partition, before the job says that it is waiting.
_RETRY_SECONDS = 30.0  # After an audit's or the worker's own failure, if the data stays as it is.

logger = logging.getLogger(__name__)


@dataclass
class _Standing:
    job: Job
    report: JobReport
    tally: Tally | None = None
    due: float = 0.0
    looked_at: object = None  # The state of the log when the job was last looked at.
    tried: object = None  # What its last attempt covered.
    retry: float | None = None


class Jobs:
    def __init__(self, context: Context, cluster: Cluster, audits: AuditRunner) -> None:
        self._context, self._cluster = context, cluster
        self._ledger = Ledger(context.channel)
        self._closer = Closer(context, cluster, self._ledger)
        self._publisher = Publisher(context, cluster, self._ledger, audits)
        self._standing: dict[str, _Standing] = {}

    def reports(self) -> list[JobReport]:
        return [standing.report for standing in self._standing.values()]

    def candidates(self) -> int:
        return sum(tally.size for standing in self._standing.values() if (tally := standing.tally))

    def is_current(self, name: str) -> bool:
        """Whether the job, as it is now defined, has been dealt with over everything sent so far."""
        standing = self._standing.get(name)
        defined = self._context.control.jobs.get(name)
        return standing is not None and standing.job == defined and standing.looked_at == self._state()

    def _state(self) -> object:
        context = self._context
        return context.channel.cut(context.claim.partitions), context.clock() // 3600, context.retracted

    def step(self) -> bool:
        now = self._context.clock()
        self._follow_control()
        for standing in self._standing.values():
            if standing.retry is not None and now >= standing.retry:
                standing.looked_at = standing.tried = standing.retry = None
        if not (due := [standing for standing in self._standing.values() if now >= standing.due]):
            return False
        state = self._state()
        if not (due := [standing for standing in due if standing.looked_at != state]):
            return False
        try:
            live = self._close_blocks()
            for standing in due:
                self._attend(standing, live)
                standing.looked_at = state
        except WorkerError as error:
            for standing in due:
                self._report(standing, state="waiting", detail=str(error))
                standing.due = now + 1
        except Abandoned:
            pass
        return True

    def _follow_control(self) -> None:
        jobs = self._context.control.jobs.copy() if self._context.leading else {}
        self._standing = {
            name: known if (known := self._standing.get(name)) and known.job == job else _new(job)
            for name, job in jobs.items()
        }

    def _close_blocks(self) -> Counts | None:
        context = self._context
        self._ledger.catch_up()
        cut = context.channel.cut(context.claim.partitions)
        context.control.catch_up()
        windows = [hours_between(None, None, s.job.window, context.clock()) for s in self._standing.values()]
        edges = {edge for window in windows for edge in window if edge is not None}
        # The same cut is waited for until it is reached, or a worker that lags would never release.
        while True:
            try:
                return self._cluster.run(lambda: self._closer.close(cut, edges), _patience, lambda: True)
            except Missing as missing:
                for standing in self._standing.values():
                    self._report(standing, state="waiting", detail=str(missing))
                if any(end < offset for end, offset in zip(context.channel.cut(len(cut)), cut, strict=True)):
                    raise

    def _attend(self, standing: _Standing, live: Counts | None) -> None:
        context, job = self._context, standing.job
        try:
            self._publisher.publish(job.name)  # The last leader may have died between deciding and publishing.
            context.check_window(job.window)
            if list(self._standing).index(job.name) >= (most := context.config.limits.jobs):
                raise LimitError(f"a prefix may have {most} jobs: remove one, or raise limits.jobs")
            self._advance(standing, live)
        except (Abandoned, BrokerError, WorkerError):
            raise
        except Exception as error:
            refused = refusal(job.name, error)
            standing.tally, standing.due = None, context.clock() + job.every
            standing.retry = context.clock() + _RETRY_SECONDS if refused.kind == "worker" else None
            self._report(standing, state="refused", detail=refused.reason, verdicts={}, labels={})

    def _advance(self, standing: _Standing, live: Counts | None) -> None:
        context, job = self._context, standing.job
        since, until = hours_between(None, None, job.window, context.clock())
        since = self._cluster.floor(since)
        coverage = None if live is None else self._ledger.blocks.coverage(since, until, self._cluster.floor(), live)
        if coverage is None:
            return self._report(standing, state="waiting", detail=f"for a new block of over {MIN_BLOCK} baskets")
        covered = coverage.ranges, int(coverage.sizes.sum())
        if (last := self._ledger.latest.get(job.name)) and last.definition == definition_of(job):
            unchanged, due = (last.blocks, last.baskets) == covered, last.time + job.every
            if unchanged or context.clock() < due:
                standing.due, standing.retry = due, None if unchanged else due
                return self._report(standing, state="released", detail="")
        if standing.tried == covered:
            return None
        plan = Plan(job, coverage, Selection(coverage.stretches, None, context.retracted), since, until)
        try:
            judgement = self._cluster.run(lambda: self._release(standing, plan), _patience, lambda: True)
        except LimitError:
            standing.tried = covered
            raise
        standing.tried, standing.due = covered, context.clock() + job.every
        standing.retry = context.clock() + _RETRY_SECONDS if judgement.failed else None
        return self._judged(standing, judgement)

    def _release(self, standing: _Standing, plan: Plan) -> Judgement:
        try:
            scope = self._cluster.scope(plan.selection)
        except Shifted:
            raise Abandoned from None  # The plan itself is out of date.
        if scope.baskets != plan.coverage.sizes.sum():
            raise Abandoned
        limits = self._context.config.limits
        tally = standing.tally = standing.tally or Tally(self._cluster, scope, limits)
        others = sum(other.tally.bytes for other in self._standing.values() if other.tally and other is not standing)
        tally.scope, tally.room = scope, (limits.memory_mb << 20) - others
        try:
            return self._publisher.release(plan, tally)
        except Shifted:
            standing.tally = None  # Baskets that it had counted are gone, so it cannot take them off.
            raise

    def _judged(self, standing: _Standing, judgement: Judgement) -> None:
        labels, verdicts = self._context.control.labels, judgement.verdicts
        named = {item for verdict in verdicts.values() for f in verdict.findings for items in f.sets for item in items}
        holders = [audit for audit, verdict in verdicts.items() if verdict.outcome != "passed"]
        if holders:
            self._context.metrics.releases.labels("held").inc()
        self._report(
            standing,
            state="held" if holders else "released",
            detail=f"by {', '.join(holders)}: see `bloomtally findings`" if holders else "",
            verdicts=verdicts,
            labels={item: labels[item] for item in named if 0 <= item < len(labels)},
        )

    def _report(self, standing: _Standing, **changes: object) -> None:
        before, last = standing.report, self._ledger.latest.get(standing.job.name)
        report = replace(before, number=last.number if last else 0, published=last and last.time, **changes)
        standing.report = report
        if report != before and report.state in ("held", "refused"):
            logger.warning("job %s is %s: %s", report.job, report.state, report.detail)
            self._context.channel.send("replies", report)

    def close(self) -> None:
        self._ledger.close()


def _new(job: Job) -> _Standing:
    return _Standing(job, JobReport(job=job.name, state="waiting", detail="for its first count"))


def _patience() -> float:
    return time.time() + _PATIENCE_SECONDS
