"""One job's turn: choose what to cover, have it released, and say how the job stands. No error leaves it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from bloomtally.counting.selection import Cut, Scope
from bloomtally.counting.tally import Counters, Tally
from bloomtally.errors import BrokerError, InputError, LimitError, WorkerError
from bloomtally.release.judgement import Judgement
from bloomtally.release.marks import MIN_STEP, Census, secret_few
from bloomtally.release.pipeline import Outcome, Placing, release
from bloomtally.release.runner import AuditRunner
from bloomtally.wire.releases import Withdrawal
from bloomtally.worker.asked import check_window
from bloomtally.worker.count.attempt import Attempt, Attempts, Missing
from bloomtally.worker.count.sharing import best_counters
from bloomtally.worker.jobs.auditing import Auditing
from bloomtally.worker.jobs.ledger import History, Ledger
from bloomtally.worker.jobs.look import Look
from bloomtally.worker.jobs.publisher import Publisher
from bloomtally.worker.jobs.standing import Standing
from bloomtally.worker.refusals import refusal
from bloomtally.worker.setting import Setting

_PATIENCE_SECONDS = 10.0  # For a missing partition, before the job says that it is waiting.
_RETRY_SECONDS = 30.0  # After an audit's or the worker's own failure, if the data stays as it is.
_LOOK_SECONDS = 1.0  # Between two looks at whether a step has come, unless --every is shorter.
_REST_SECONDS = 5.0  # The same while --every has not passed, when a look only keeps `jobs list` true.
_REPEAT_SECONDS = 86_400  # A job's newest release is sent again daily, to outlast the retention of `results`.

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Turns:
    """For one runner's thread."""

    setting: Setting
    attempts: Attempts
    ledger: Ledger
    publisher: Publisher
    audits: AuditRunner

    def take(self, standing: Standing, place: int, room: int, others: Sequence[Counters], state: object) -> Standing:
        return _Turn(self, standing, room, others).take(self.attempts, place, state)

    def close(self) -> None:
        self.attempts.close()


