"""A job's releases and notices are decided in the ledger, and only then published."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import msgspec

from bloomtally.counting.selection import Cut, Scope
from bloomtally.release.tables import Footprint
from bloomtally.wire.control import Job
from bloomtally.wire.releases import Decision, Release, Spans, Withdrawal
from bloomtally.wire.traces import traces_of
from bloomtally.wire.view import View
from bloomtally.worker.follower import Follower
from bloomtally.worker.jobs.ledger import Entry, History, Ledger
from bloomtally.worker.setting import Setting

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Coverage:
    """How a job's releases stand towards the large batches that they covered."""

    standing: Spans  # Of the batches that are not retracted.
    withdrawn: tuple[int, ...]  # The releases that covered the others.

    @classmethod
    def of(cls, last: Decision | None, view: View) -> Coverage:
        spans = last.covered if last else {}
        standing = {batch: span for batch, span in spans.items() if not view.is_retracted(batch)}
        gone = (span for batch, span in spans.items() if batch not in standing)
        return cls(standing, tuple(sorted({number for first, final in gone for number in range(first, final + 1)})))

    def after(self, number: int, batches: Iterable[str]) -> Spans:
        """Once this release has covered these batches."""
        return self.standing | {batch: (self.standing.get(batch, (number,))[0], number) for batch in batches}


class Publisher:
    """Threads may share it."""

    def __init__(self, setting: Setting, follower: Follower, ledger: Ledger) -> None:
        self._setting = setting
        self._follower = follower
        self._ledger = ledger

    def decide(
        self,
        job: Job,
        message: Release | Withdrawal,
        scope: Scope,
        covered: Spans,
        footprint: Footprint[Cut] | None = None,
        holds: Callable[[History], bool] = lambda _: True,
    ) -> bool:
        """False if the ledger has moved on so that this no longer `holds`, or another leader's decision came first."""
        encoded = msgspec.Raw(msgspec.json.encode(message))

        def entries_after(history: History) -> list[Entry]:
            if history.next_number(job) != message.number or not holds(history):
                return []
            decision = Decision(
                serial=history.serial + 1,
                job=job.name,
                number=message.number,
                time=self._setting.clock.now(),
                definition=job.definition,
                readers=tuple(reader.address for reader in job.readers),
                scope=scope,
                kind="release" if footprint else "withdrawal",
                covered=covered,
                release=encoded,
            )
            return [*(traces_of(footprint, decision.serial, decision.id) if footprint else ()), decision]

        if decided := self._ledger.decide(entries_after):
            self._setting.metrics.releases.labels("published" if footprint else "withdrawn").inc()
        return decided

    def publish(self, decision: Decision) -> None:
        """To the readers that it was decided for, as far as the job still has them."""
        job = self._follower.at_end().jobs.get(decision.job)
        readers = [reader.address for reader in (job.readers if job else ()) if reader.address in decision.readers]
        self._setting.channel.publish(decision.job, decision.number, bytes(decision.release), readers)
        noun = "notice" if decision.kind == "withdrawal" else "release"
        logger.info("published %s %d of %s", noun, decision.number, decision.job)
