"""The worker: it joins its parts, starts their threads, and tells operators how it is."""

import hashlib
import logging
import re
import shutil
import socket
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from bloomtally.config.options import seconds
from bloomtally.config.settings import Config, expand
from bloomtally.counting.versions import Versions
from bloomtally.encoding.keys import Key
from bloomtally.errors import InputError
from bloomtally.release.runner import AuditRunner
from bloomtally.service.clock import Clock
from bloomtally.service.loops import Loop, Loops
from bloomtally.store.folder import StateFolder
from bloomtally.store.matches import MatchCache
from bloomtally.transport.channel import Channel
from bloomtally.transport.log import Log
from bloomtally.transport.topics import topics
from bloomtally.wire.replies import PartitionStatus
from bloomtally.worker.count.attempt import Attempts
from bloomtally.worker.count.for_leader import ForLeader
from bloomtally.worker.count.here import Holdings
from bloomtally.worker.desk import Desk
from bloomtally.worker.follower import Follower
from bloomtally.worker.ingest.ingest import Ingest
from bloomtally.worker.jobs.ledger import Ledger
from bloomtally.worker.jobs.publisher import Publisher
from bloomtally.worker.jobs.schedule import RUNNERS, Schedule
from bloomtally.worker.jobs.turn import Turns
from bloomtally.worker.membership import Membership
from bloomtally.worker.metrics import Metrics, StateCollector
from bloomtally.worker.questions import Questions
from bloomtally.worker.rejects import Rejects
from bloomtally.worker.setting import Setting

_STUCK_SECONDS = 900.0
_REPLY_SECONDS = 0.4  # How long an idle worker may take to notice a request.

logger = logging.getLogger(__name__)


def default_name(folder: Path) -> str:
    """The same after a restart, even with the folder lost, so the worker gets its partitions straight back."""
    host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())[:64]
    return f"{host}-{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:6]}"


