"""One release: counted, rounded, audited, decided in the ledger, and only then published."""

import logging

import msgspec
import numpy as np

from bloomtally.config.options import seconds
from bloomtally.counting.selection import Scope
from bloomtally.counting.tally import Tally
from bloomtally.mining.result import Result
from bloomtally.mining.thresholds import find
from bloomtally.release.hooks import MIN_BLOCK
from bloomtally.release.prepare import Draft, sample_step
from bloomtally.release.runner import AuditRunner, Judgement
from bloomtally.wire.control import Job
from bloomtally.wire.releases import Decision, Release, released_rules, released_sets
from bloomtally.worker.asked import listed_sets
from bloomtally.worker.count.attempt import Attempt
from bloomtally.worker.follower import Follower
from bloomtally.worker.jobs.ledger import History, Ledger
from bloomtally.worker.setting import Setting

logger = logging.getLogger(__name__)


def keeps_distance(scope: Scope, history: History) -> bool:
    others = [
        decision.scope for decision in history.decisions if decision.scope.selection.since == scope.selection.since
    ]
    return all(other.digest == scope.digest or abs(other.baskets - scope.baskets) >= MIN_BLOCK for other in others)


class Publisher:
    """For one runner's thread."""

    def __init__(self, setting: Setting, follower: Follower, ledger: Ledger, audits: AuditRunner) -> None:
        self._setting = setting
        self._follower = follower
        self._ledger = ledger
        self._audits = audits

    def release(self, attempt: Attempt, history: History, job: Job, tally: Tally) -> Judgement:
        config, metrics = self._setting.config, self._setting.metrics
        items = attempt.view.all_items()
        ids = items.ids
        listed = listed_sets(items, job.candidates, config.limits)
        with metrics.count_seconds.time():
            found = find(job.query, tally, ids, config.limits, listed, job.terms.base)
            tally.trim(found.search)
        draft = Draft(job.name, job.terms, found, ids, listed is not None)
        sample = attempt.sample(tally.scope, sample_step(tally.baskets))
        budget = seconds(config.audits.budget, "audits.budget")
        case = draft.case(sample, np.array([0]), np.array([tally.baskets]), budget)
        judgement = self._audits.judge(case)
        # Audits take time. A job that was changed meanwhile, or a batch retracted, must not go out as it was.
        attempt.confirm()
        for audit, spent in judgement.seconds.items():
            metrics.audit_seconds.labels(audit).observe(spent)
        for audit, kind in judgement.failed.items():
            metrics.audit_failures.labels(audit, kind).inc()
        if judgement.passed:
            result = draft.result(case, judgement.verdicts, config.limits)
            labels = [items.label(items.number(name)) for name in result.names]
            release = self._message(job, history.number(job.name) + 1, tally.scope, result, labels, judgement.certified)
            self._decide(attempt, job, release, tally.scope)
        return judgement

    def _message(
        self, job: Job, number: int, scope: Scope, result: Result, labels: list[str], certified: bool
    ) -> Release:
        return Release(
            job=job.name,
            number=number,
            published=int(self._setting.clock.now()),
            since=scope.selection.since,
            until=scope.selection.until,
            base=result.base,
            min_group=job.terms.min_group,
            certified=certified,
            baskets=result.baskets,
            min_count=result.min_count,
            error_bound=(result.baskets + result.base) / 2**self._setting.channel.key.hashes,
            tested=result.rules.tested if result.rules else 0,
            notes=result.notes,
            labels=labels,
            itemsets=released_sets(result),
            rules=released_rules(result),
        )

    def _decide(self, attempt: Attempt, job: Job, release: Release, scope: Scope) -> None:
        def decision_after(history: History) -> Decision:
            # Other jobs may have released meanwhile.
            attempt.require(history.number(job.name) + 1 == release.number and keeps_distance(scope, history))
            return Decision(
                serial=history.serial + 1,
                job=job.name,
                number=release.number,
                time=self._setting.clock.now(),
                definition=job.definition,
                readers=tuple(reader.address for reader in job.readers),
                scope=scope,
                release=msgspec.Raw(msgspec.json.encode(release)),
            )

        attempt.require(self._ledger.decide(decision_after))
        self._setting.metrics.releases.labels("published").inc()

    def publish(self, decision: Decision) -> None:
        """To the readers that it was decided for, as far as the job still has them."""
        job = self._follower.at_end().jobs.get(decision.job)
        readers = [reader.address for reader in (job.readers if job else ()) if reader.address in decision.readers]
        self._setting.channel.publish(decision.job, decision.number, bytes(decision.release), readers)
        logger.info("published release %d of %s", decision.number, decision.job)
