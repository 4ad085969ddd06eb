"""Everything that the key's holder does through Kafka."""

import logging
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from bloomtally.client.analyst import Analyst
from bloomtally.client.catalog import Catalog
from bloomtally.client.keywords import (
    AskCompareKeywords,
    AskExplainKeywords,
    AskMineKeywords,
    JobKeywords,
    Names,
    ReadKeywords,
    build,
    given,
    names_of,
)
from bloomtally.client.mined import Mined
from bloomtally.client.naming import Naming
from bloomtally.client.owner.batches import Batches
from bloomtally.client.owner.definitions import JobDefinition, job_options, spelled_options, spelled_sets
from bloomtally.client.owner.jobs import Jobs
from bloomtally.client.owner.readers import Readers
from bloomtally.client.owner.source import WorkerSource
from bloomtally.client.period import Period
from bloomtally.client.producer.files import Files, Sent
from bloomtally.client.producer.session import Session
from bloomtally.client.sources import candidate_names, spelling
from bloomtally.client.studies import Comparison, Explanation
from bloomtally.client.versus import Versus
from bloomtally.encoding.keys import Kind
from bloomtally.errors import InputError
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms

logger = logging.getLogger(__name__)


class Owner(Session):
    """Owner("owner.key", "localhost:9092"), or with config="bloomtally.yaml". For one thread at a time."""

    KINDS: tuple[Kind, ...] = ("owner",)

    @property
    def readers(self) -> Readers:
        return Readers(self)

    @property
    def batches(self) -> Batches:
        return Batches(self)

    @property
    def jobs(self) -> Jobs:
        return Jobs(self)

    def send(
        self,
        data: Any,
        *,
        name: str | None = None,
        names: Sequence[str] | None = None,
        again: bool = False,
        replace: bool = False,
        **keywords: Unpack[ReadKeywords],
    ) -> Sent:
        """Send a file, or whatever `mine` takes, as one batch. It returns once the broker has all of it."""
        (read,) = build(keywords, ReadOptions)
        files = Files(self, again, replace)
        if isinstance(data, str | PathLike):
            return files.send_paths([Path(data)], read, name)
        return files.send_once(name, baskets_of(data, read, names))

    def ask(
        self,
        *,
        candidates: Any = None,
        across: str | None = None,
        ids: bool = False,
        rounds: Literal["worker", "owner"] = "worker",
        timeout: float = 300.0,
        **keywords: Unpack[AskMineKeywords],
    ) -> Mined:
        """The exact answer over at least all that was sent before the call."""
        query, period, catalog = build(keywords, Query, Period, Catalog)
        return self.analyst(Naming(catalog.reading, across, ids), timeout, rounds).mine(query, period, candidates)

    def compare(
        self,
        *,
        across: str | None = None,
        ids: bool = False,
        timeout: float = 300.0,
        **keywords: Unpack[AskCompareKeywords],
    ) -> Comparison:
        """Set the rules of some of the baskets against those of others."""
        query, period, versus, catalog = build(keywords, Query, Period, Versus, Catalog)
        return self.analyst(Naming(catalog.reading, across, ids), timeout).compare(query, period, versus)

    def explain(
        self, antecedents: Names, consequents: Names, *, timeout: float = 300.0, **keywords: Unpack[AskExplainKeywords]
    ) -> Explanation:
        """One rule's counts, what each item adds, and its course by month and by group."""
        period, catalog = build(keywords, Period, Catalog)
        return self.analyst(Naming(catalog.reading), timeout).explain(
            names_of(antecedents), names_of(consequents), period
        )

    def analyst(self, naming: Naming, timeout: float, rounds: str = "worker") -> Analyst:
        return Analyst(WorkerSource(self, timeout, rounds), naming, self.config.limits)

    def count(self, sets: Iterable[Iterable[str]], *, timeout: float = 300.0, **period: Any) -> list[int]:
        """How many baskets hold each set, asked as literal filters: nothing is announced."""
        listed = [list(names) for names in sets]
        if len(names := candidate_names(listed or None, longest=64) or []) != len(listed):
            raise InputError("each set to count needs at least one item")
        (chosen,) = build(period, Period)
        source = WorkerSource(self, timeout)
        return source.asking(source.part(chosen.groups, *chosen.hours())).literal(names)

    def add_job(
        self,
        name: str,
        *,
        every: str = "60s",
        window: str | None = None,
        candidates: Any = None,
        reader: str | Iterable[str] | None = None,
        unhide: Iterable[Iterable[str]] = (),
        **keywords: Unpack[JobKeywords],
    ) -> None:
        """Add a job, or redefine one. To stop hiding a set, list it in `unhide`."""
        query, terms = build(keywords, Query, Terms)
        spell = spelling({})
        own = job_options(every, window, candidates, reader, spell)
        job = JobDefinition(name, query.renamed(spell), terms.renamed(spell), **own)
        for sentence in self.jobs.add(job, spelled_sets(unhide, spell)):
            logger.warning("%s", sentence)

    def change_job(
        self,
        name: str,
        *,
        every: str | None = None,
        window: str | None = None,
        candidates: Any = None,
        reader: str | Iterable[str] | None = None,
        unhide: Iterable[Iterable[str]] = (),
        reset: str | Iterable[str] = (),
        **keywords: Unpack[JobKeywords],
    ) -> None:
        """Change only the options given. `hide` adds to the hidden sets, and `reset` names options to take away."""
        spell = spelling({})
        changes = spelled_options(given(keywords, Query, Terms), spell) | job_options(
            every, window, candidates, reader, spell
        )
        resets = [reset] if isinstance(reset, str) else list(reset)
        for sentence in self.jobs.change(name, changes, resets, spelled_sets(unhide, spell)):
            logger.warning("%s", sentence)