class _Turn:
    def __init__(self, turns: Turns, standing: Standing, room: int, others: Sequence[Counters]) -> None:
        self._setting = turns.setting
        self._ledger = turns.ledger
        self._publisher = turns.publisher
        self._audits = turns.audits
        self._standing = standing
        self._job = standing.job
        self._room = room
        self._others = others
        self._cut: Cut | None = None

    def take(self, attempts: Attempts, place: int, state: object) -> Standing:
        before, job, clock = self._standing, self._job, self._setting.clock
        retrying = clock.steady() >= before.retry
        self._update(looked_at=state, retry=math.inf, awaited=None, tried=None if retrying else before.tried)
        self._update(retracted=attempts.follower.view.retracted)
        try:
            self._publish()  # The last leader may have died between deciding and publishing.
            done = attempts.run(
                partial(self._attempt, place),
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
            self._report(state="waiting", detail=str(error), waits_for=None)
        except Exception as error:
            refused = refusal(job.name, error)
            self._update(counters=None, due=clock.steady() + job.every, retry=self._retry(refused.kind == "worker"))
            self._report(state="refused", detail=refused.reason, waits_for=None, verdicts={}, labels={})
        return self._finished(before)

    def _attempt(self, place: int, attempt: Attempt) -> bool:
        self._cut = attempt.cut
        look = Look(self._setting, attempt, self._job, self._ledger.read(), self._standing.few)
        try:
            self._advance(look, place)
        except InputError, LimitError:
            self._withdraw_if_due(look)  # A job that is refused must not leave a wrong release standing either.
            raise
        self._withdraw_if_due(look)
        return True

    def _advance(self, look: Look, place: int) -> None:
        check_window(self._setting.config, self._job.window)
        if place >= (most := self._setting.config.limits.jobs):
            raise LimitError(f"a prefix may have {most} jobs: remove one, or raise limits.jobs")
        if (wait := look.seconds_to_wait()) > 0:
            now = self._setting.clock.steady()
            self._update(due=now + min(wait, _REST_SECONDS), retry=now + wait)
            self._released(look.prospect.planner.wanted())
        elif (placing := look.prospect.plan()) is None:
            self._wait(look)
        elif self._is_worth_trying(look, placing):
            self._release(look, placing)

    def _wait(self, look: Look) -> None:
        wanted = max(1, look.prospect.planner.wanted())
        self._update(due=self._setting.clock.steady() + min(self._job.every, _LOOK_SECONDS))
        if look.situation.wrong:
            self._report(state="withdrawn", detail=f"until {wanted:,} more baskets have come", waits_for=wanted)
        elif look.last is None or look.situation.redefined:
            self._report(state="waiting", detail=f"for {wanted:,} more baskets", waits_for=wanted)
        else:
            self._released(wanted)

    def _released(self, wanted: int) -> None:
        detail = f"the next waits for {wanted:,} more baskets" if wanted else ""
        self._report(state="released", detail=detail, waits_for=wanted)

    def _is_worth_trying(self, look: Look, placing: Placing[Cut]) -> bool:
        """Were a held release tried for each new basket, the moment that it went out would tell of that basket."""
        tried = self._standing.tried
        return tried is None or look.must_withdraw or placing.cover.census.distance(tried) >= MIN_STEP

    def _release(self, look: Look, placing: Placing[Cut]) -> None:
        attempt = look.attempt
        cover = placing.cover
        assert cover.cut is not None
        scope = look.baskets.scope(cover.cut, cover.since, cover.until)
        start = best_counters(attempt, scope, self._job.query, self._others, self._standing.counters)
        self._update(counters=None)  # Until the count has gone through: stale ones cannot be brought up to date.
        tally = Tally(attempt, scope, self._room, start)
        auditing = Auditing(self._setting, self._audits, attempt, tally)
        outcome = release(look.request, auditing.ground, auditing, placing)
        self._update(counters=tally.kept(outcome.draft.counted()))
        self._report(verdicts=outcome.judgement.verdicts, labels=auditing.labels(outcome.judgement, self._job.labels))
        if outcome.judgement.passed:
            self._decide(look, placing, outcome, auditing, scope)
        else:
            self._hold(outcome.judgement, cover.census)

    def _decide(self, look: Look, placing: Placing[Cut], outcome: Outcome, auditing: Auditing, scope: Scope) -> None:
        job = self._job
        number = look.situation.number

        def holds(history: History) -> bool:
            return look.prospect.holds(placing, outcome, auditing.ground, auditing, look.memory_in(history))

        message = auditing.message(outcome, number, look.withdrawn)
        covered = look.coverage.after(number, look.baskets.large_batches(scope))
        footprint = look.prospect.footprint(placing, outcome)
        look.attempt.require(self._publisher.decide(job, message, scope, covered, footprint, holds))
        self._publish()
        few = secret_few(job.terms.base)
        self._update(few=few, tried=None, due=self._setting.clock.steady() + min(job.every, _REST_SECONDS))
        self._released(look.prospect.wanted_after(footprint, few))

    def _hold(self, judgement: Judgement, baskets: Census) -> None:
        due = self._setting.clock.steady() + self._job.every
        self._update(tried=baskets, due=due, retry=self._retry(bool(judgement.failed)))
        reason = f"by {', '.join(judgement.holders)}: see `bloomtally findings`"
        if judgement.cures == {"later"}:
            self._report(state="waiting", detail=f"for {MIN_STEP} more baskets, as asked {reason}", waits_for=MIN_STEP)
        else:
            self._setting.metrics.releases.labels("held").inc()
            self._report(state="held", detail=reason, waits_for=None)

    def _withdraw_if_due(self, look: Look) -> None:
        if not look.must_withdraw or self._ledger.read().next_number(self._job) != look.situation.number:
            return
        assert look.last
        now = int(self._setting.clock.now())
        notice = Withdrawal(job=self._job.name, number=look.situation.number, published=now, withdraws=look.withdrawn)
        look.attempt.require(self._publisher.decide(self._job, notice, look.last.scope, look.coverage.standing))
        self._publish()

    def _publish(self) -> None:
        """Send the job's newest decided release, unless this worker has. A repeat has the very same content."""
        number, sent = self._standing.published
        decision = self._ledger.read().latest.get(self._job.name)
        now = self._setting.clock.steady()
        if decision and (decision.number != number or now - sent > _REPEAT_SECONDS):
            self._publisher.publish(decision)
            self._update(published=(decision.number, now))

    def _retry(self, soon: bool) -> float:
        return self._setting.clock.steady() + _RETRY_SECONDS if soon else math.inf

    def _update(self, **changes: object) -> None:
        self._standing = replace(self._standing, **changes)  # type: ignore[arg-type]

    def _report(self, **changes: object) -> None:
        self._update(report=msgspec.structs.replace(self._standing.report, **changes))

    def _finished(self, before: Standing) -> Standing:
        if last := self._ledger.read().latest.get(self._job.name):
            self._report(number=last.number, published=last.time)
        report = self._standing.report
        if report != before.report and report.state in ("held", "refused"):
            logger.warning("job %s is %s: %s", report.job, report.state, report.detail)
            self._setting.channel.send("replies", report)
        return self._standing
