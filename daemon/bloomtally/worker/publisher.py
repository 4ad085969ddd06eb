"""One release: counted, rounded, audited, decided in the ledger, and only then published."""

import hashlib
import logging
import time
from dataclasses import dataclass

import msgspec
import numpy as np

from bloomtally.config.options import seconds
from bloomtally.counting.selection import Selection
from bloomtally.counting.tally import Tally
from bloomtally.mining.result import Result
from bloomtally.mining.thresholds import find
from bloomtally.native.arrays import spans
from bloomtally.release.blocks import Coverage
from bloomtally.release.hooks import EarlierRelease
from bloomtally.release.prepare import Draft, sample_step
from bloomtally.release.runner import AuditRunner, Judgement
from bloomtally.wire.control import Job
from bloomtally.wire.releases import Decision, Release, release_key, released_rules, released_sets
from bloomtally.worker.cluster import Abandoned, Cluster
from bloomtally.worker.context import Context
from bloomtally.worker.ledger import Ledger
from bloomtally.worker.questions import listed_sets

_REPEAT_SECONDS = 86_400  # A job's newest release is sent again daily, to outlast the retention of `results`.

logger = logging.getLogger(__name__)


def definition_of(job: Job) -> str:
    return hashlib.blake2b(msgspec.json.encode(job), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Plan:
    """What a job's next release would cover."""

    job: Job
    coverage: Coverage
    selection: Selection
    since: int | None
    until: int | None


class Publisher:
    def __init__(self, context: Context, cluster: Cluster, ledger: Ledger, audits: AuditRunner) -> None:
        self._context, self._cluster, self._ledger, self._audits = context, cluster, ledger, audits
        self._published: dict[str, tuple[int, float]] = {}
        self._earlier: dict[str, EarlierRelease] = {}

    def release(self, plan: Plan, tally: Tally) -> Judgement:
        context, job, limits = self._context, plan.job, self._context.config.limits
        ids, listed, number = (
            context.item_ids(),
            listed_sets(context, job.candidates),
            self._ledger.number(job.name) + 1,
        )
        with context.metrics.count_seconds.time():
            found = find(job.query, tally, ids, limits, listed, job.terms.base)
            tally.trim(found.search)
        draft = Draft(job.name, job.terms, found, ids, listed is not None)
        sample = self._cluster.sample(tally.scope, sample_step(tally.baskets))
        budget = seconds(context.config.audits.budget, "audits.budget")
        case = draft.case(sample, plan.coverage.numbers, plan.coverage.sizes, budget, self._earlier_releases())

        judgement = self._audits.judge(case)
        if not context.leading:
            raise Abandoned
        for audit, spent in judgement.seconds.items():
            context.metrics.audit_seconds.labels(audit).observe(spent)
        for audit, kind in judgement.failed.items():
            context.metrics.audit_failures.labels(audit, kind).inc()
        if judgement.passed:
            release = self._message(plan, number, draft.result(case, judgement.verdicts, limits), judgement.certified)
            self._decide(plan, release, tally.baskets)
        return judgement

    def _message(self, plan: Plan, number: int, result: Result, certified: bool) -> Release:
        control, claim = self._context.control, self._context.claim
        return Release(
            key=claim.key,
            job=plan.job.name,
            number=number,
            published=int(self._context.clock()),
            since=plan.since,
            until=plan.until,
            base=result.base,
            min_group=plan.job.terms.min_group,
            certified=certified,
            baskets=result.baskets,
            min_count=result.min_count,
            error_bound=(result.baskets + result.base) / 2**claim.hashes,
            tested=result.rules.tested if result.rules else 0,
            notes=result.notes,
            labels=[control.labels[control.numbers[name]] for name in result.names],
            itemsets=released_sets(result),
            rules=released_rules(result),
        )

    def _decide(self, plan: Plan, release: Release, baskets: int) -> None:
        context, job = self._context, plan.job
        # Audits take time. A job that was changed meanwhile, or a batch retracted, must not go out as it was.
        context.control.catch_up()
        if context.control.jobs.get(job.name) != job or context.retracted != plan.selection.retracted:
            raise Abandoned
        decision = Decision(
            job=job.name,
            number=release.number,
            time=context.clock(),
            definition=definition_of(job),
            cut=self._ledger.blocks.cuts[-1],
            blocks=plan.coverage.ranges,
            baskets=baskets,
            release=msgspec.Raw(msgspec.json.encode(release)),
        )
        self._ledger.append(decision)
        if self._ledger.latest[job.name].id == decision.id:
            context.metrics.releases.labels("published").inc()
        self.publish(job.name)

    def publish(self, job: str) -> None:
        """Send the job's newest decided release, unless this worker has. A repeat has the very same content."""
        number, sent = self._published.get(job, (0, 0.0))
        decision = self._ledger.latest.get(job)
        if decision and (decision.number != number or time.monotonic() - sent > _REPEAT_SECONDS):
            self._context.channel.send_encoded("results", (release_key(job, decision.number), bytes(decision.release)))
            self._published[job] = decision.number, time.monotonic()
            logger.info("published release %d of %s", decision.number, job)

    def _earlier_releases(self) -> tuple[EarlierRelease, ...]:
        known = self._earlier
        self._earlier = {
            decision.id: known.get(decision.id) or self._read(decision) for decision in self._ledger.recent
        }
        return tuple(self._earlier.values())

    def _read(self, decision: Decision) -> EarlierRelease:
        release = msgspec.json.decode(decision.release, type=Release)
        by_label = {label: number for number, label in enumerate(self._context.control.labels)}
        items = [by_label[label] for label in release.labels]
        counts = {tuple(sorted(items[item] for item in row.items)): row.count for row in release.itemsets}
        firsts, stops = np.array(decision.blocks, np.int64).T
        blocks = spans(firsts, stops - firsts)
        return EarlierRelease(release.job, release.number, release.base, release.baskets, counts, blocks)
