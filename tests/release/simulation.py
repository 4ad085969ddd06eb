"""Jobs over a stream of baskets, with the real planner, pipeline and audits, and no worker, broker or filter."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from bloomtally.limits import Limits
from bloomtally.mining.names import Names
from bloomtally.mining.pairs import Pairs
from bloomtally.mining.query import Query
from bloomtally.release.drafts import Ground, Request
from bloomtally.release.judgement import Judgement
from bloomtally.release.marks import EARLIEST, LATEST, Census
from bloomtally.release.memory import Memory
from bloomtally.release.pipeline import release
from bloomtally.release.planner import Wish
from bloomtally.release.prospect import Prospect, Situation
from bloomtally.release.terms import Terms
from bloomtally_audits import consistency, differencing, hidden_sets, small_cells

NEVER = 1 << 60


class Audits:
    """In this process, where the worker has a child."""

    def __init__(self, *modules):
        modules = modules or (consistency, differencing, hidden_sets, small_cells)
        self.hooks = {module.__name__.rpartition(".")[2]: module.bloomtally_audit for module in modules}

    def judge(self, case, only=None):
        return Judgement({name: self.hooks[name](case) for name in (self.hooks if only is None else only)})


class Matrix:
    """A counter over baskets as rows of booleans."""

    def __init__(self, rows):
        self.rows, self.baskets = rows, len(rows)
        self._kinds, self._times = np.unique(rows @ (1 << np.arange(rows.shape[1])), return_counts=True)

    def count(self, sets):
        masks = (1 << sets.astype(np.int64)).sum(axis=1)[:, None]
        return (self._kinds & masks == masks) @ self._times

    def items(self):
        return np.arange(self.rows.shape[1], dtype=np.int32)

    def pairs(self, items):
        sets = np.array(list(combinations(items, 2)))
        counts = self.count(sets)
        return Pairs.of(sets[:, 0], sets[:, 1], counts)

    def ground(self):
        def sample(one_in):
            return self.rows[::one_in].sum(axis=1), np.nonzero(self.rows[::one_in])[1].astype(np.int32)

        return Ground(self, Names.of([f"i{item}" for item in range(self.rows.shape[1])]), sample, Limits(), 60)


@dataclass
class Job:
    request: Request
    window: int | None
    number: int = 0
    wrong: bool = False
    waits: int = 0  # Turns in which the steps allowed a release, and an audit did not.
    tried: str = ""


@dataclass
class Published:
    job: str
    result: object
    since: int
    until: int
    covered: np.ndarray = field(repr=False)  # The numbers of its baskets, which no reader gets.
    max_length: int | None = None

    @property
    def counts(self):
        rows = zip(self.result.itemsets.tolist(), self.result.counts.tolist(), strict=True)
        return {frozenset(self.result.names[item] for item in row if item >= 0): count for row, count in rows}


class Prefix:
    """A cut is the number of writes so far."""

    def __init__(self, items, seed=0, audits=None):
        self.rows = np.empty((0, items), bool)
        self.hours, self.came, self.went = (np.empty(0, np.int64) for _ in range(3))
        self.cut = self.hour = 0
        self.floor = EARLIEST
        self.jobs, self.published, self.memory = {}, [], Memory()
        self.audits = audits or Audits()
        self._random = np.random.default_rng(seed)

    def add_job(self, name, window=None, terms=None, **query):
        self.jobs[name] = Job(Request(name, Query(rules=False, **query), terms or Terms()), window)

    def send(self, rows, hours=None):
        """Gives the numbers of these baskets."""
        self.cut += 1
        self.rows = np.vstack([self.rows, rows])
        self.hours = np.r_[self.hours, np.broadcast_to(self.hour if hours is None else hours, len(rows))]
        self.came = np.r_[self.came, np.full(len(rows), self.cut)]
        self.went = np.r_[self.went, np.full(len(rows), NEVER)]
        return np.arange(len(self.rows) - len(rows), len(self.rows))

    def cancel(self, numbers):
        """Earlier cuts keep these baskets."""
        self.cut += 1
        self.went[numbers] = np.minimum(self.went[numbers], self.cut)

    def retract(self, numbers):
        """No cut keeps these baskets."""
        self.cut += 1
        self.went[numbers] = 0
        for name, job in self.jobs.items():
            newest = [each for each in self.published if each.job == name][-1:]
            job.wrong |= len(numbers) >= 100 and any(np.isin(numbers, each.covered).any() for each in newest)

    def chosen(self, cut, since=EARLIEST, until=LATEST):
        there = (self.came <= cut) & (cut < self.went)
        return np.flatnonzero(there & (self.hours >= max(since, self.floor)) & (self.hours < until))

    def census(self, cut):
        return Census(*np.unique(self.hours[self.chosen(cut)], return_counts=True))

    def digest(self, cut, since, until):
        return str(hash(self.chosen(cut, since, until).tobytes()))

    def turn(self, job):
        period = (self.hour + 1 - job.window, self.hour + 1) if job.window else (EARLIEST, LATEST)
        beside = job.window is not None and any(other.window is None for other in self.jobs.values())
        wish = Wish(int(self._random.integers(21)), *period, self.floor, beside)
        return Prospect(job.request, Situation(job.number + 1, wrong=job.wrong), wish, self.memory, self, self.cut, int)

    def attempt(self, job):
        """Gives the step that decides the release, so that a test can let another job in first."""
        turn = self.turn(job)
        history = turn.plan()
        if history is None or history.cover.digest == job.tried:
            return lambda: False
        cover = history.cover
        covered = self.chosen(cover.cut, cover.since, cover.until)
        ground = Matrix(self.rows[covered]).ground()
        job.outcome = outcome = release(job.request, ground, self.audits, history)

        def decide():
            if not outcome.judgement.passed:
                job.waits, job.tried = job.waits + 1, cover.digest
                return False
            if not turn.holds(history, outcome, ground, self.audits, self.memory):
                return False
            self.memory = self.memory.plus(turn.footprint(history, outcome))
            job.number, job.wrong = job.number + 1, False
            length = outcome.draft.rung.max_length
            self.published.append(
                Published(job.request.job, outcome.result(), cover.since, cover.until, covered, length)
            )
            return True

        return decide

    def settle(self):
        for job in self._random.permutation(list(self.jobs.values())):
            self.attempt(job)()

    def of(self, job):
        return [each for each in self.published if each.job == job]
