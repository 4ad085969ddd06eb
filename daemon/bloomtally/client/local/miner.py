"""Mining in one process, with no broker: the same encoder, filters and counters under a throwaway key."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from bloomtally.baskets.chunk import Baskets, canonical
from bloomtally.client.answers import error_note, exact_result
from bloomtally.client.period import Period, period_note
from bloomtally.counting.matching import Matches, match
from bloomtally.counting.runs import RunTable
from bloomtally.counting.selection import Cut, Selection, hours_between
from bloomtally.counting.shard import Piece, Shard
from bloomtally.counting.slices import Slices
from bloomtally.counting.tally import Tally
from bloomtally.encoding.encoder import Encoder
from bloomtally.encoding.keys import DEFAULT_HASHES, Key
from bloomtally.errors import HeldError, InputError
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from bloomtally.mining.result import Result
from bloomtally.mining.search import with_subsets
from bloomtally.mining.thresholds import Found, find
from bloomtally.native.arrays import Items
from bloomtally.native.threads import each
from bloomtally.release.terms import Terms


class LocalMiner:
    def __init__(self, chunks: Iterable[Baskets], period: Period, limits: Limits, hashes: int = DEFAULT_HASHES) -> None:
        self._key, self._limits = Key.generate(hashes), limits
        self._encoder = Encoder(self._key)
        self.names: Sequence[str] = ()
        since, until, window = period.hours()
        self._hours = hours_between(since, until, window, time.time())
        pieces = list(each(self._piece, enumerate(self._checked(chunks, period))))
        self.shard = Shard(pieces, limits)
        groups = None if period.in_group is None else (self._key.group_tag(canonical(period.in_group)),)
        self.scope = self.shard.scope(Selection(Cut((len(pieces),)), *self._hours, groups))

    def _checked(self, chunks: Iterable[Baskets], period: Period) -> Iterator[Baskets]:
        for chunk in chunks:
            if chunk.hours is None and self._hours != (None, None):
                raise InputError("a period needs each basket's time: name its column with --time")
            if chunk.groups is None and period.in_group is not None:
                raise InputError("--in-group needs each basket's group: name its column with --group")
            self.names = chunk.names
            yield chunk

    def _piece(self, numbered: tuple[int, Baskets]) -> Piece:
        """A chunk's number serves as its offset, so that an order's later version supersedes an earlier one."""
        filters = self._encoder.encode(numbered[1]).all_filters()
        filters.runs["offset"] = numbered[0]
        slices = Slices.of(filters)
        matches = Matches.of(*match(slices, self._encoder.positions), slices.rows)
        return Piece(RunTable(0, slices.runs, slices.tags), lambda: matches)

    def find(self, query: Query, candidates: Sequence[Sequence[str]] | None = None, base: int = 1) -> Found:
        listed: list[Items] | None = None
        if candidates is not None:
            self.names = list(dict.fromkeys([*self.names, *(name for row in candidates for name in row)]))
            number = {name: item for item, name in enumerate(self.names)}
            listed = with_subsets([{number[name] for name in row} for row in candidates], self._limits)
        return find(query, Tally(self.shard, self.scope, self._limits), self.names, self._limits, listed, base)

    def mine(self, query: Query, candidates: Sequence[Sequence[str]] | None = None) -> Result:
        found = self.find(query, candidates)
        notes = [period_note(*self._hours)] if self._hours != (None, None) else []
        return exact_result(query, found, self.names, self._key.hashes, self._limits, notes)

    def release(self, query: Query, terms: Terms, candidates: Sequence[Sequence[str]] | None = None) -> Result:
        """What a standing job would publish, with all of the baskets as one block."""
        from bloomtally.release import prepare, runner
        from bloomtally.release.findings import sentences

        found = self.find(query, candidates, terms.base)
        draft = prepare.Draft("local", terms, found, self.names, candidates is not None)
        sample = self.shard.sample(self.scope, prepare.sample_step(self.scope.baskets))
        case = draft.case(sample, np.array([0]), np.array([self.scope.baskets]), runner.BUDGET)
        with runner.AuditRunner() as audits:
            judgement = audits.judge(case)
        findings = sentences(judgement.verdicts, self.names.__getitem__)
        if not judgement.passed:
            raise HeldError("\n".join(findings))
        result = draft.result(case, judgement.verdicts, self._limits)
        notes = (prepare.release_note(terms.base, terms.min_group, judgement.certified), *findings)
        return replace(result, notes=(*result.notes, *notes, error_note(result.baskets, self._key.hashes)))
