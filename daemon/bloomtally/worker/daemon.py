"""The worker: its loops, and what it tells operators about itself. It holds no key."""

import hashlib
import logging
import re
import shutil
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from bloomtally.config.options import seconds
from bloomtally.config.settings import Config, expand
from bloomtally.errors import BrokerError, InputError
from bloomtally.release.runner import AuditRunner
from bloomtally.service.loops import Loop, Loops
from bloomtally.store.folder import StateFolder
from bloomtally.store.matches import MatchCache
from bloomtally.transport.channel import Channel
from bloomtally.transport.control import Control
from bloomtally.transport.log import Log
from bloomtally.transport.topics import topics
from bloomtally.wire.control import StatusRequest
from bloomtally.wire.replies import Accepted, PartitionStatus, Status
from bloomtally.worker.cluster import Cluster
from bloomtally.worker.context import Context
from bloomtally.worker.feed import report_rejects
from bloomtally.worker.helper import Helper
from bloomtally.worker.ingest import Ingest
from bloomtally.worker.jobs import Jobs
from bloomtally.worker.metrics import StateCollector
from bloomtally.worker.questions import Questions
from bloomtally.worker.work import Counting

_COMMIT_SECONDS = 5.0
_STUCK_SECONDS = 900.0
_REPLY_SECONDS = 0.4  # How long an idle worker may take to notice a request.

logger = logging.getLogger(__name__)


def default_name(folder: Path) -> str:
    """The same after a restart, even with the folder lost, so the worker gets its partitions straight back."""
    host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())[:64]
    return f"{host}-{hashlib.sha256(bytes(folder.resolve())).hexdigest()[:6]}"


