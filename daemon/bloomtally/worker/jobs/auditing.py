"""What a job and its dry run share: the pipeline's view of an attempt, and its outcome as a message."""

from collections.abc import Mapping, Sequence
from functools import partial

from bloomtally.config.options import seconds
from bloomtally.counting.selection import Scope
from bloomtally.counting.tally import Tally
from bloomtally.release.drafts import Ground
from bloomtally.release.hooks import Case
from bloomtally.release.judgement import Judgement
from bloomtally.release.pipeline import Outcome
from bloomtally.release.runner import AuditRunner
from bloomtally.wire.releases import Release, released_rules, released_sets
from bloomtally.worker.count.attempt import Attempt
from bloomtally.worker.setting import Setting


class Auditing:
    """A release.pipeline.Judge, for one attempt over one scope."""

    def __init__(self, setting: Setting, audits: AuditRunner, attempt: Attempt, tally: Tally) -> None:
        self._setting = setting
        self._audits = audits
        self._attempt = attempt
        self._scope: Scope = tally.scope
        self._items = attempt.view.all_items()
        self._counting_since: float | None = setting.clock.steady()
        budget = seconds(setting.config.audits.budget, "audits.budget")
        self.ground = Ground(
            tally, self._items.ids, partial(attempt.sample, tally.scope), setting.config.limits, budget
        )

    def judge(self, case: Case, only: Sequence[str] | None = None) -> Judgement:
        metrics = self._setting.metrics
        if self._counting_since is not None:
            metrics.count_seconds.observe(self._setting.clock.steady() - self._counting_since)
            self._counting_since = None
        judgement = self._audits.judge(case, only)
        # Audits take time. A job that was changed meanwhile, or a batch retracted, must not go out as it was.
        self._attempt.confirm()
        for audit, spent in judgement.seconds.items():
            metrics.audit_seconds.labels(audit).observe(spent)
        for audit, kind in judgement.failed.items():
            metrics.audit_failures.labels(audit, kind).inc()
        return judgement

    def message(self, outcome: Outcome, number: int, withdraws: tuple[int, ...] = ()) -> Release:
        result, items, selection = outcome.result(), self._items, self._scope.selection
        return Release(
            job=outcome.case.job,
            number=number,
            published=int(self._setting.clock.now()),
            since=selection.since,
            until=selection.until,
            base=result.base,
            max_length=outcome.case.max_length,
            slack=result.most_slack,
            min_group=outcome.case.policy.min_group,
            certified=outcome.judgement.certified,
            baskets=result.baskets,
            min_count=result.min_count,
            error_bound=(result.baskets + result.base) / 2**self._setting.channel.key.hashes,
            tested=result.rules.tested if result.rules else 0,
            notes=result.notes,
            withdraws=withdraws,
            labels=[items.label(items.number(name)) for name in result.names],
            itemsets=released_sets(result),
            rules=released_rules(result),
        )

    def labels(self, judgement: Judgement, unannounced: Mapping[str, str]) -> dict[int, str]:
        """Of the items that the findings name."""
        names, items = self.ground.names, self._items
        findings = [finding for verdict in judgement.verdicts.values() for finding in verdict.findings]
        named = {item for finding in findings for sets in finding.sets for item in sets if 0 <= item < len(names)}
        labels = {item: items.label(item) if item < len(items) else unannounced.get(names[item]) for item in named}
        return {item: label for item, label in labels.items() if label}
