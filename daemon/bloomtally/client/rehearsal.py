"""A dry run: what a new job would publish, of files here or of a worker's baskets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from bloomtally.analysis.part import Part
from bloomtally.analysis.source import Source
from bloomtally.mining.result import Result
from bloomtally.release.drafts import Request
from bloomtally.release.hooks import Verdict


@dataclass(frozen=True)
class Rehearsed:
    part: Part
    result: Result | None  # None where it would be held.
    certified: bool
    verdicts: Mapping[str, Verdict]
    names: Mapping[int, str]  # Of the items in their findings.


class RehearsingSource(Source, Protocol):
    def rehearse(self, part: Part, request: Request) -> Rehearsed: ...