class Worker:
    """A service.serving.Service."""

    def __init__(self, config: Config, connect: Callable[[], Log], clock: Callable[[], float] = time.time) -> None:
        if config.worker.state_dir is None:
            raise InputError("the worker needs a folder for its state: give --state-dir, or worker.state_dir")
        self._audits = AuditRunner(config.audits.disabled, seconds(config.audits.timeout, "audits.timeout"))
        self._folder = folder = StateFolder(Path(expand(config.worker.state_dir)))
        channel = Channel(connect(), config.kafka.prefix)
        channel.require(*topics())
        self._partitions = channel.log.partitions(channel.topic("transactions"))
        self.loops = Loops()
        control = Control(channel, config.limits.items, keep_rejects=True)
        name = config.worker.name or default_name(folder.path)
        self.context = context = Context(name, config, channel, control, clock, self.loops.stopping)
        self.registry = context.metrics.registry

        self.ingest = Ingest(context, folder)
        counting = Counting(context, self.ingest, MatchCache(folder.path))
        self._clusters = Cluster(context, counting), Cluster(context, counting)
        self._questions = Questions(context, self._clusters[0])
        self.jobs = Jobs(context, self._clusters[1], self._audits)
        self._helper = Helper(context, counting)
        self._acknowledged: set[str] = set()
        self._committed: dict[int, tuple[int, str]] = {}
        self._commit_at = 0.0
        self._watch_state()

    def _watch_state(self) -> None:
        context, metrics = self.context, self.context.metrics
        self.registry.register(StateCollector(self.partitions, self.jobs.reports, context.clock))
        for audit, kind in product(self._audits.names, ("crash", "error", "timeout")):
            metrics.audit_failures.labels(audit, kind)
        metrics.ready.set_function(lambda: not self.readiness()[0])
        metrics.leader.set_function(lambda: context.leading)
        metrics.items.set_function(lambda: len(context.control.ids))
        metrics.candidates.set_function(self.jobs.candidates)
        folder = self._folder.path
        metrics.disk_free.set_function(lambda: shutil.disk_usage(folder).free if folder.is_dir() else 0)

    def start(self) -> None:
        context, channel = self.context, self.context.channel
        context.control.catch_up()  # Retractions must be known before any frame is stored.
        self._membership = channel.log.join(channel.topic("transactions"), f"{channel.prefix}.workers", context.name)
        logger.info(
            "worker %s on %s, audits: %s",
            context.name,
            channel.prefix,
            ", ".join(self._audits.names) or "none",
        )
        self.loops.start(
            Loop("group", self._take_part, stuck_after=_STUCK_SECONDS),
            Loop("control", self._attend_control, stuck_after=_STUCK_SECONDS, longest_nap=_REPLY_SECONDS),
            Loop("ingest", self.ingest.step, self.ingest.wake, stuck_after=_STUCK_SECONDS),
            Loop("questions", self._questions.step, self._questions.wake),
            Loop("jobs", self.jobs.step),
            Loop("helper", self._helper.step, longest_nap=_REPLY_SECONDS),
        )

    def _take_part(self) -> bool:
        if (assigned := self._membership.poll(0.3)) != self.context.assigned:
            self.context.assigned = assigned
            self.ingest.wake.set()
        # Only for the tools that watch a group's lag: the manifest is what a restart trusts.
        progress = {number: (feed.start, "") for number, feed in self.ingest.feeds.items() if feed.start >= 0}
        if progress and progress != self._committed and time.monotonic() > self._commit_at:
            self._commit_at = time.monotonic() + _COMMIT_SECONDS
            with suppress(BrokerError):
                self._membership.commit(progress)
                self._committed = progress
        return True

    def _attend_control(self) -> bool:
        context, control = self.context, self.context.control
        if busy := control.catch_up():
            self._questions.wake.set()
            self.ingest.wake.set()
        if context.assigned is not None:
            report_rejects(context, control.rejects) if 0 in context.assigned else control.rejects.clear()
        requests = control.requests.copy()
        for request in requests.values():
            if time.time() > request.deadline:
                control.requests.pop(request.id, None)
            elif isinstance(request, StatusRequest):
                context.channel.send("replies", self._status(request))
                control.requests.pop(request.id, None)
            elif request.id not in self._acknowledged:
                context.channel.send("replies", Accepted(request=request.id, worker=context.name))
        self._acknowledged = set(requests)
        return busy

    def _status(self, request: StatusRequest) -> Status:
        context, feeds = self.context, self.ingest.feeds
        for gap in request.accept:
            if feed := feeds.get(gap.partition):
                feed.accepted = gap if feed.gap else None
        topic = context.channel.topic("transactions")
        ends = context.channel.log.ends(topic, feeds)
        for partition, beginning in context.channel.log.beginnings(topic, feeds).items():
            feeds[partition].rebuildable = beginning == 0 and feeds[partition].store.origin == 0
        partitions = [feed.status(ends[partition]) for partition, feed in sorted(feeds.items())]
        claimed = context.control.claim is not None
        return Status(
            request=request.id,
            worker=context.name,
            claimed=claimed,
            partitions=partitions,
            jobs=self.jobs.reports(),
        )

    def partitions(self) -> list[PartitionStatus]:
        return [feed.status(feed.end) for _, feed in sorted(self.ingest.feeds.items())]

    def readiness(self) -> tuple[list[str], dict[str, Any]]:
        context, feeds, partitions = self.context, self.ingest.feeds, self.partitions()
        problems = [*self.loops.troubles(), self.ingest.problem]
        problems += (str(status.gap or status.problem or "") for status in partitions)
        if context.assigned is None:
            problems.append("it has not joined its consumer group yet")
        elif claim := context.control.claim:
            unchecked = [p for p in context.assigned if p < claim.partitions and not (p in feeds and feeds[p].checked)]
            problems += (f"partition {partition} is being opened" for partition in sorted(unchecked))
        shown = {
            "worker": context.name,
            "leader": context.leading,
            "partitions": msgspec.to_builtins(partitions),
        }
        return [problem for problem in problems if problem], shown

    def stop(self, patience: float = 3.0) -> None:
        context = self.context
        # One of several keeps its partitions over a restart. A lone worker leaves, so any successor starts at once.
        alone = len(context.assigned or ()) >= self._partitions
        self.loops.stopping.set()
        self._audits.close()
        if self.loops.stop(patience):
            with suppress(BrokerError, OSError):
                for feed in self.ingest.feeds.values():
                    feed.checkpoint()
            for part in (
                self.ingest,
                self.jobs,
                self._helper,
                context.control,
                *self._clusters,
                self._folder,
            ):
                part.close()
        with suppress(BrokerError):
            self._membership.close(leave=alone and not self.loops.troubles() and not self.loops.failure)
        self._audits.close()