class Worker:
    """A service.serving.Service."""

    def __init__(self, config: Config, key: Key, connect: Callable[[], Log], clock: Clock | None = None) -> None:
        key.require("worker")
        if config.worker.state_dir is None:
            raise InputError("the worker needs a folder for its state: give --state-dir, or worker.state_dir")
        timeout = seconds(config.audits.timeout, "audits.timeout")
        self._audits = [AuditRunner(config.audits.disabled, timeout) for _ in range(1 + RUNNERS)]
        self._folder = StateFolder(Path(expand(config.worker.state_dir)))
        channel = Channel(connect(), config.kafka.prefix, key)
        channel.require(*topics())

        clock = clock or Clock()
        metrics = Metrics()
        name = config.worker.name or default_name(self._folder.path)
        self.loops = Loops(clock)
        self.registry = metrics.registry
        self._setting = Setting(name, config, channel, clock, metrics, Rejects(channel, metrics), self.loops.stopping)
        self._partitions = channel.log.partitions(channel.topic("transactions"))
        self._join_parts(self._setting)
        self._watch_state(self._setting)

    def _join_parts(self, setting: Setting) -> None:
        self.follower = Follower(setting)  # Retractions are known before any frame is stored.
        self.membership = Membership(setting)
        self.ingest = Ingest(setting, self._folder)
        holdings = Holdings(self.ingest, MatchCache(self._folder.path), Versions(), setting.config.limits)

        def attempts() -> Attempts:
            return Attempts(setting, self.membership, self.follower, holdings)

        self._ledger = ledger = Ledger(setting.channel, setting.rejects.add)
        publisher = Publisher(setting, self.follower, ledger)
        for_dry_runs, *for_jobs = self._audits
        self.schedule = Schedule(setting, [Turns(setting, attempts(), ledger, publisher, own) for own in for_jobs])
        self._questions = Questions(setting, self.follower, attempts(), for_dry_runs, self.schedule.counters)
        self._for_leader = ForLeader(setting, self.follower, holdings)
        self._desk = Desk(setting, self.ingest, self.schedule.reports)

    def _watch_state(self, setting: Setting) -> None:
        metrics, folder = setting.metrics, self._folder.path
        self.registry.register(StateCollector(self.partitions, self.schedule.reports, setting.clock.now))
        for audit, kind in product(self._audits[0].names, ("crash", "error", "timeout")):
            metrics.audit_failures.labels(audit, kind)
        metrics.ready.set_function(lambda: not self.readiness()[0])
        metrics.leader.set_function(lambda: self.membership.assignment.leading)
        metrics.items.set_function(lambda: len(self.follower.view.items))
        metrics.candidates.set_function(lambda: sum(counters.size for counters in self.schedule.counters()))
        metrics.disk_free.set_function(lambda: shutil.disk_usage(folder).free if folder.is_dir() else 0)

    def start(self) -> None:
        setting, member, follower = self._setting, self.membership, self.follower
        audits = ", ".join(self._audits[0].names) or "none"
        logger.info("worker %s on %s, audits: %s", setting.name, setting.channel.prefix, audits)
        self.loops.start(
            Loop("group", lambda: member.step(self._progress(), self._wake), stuck_after=_STUCK_SECONDS),
            Loop("control", lambda: follower.step(self._wake), follower.wake, _STUCK_SECONDS, _REPLY_SECONDS),
            Loop(
                "ingest", lambda: self.ingest.step(member.assignment, follower.view), self.ingest.wake, _STUCK_SECONDS
            ),
            Loop("desk", lambda: self._desk.step(member.assignment, follower.view), self._desk.wake, _STUCK_SECONDS),
            Loop("questions", lambda: self._questions.step(member.assignment), self._questions.wake),
            Loop("peers", lambda: self._for_leader.step(member.assignment), longest_nap=_REPLY_SECONDS),
            Loop(
                "schedule",
                lambda: self.schedule.step(member.assignment, follower.view, self._questions.counters),
                self.schedule.wake,
            ),
            *(Loop("runner", runner.step, runner.wake, longest_nap=60) for runner in self.schedule.runners),
        )

    def _wake(self) -> None:
        for part in (self.ingest, self._desk, self._questions, self.schedule):
            part.wake.set()

    def _progress(self) -> dict[int, int]:
        return {number: snapshot.stored for number, snapshot in self.ingest.snapshots.items() if snapshot.stored >= 0}

    def partitions(self) -> list[PartitionStatus]:
        return [snapshot.status() for snapshot in self.ingest.snapshots.values()]

    def readiness(self) -> tuple[list[str], dict[str, Any]]:
        assignment, claim, snapshots = self.membership.assignment, self.follower.view.claim, self.ingest.snapshots
        problems = [*self.loops.troubles(), self.ingest.problem]
        problems += (str(snapshot.gap or snapshot.problem or "") for snapshot in snapshots.values())
        if not assignment.settled:
            problems.append("it has not joined its consumer group yet")
        for number in sorted(assignment.partitions.intersection(range(claim.partitions if claim else 0))):
            if number not in snapshots or snapshots[number].state == "opening":
                problems.append(f"partition {number} is being opened")
        shown = {
            "worker": self._setting.name,
            "leader": assignment.leading,
            "partitions": msgspec.to_builtins([snapshot.status() for snapshot in snapshots.values()]),
        }
        return [problem for problem in problems if problem], shown

    def stop(self, patience: float = 3.0) -> None:
        # One of several keeps its partitions over a restart. A lone worker leaves, so any successor starts at once.
        alone = len(self.membership.assignment.partitions) >= self._partitions
        self.loops.stopping.set()
        self._end_audits()
        if self.loops.stop(patience):
            self.ingest.close(self.follower.view)
            for part in (self.schedule, self._questions, self._for_leader, self._ledger, self.follower, self._folder):
                part.close()
        self.membership.close(leave=alone and not self.loops.troubles() and not self.loops.failure)
        self._end_audits()  # A runner may have started one meanwhile.

    def _end_audits(self) -> None:
        for audits in self._audits:
            audits.close()
