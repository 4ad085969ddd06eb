"""When each job takes its turn, and on which runner. One job's trouble, or its slowness, is its own."""

import queue
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bloomtally.counting.tally import Counters
from bloomtally.errors import BrokerError
from bloomtally.wire.replies import JobReport
from bloomtally.wire.view import View
from bloomtally.worker.follower import drained
from bloomtally.worker.jobs.standing import Standing
from bloomtally.worker.jobs.turn import Turns
from bloomtally.worker.membership import Assignment
from bloomtally.worker.setting import Setting

RUNNERS = 4
_SLOW_SECONDS = 2.0  # A turn that takes this long does not keep others from starting.


@dataclass(frozen=True)
class _Turn:
    standing: Standing
    place: int  # Among the prefix's jobs.
    room: int  # Bytes that its counters may take.
    others: Sequence[Counters]  # Those of other jobs and of the last question.
    state: object
    started: float
    releases: int  # Of all jobs, as it started.


class Runner:
    """A thread that takes one turn at a time."""

    def __init__(self, turns: Turns, done: Callable[[Runner, Standing | None], None]) -> None:
        self.wake = threading.Event()
        self.turns = turns
        self._inbox: queue.SimpleQueue[_Turn] = queue.SimpleQueue()
        self._done = done

    def give(self, turn: _Turn) -> None:
        self._inbox.put(turn)
        self.wake.set()

    def step(self) -> bool:
        for turn in drained(self._inbox):
            try:
                self._done(self, self.turns.take(turn.standing, turn.place, turn.room, turn.others, turn.state))
            except BrokerError:
                self._done(self, None)
                raise
        return False


class Schedule:
    def __init__(self, setting: Setting, turns: Sequence[Turns]) -> None:
        self.standings: Mapping[str, Standing] = {}
        self.wake = threading.Event()
        self.runners = [Runner(own, self._hand_back) for own in turns]
        self._setting = setting
        self._releases = 0
        self._running: dict[Runner, _Turn] = {}
        self._finished: queue.SimpleQueue[tuple[Runner, Standing | None]] = queue.SimpleQueue()

    def reports(self) -> list[JobReport]:
        return [standing.report for standing in self.standings.values()]

    def counters(self) -> list[Counters]:
        return [standing.counters for standing in self.standings.values() if standing.counters]

    def _hand_back(self, runner: Runner, standing: Standing | None) -> None:
        self._finished.put((runner, standing))
        self.wake.set()

    def step(self, assignment: Assignment, view: View, asked: Counters | None) -> bool:
        """`asked` are the counters of the last question."""
        now = self._setting.clock.steady()
        known = dict(self.standings)
        for runner, standing in drained(self._finished):
            turn = self._running.pop(runner)
            standing = standing or replace(turn.standing, due=now + 1, retracted=view.retracted)
            known[standing.job.name] = replace(standing, attended=now, took=now - turn.started)
            if turn.releases != self._releases:
                known = _roused(known, [standing.job.name])
            if standing.report.number != turn.standing.report.number:
                self._releases += 1
                known = _roused(known, known.keys() - {standing.job.name})
        jobs = view.jobs if assignment.leading and view.claim else {}
        self.standings = {
            name: known[name] if name in known and known[name].job == job else Standing.new(job)
            for name, job in jobs.items()
        }
        return self._hand_out(view, now, asked)

    def state(self, view: View) -> object:
        """All that a turn's outcome depends on, besides the job and the time since its last release."""
        assert view.claim
        offsets = self._setting.channel.offsets(view.claim.partitions)
        return offsets, self._setting.clock.now() // 3600, view.retracted, view.incomplete, len(view.batches)

    def _hand_out(self, view: View, now: float, asked: Counters | None) -> bool:
        idle = [runner for runner in self.runners if runner not in self._running]
        # Quick turns go one after another, so that a single process of audits is usually enough.
        lengths = [max(now - turn.started, turn.standing.took) for turn in self._running.values()]
        if not idle or any(length < _SLOW_SECONDS for length in lengths):
            return False
        running = {turn.standing.job.name for turn in self._running.values()}
        due = [standing for name, standing in self.standings.items() if name not in running]
        due = [standing for standing in due if now >= standing.due or standing.retracted != view.retracted]
        if len(idle) == 1:  # The last runner is kept for jobs that are much quicker than those under way.
            due = [standing for standing in due if 2 * standing.took < min(lengths)]
        state = self.state(view) if due else None
        due = [standing for standing in due if standing.looked_at != state or now >= standing.retry]
        if not due:
            return False
        standing = min(due, key=lambda standing: standing.attended + standing.took)
        others = [other.counters for other in self.standings.values() if other.counters and other is not standing]
        room = self._setting.config.limits.memory - sum(counters.bytes for counters in others)
        others += [asked] if asked else []
        place = list(self.standings).index(standing.job.name)
        self._running[idle[0]] = turn = _Turn(standing, place, room, others, state, now, self._releases)
        idle[0].give(turn)
        return True

    def close(self) -> None:
        for runner in self.runners:
            runner.turns.close()


def _roused(standings: dict[str, Standing], names: Iterable[str]) -> dict[str, Standing]:
    """One job's release may open its cut to those that wait for baskets."""
    waiting = (name for name in names if standings[name].report.waits_for)
    return standings | {name: replace(standings[name], looked_at=None) for name in waiting}
