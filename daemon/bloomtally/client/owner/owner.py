"""Everything that the key's holder does through Kafka."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack

from bloomtally.baskets.catalog import display_names
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from bloomtally.client.keywords import AskKeywords, JobKeywords, ReadKeywords, build
from bloomtally.client.mined import Mined, displayed
from bloomtally.client.owner.asking import Asking
from bloomtally.client.owner.batches import Batches
from bloomtally.client.owner.jobs import JobDefinition, Jobs
from bloomtally.client.owner.readers import Readers
from bloomtally.client.period import Period
from bloomtally.client.producer.files import Files, Sent
from bloomtally.client.producer.session import Session
from bloomtally.client.sources import candidate_names, spelling
from bloomtally.config.options import seconds, whole_hours
from bloomtally.encoding.keys import Kind
from bloomtally.errors import InputError
from bloomtally.mining.query import Query
from bloomtally.mining.result import Result
from bloomtally.release.terms import Terms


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
        rounds: Literal["worker", "owner"] = "worker",
        catalog: str | PathLike[str] | None = None,
        timeout: float = 300.0,
        **keywords: Unpack[AskKeywords],
    ) -> Mined:
        """The exact answer over at least all that was sent before the call."""
        query, period = build(keywords, Query, Period)
        display = display_names(ReadOptions(catalog=Path(catalog) if catalog else None))
        result = self.answer(query.renamed(spelling(display)), period, candidate_names(candidates), rounds, timeout)
        return Mined(displayed(result, display))

    def answer(
        self,
        query: Query,
        period: Period,
        candidates: Sequence[Sequence[str]] | None,
        rounds: str,
        timeout: float,
    ) -> Result:
        if rounds not in ("worker", "owner"):
            raise InputError(f"rounds is 'worker' or 'owner', not {rounds!r}")
        self.channel.require("replies")
        asking = Asking(self, period, timeout)
        return asking.in_rounds(query, candidates) if rounds == "owner" else asking.grown(query, candidates)

    def count(self, sets: Iterable[Iterable[str]], *, timeout: float = 300.0, **period: Any) -> list[int]:
        """How many baskets hold each set, asked as literal filters: nothing is announced."""
        listed = [list(names) for names in sets]
        if len(names := candidate_names(listed or None, longest=64) or []) != len(listed):
            raise InputError("each set to count needs at least one item")
        return Asking(self, build(period, Period)[0], timeout).literal(names)

    def add_job(
        self,
        name: str,
        *,
        every: str = "60s",
        window: str | None = None,
        candidates: Any = None,
        reader: str | Iterable[str] = "",
        **keywords: Unpack[JobKeywords],
    ) -> None:
        query, terms = build(keywords, Query, Terms)
        hours, spell = None if window is None else whole_hours(window, "window"), spelling({})
        every_seconds, listed = seconds(every, "every"), candidate_names(candidates)
        readers = (reader,) if isinstance(reader, str) else tuple(reader)
        query, terms = query.renamed(spell), terms.renamed(spell)
        self.jobs.add(JobDefinition(name, query, terms, every_seconds, hours, listed, readers))
