"""One job's turn: choose what to cover, have it released, and say how the job stands. No error leaves it."""

import logging
import math
from dataclasses import replace

import msgspec

from bloomtally.counting.selection import Cut, Scope, Selection, hours_between
from bloomtally.counting.tally import Tally
from bloomtally.errors import BrokerError, LimitError, WorkerError
from bloomtally.release.hooks import MIN_BLOCK
from bloomtally.release.runner import Judgement
from bloomtally.wire.view import View
from bloomtally.worker.asked import check_window
from bloomtally.worker.count.attempt import Attempt, Attempts, Missing
from bloomtally.worker.jobs.ledger import History, Ledger
from bloomtally.worker.jobs.publisher import Publisher, keeps_distance
from bloomtally.worker.jobs.standing import Standing
from bloomtally.worker.refusals import refusal
from bloomtally.worker.setting import Setting

_PATIENCE_SECONDS = 10.0  # For a missing partition, before the job says that it is waiting.
_RETRY_SECONDS = 30.0  # After an audit's or the worker's own failure, if the data stays as it is.
_REPEAT_SECONDS = 86_400  # A job's newest release is sent again daily, to outlast the retention of `results`.

logger = logging.getLogger(__name__)


class Turns:
    """For one runner's thread."""

    def __init__(self, setting: Setting, attempts: Attempts, ledger: Ledger, publisher: Publisher) -> None:
        self._setting = setting
        self._attempts = attempts
        self._ledger = ledger
        self._publisher = publisher

    def take(self, standing: Standing, place: int, room: int, state: object) -> Standing:
        turn = _Turn(self._setting, self._ledger, self._publisher, standing, room)
        return turn.take(self._attempts, place, state)

    def close(self) -> None:
        self._attempts.close()


class _Turn:
    def __init__(self, setting: Setting, ledger: Ledger, publisher: Publisher, standing: Standing, room: int) -> None:
        self._setting = setting
        self._ledger = ledger
        self._publisher = publisher
        self._standing = standing
        self._job = standing.job
        self._room = room
        self._cut: Cut | None = None

    def take(self, attempts: Attempts, place: int, state: object) -> Standing:
        before, job, clock = self._standing, self._job, self._setting.clock
        retrying = clock.steady() >= before.retry
        self._update(looked_at=state, retry=math.inf, awaited=None, tried=None if retrying else before.tried)
        try:
            self._publish()  # The last leader may have died between deciding and publishing.
            check_window(self._setting.config, job.window)
            if place >= (most := self._setting.config.limits.jobs):
                raise LimitError(f"a prefix may have {most} jobs: remove one, or raise limits.jobs")
            done = attempts.run(
                self._attempt,
                deadline=lambda: clock.steady() + _PATIENCE_SECONDS,
                wanted=lambda: attempts.follower.view.jobs.get(job.name) == job,
                cut=before.awaited,
            )
            if not done or before.awaited:
                self._update(looked_at=None)
        except BrokerError:
            raise
        except WorkerError as error:
            awaited = self._cut if isinstance(error, Missing) else None
            self._update(looked_at=None, due=clock.steady() + 1, awaited=awaited)
            self._report(state="waiting", detail=str(error))
        except Exception as error:
            refused = refusal(job.name, error)
            self._update(tally=None, due=clock.steady() + job.every, retry=self._retry(refused.kind == "worker"))
            self._report(state="refused", detail=refused.reason, verdicts={}, labels={})
        return self._finished(before)

    def _attempt(self, attempt: Attempt) -> bool:
        job, clock = self._job, self._setting.clock
        self._cut = attempt.cut
        history = self._ledger.read()
        since, until = hours_between(None, None, job.window, clock.now())
        scope = attempt.scope(Selection(attempt.cut, attempt.floor(since), until))
        last = history.latest.get(job.name)
        if last and last.definition == job.definition:
            # A release dated in the future came from a clock that was wrong, and delays nothing.
            wait = last.time + job.every - clock.now() if last.time <= clock.now() else 0
            if wait > 0:
                self._update(due=clock.steady() + wait, retry=clock.steady() + wait)
            if wait > 0 or _held(last.scope) == _held(scope) or not keeps_distance(scope, history):
                self._report(state="released", detail="")
                return True
        if scope.baskets < MIN_BLOCK or not keeps_distance(scope, history):
            self._report(state="waiting", detail=f"for over {MIN_BLOCK} new baskets")
        elif self._standing.tried != _held(scope):
            self._release(attempt, history, scope)
        return True

    def _release(self, attempt: Attempt, history: History, scope: Scope) -> None:
        # Until the count has gone through, the standing has no tally: one that is stale cannot be brought up to date.
        tally = self._standing.tally or Tally(attempt, scope, self._setting.config.limits)
        self._update(tally=None)
        tally.move(attempt, scope, self._room)
        judgement = self._publisher.release(attempt, history, self._job, tally)
        self._publish()
        self._update(
            tally=tally,
            tried=None if judgement.passed else _held(scope),
            due=self._setting.clock.steady() + self._job.every,
            retry=self._retry(bool(judgement.failed)),
        )
        self._judged(judgement, attempt.view)

    def _publish(self) -> None:
        """Send the job's newest decided release, unless this worker has. A repeat has the very same content."""
        number, sent = self._standing.published
        decision = self._ledger.read().latest.get(self._job.name)
        now = self._setting.clock.steady()
        if decision and (decision.number != number or now - sent > _REPEAT_SECONDS):
            self._publisher.publish(decision)
            self._update(published=(decision.number, now))

    def _judged(self, judgement: Judgement, view: View) -> None:
        verdicts = judgement.verdicts
        findings = [finding for verdict in verdicts.values() for finding in verdict.findings]
        named = {item for finding in findings for items in finding.sets for item in items}
        holders = [audit for audit, verdict in verdicts.items() if verdict.outcome != "passed"]
        if holders:
            self._setting.metrics.releases.labels("held").inc()
        self._report(
            state="held" if holders else "released",
            detail=f"by {', '.join(holders)}: see `bloomtally findings`" if holders else "",
            verdicts=verdicts,
            labels={item: view.items.label(item) for item in named if 0 <= item < len(view.items)},
        )

    def _retry(self, soon: bool) -> float:
        return self._setting.clock.steady() + _RETRY_SECONDS if soon else math.inf

    def _update(self, **changes: object) -> None:
        self._standing = replace(self._standing, **changes)  # type: ignore[arg-type]

    def _report(self, **changes: object) -> None:
        self._update(report=msgspec.structs.replace(self._standing.report, **changes))

    def _finished(self, before: Standing) -> Standing:
        if last := self._ledger.read().latest.get(self._job.name):
            self._report(number=last.number, published=last.time)
        if tally := self._standing.tally:
            tally.rest()
        self._update(bytes=tally.bytes if tally else 0, counters=tally.size if tally else 0)
        report = self._standing.report
        if report != before.report and report.state in ("held", "refused"):
            logger.warning("job %s is %s: %s", report.job, report.state, report.detail)
            self._setting.channel.send("replies", report)
        return self._standing


def _held(scope: Scope) -> tuple[int, int]:
    return scope.baskets, scope.digest
