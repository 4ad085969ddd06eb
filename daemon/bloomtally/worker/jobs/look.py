"""A job's circumstances as one attempt finds them, in the terms of release.prospect."""

from dataclasses import replace
from functools import cached_property

from bloomtally.counting.selection import Cut, hours_between
from bloomtally.release.drafts import Request
from bloomtally.release.memory import Memory
from bloomtally.release.planner import Wish
from bloomtally.release.prospect import Prospect, Situation
from bloomtally.wire.control import Job
from bloomtally.worker.asked import numbers_of
from bloomtally.worker.count.attempt import Attempt
from bloomtally.worker.jobs.baskets import Baskets, position_of
from bloomtally.worker.jobs.carried import format_1_is_wrong, with_carried
from bloomtally.worker.jobs.ledger import History
from bloomtally.worker.jobs.publisher import Coverage
from bloomtally.worker.setting import Setting


class Look:
    def __init__(self, setting: Setting, attempt: Attempt, job: Job, history: History, few: int) -> None:
        self.attempt = attempt
        self.baskets = Baskets(attempt, setting.channel.offsets(len(attempt.cut.offsets)))
        self.last = last = history.latest.get(job.name)
        self.coverage = Coverage.of(last, attempt.view)
        self.withdrawn = self.coverage.withdrawn
        if last and last.is_format_1 and format_1_is_wrong(last, attempt.view, self.baskets):
            self.withdrawn = (last.number,)
        self.must_withdraw = last is not None and last.number in self.withdrawn
        self.situation = Situation(
            number=history.next_number(job),
            redefined=last is not None and last.definition != job.definition,
            wrong=self.must_withdraw or (last is not None and last.kind == "withdrawal"),
        )
        self._now = setting.clock.now()
        self._job = job
        self._history = history
        self._few = few

    def seconds_to_wait(self) -> float:
        """For --every. A release dated in the future came from a clock that was wrong, and delays nothing."""
        last, situation = self.last, self.situation
        if last is None or situation.redefined or situation.wrong or last.time > self._now:
            return 0
        return last.time + self._job.every - self._now

    @cached_property
    def request(self) -> Request:
        job = self._job
        numbers_of(self.attempt.view.all_items(), [item for ids in job.candidates or () for item in ids])
        return Request(job.name, job.query, replace(job.terms, hide=job.terms.hide + job.also_hidden), job.candidates)

    @cached_property
    def prospect(self) -> Prospect[Cut]:
        baskets = self.baskets
        wish = Wish(self._few, floor=baskets.floor)
        since, until = hours_between(None, None, self._job.window, self._now)
        if since is not None and until is not None:
            beside_history = any(job.window is None for job in self.attempt.view.jobs.values())
            wish = replace(wish, since=since, until=until, beside_history=beside_history)
        memory = self.memory_in(self._history)
        return Prospect(self.request, self.situation, wish, memory, baskets, baskets.present, position_of)

    def memory_in(self, history: History) -> Memory[Cut]:
        return with_carried(history, self.attempt.view, self.baskets)
