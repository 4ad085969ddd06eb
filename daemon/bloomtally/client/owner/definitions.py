"""A job as its owner states it, and changes to that."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from bloomtally.client.owner.readers import UNNAMED, reader_name
from bloomtally.client.sources import candidate_names
from bloomtally.config.options import seconds, whole_hours
from bloomtally.errors import InputError
from bloomtally.mining.query import ITEM_OPTIONS, Query
from bloomtally.release.hiding import Audience, Sets, uncovered
from bloomtally.release.terms import Terms
from bloomtally.wire.control import JOB_NAME


@dataclass(frozen=True)
class JobDefinition:
    name: str
    query: Query
    terms: Terms
    every: float = 60.0
    window: int | None = None
    candidates: Sequence[Sequence[str]] | None = None
    readers: Sequence[str] | None = None  # Unless given, the reader that has no name.

    def __post_init__(self) -> None:
        if not re.match(JOB_NAME, self.name):
            raise InputError(
                f"a job's name is up to 64 letters, digits, dots, dashes and underscores, not {self.name!r}"
            )

    @property
    def items(self) -> list[str]:
        """Those that its options name."""
        return sorted({*self.query.items, *(name for names in self.terms.hide for name in names)})

    @property
    def audience(self) -> Audience:
        readers = [UNNAMED] if self.readers is None else self.readers
        return Audience(set(map(reader_name, readers)), self.terms.hide)

    def changed(self, changes: Mapping[str, Any], reset: Sequence[str] = (), unhide: Sets = ()) -> JobDefinition:
        """With these values for the fields of its query, its terms or itself. Sets to hide add to the earlier ones."""
        parts = (self.query, self.terms, self)
        defaults = {field.name: field.default for part in parts for field in fields(part)}
        values: dict[str, Any] = {}
        for name in (name.lstrip("-").replace("-", "_") for name in reset):
            if name not in defaults or name in ("name", "query", "terms", "hide", "readers"):
                raise InputError(f"--reset takes an option such as window or max-length, not {name!r}")
            values[name] = defaults[name]
        if changes.keys() & {"min_support", "min_count"}:
            values |= {"min_support": None, "min_count": None}
        # With new readers, `unhide` is about the other jobs of those who leave, and this job hides what it did.
        shown = set() if "readers" in changes else set(map(frozenset, unhide))
        if absent := shown.difference(map(frozenset, self.terms.hide)):
            raise InputError(f"the job {self.name} does not hide {as_option(sorted(min(absent, key=sorted)))}")
        kept = tuple(items for items in self.terms.hide if frozenset(items) not in shown)
        values |= {**changes, "hide": kept + uncovered(changes.get("hide", ()), kept)}
        return replace(_with(self, values), query=_with(self.query, values), terms=_with(self.terms, values))


def _with[Part: (Query, Terms, JobDefinition)](part: Part, values: Mapping[str, Any]) -> Part:
    return replace(part, **{field.name: values[field.name] for field in fields(part) if field.name in values})


def job_options(
    every: str | None,
    window: str | None,
    candidates: Any,
    reader: str | Iterable[str] | None,
    spell: Callable[[str], str],
) -> dict[str, Any]:
    """JobDefinition's own fields, as far as they are given."""
    options = {
        "every": None if every is None else seconds(every, "--every"),
        "window": None if window is None else whole_hours(window, "--window"),
        "candidates": candidate_names(candidates, spell=spell),
        "readers": None if reader is None else [reader] if isinstance(reader, str) else list(reader),
    }
    return {name: value for name, value in options.items() if value is not None}


def spelled_options(options: Mapping[str, Any], spell: Callable[[str], str]) -> dict[str, Any]:
    """Options of a query and of terms, with items as the baskets spell them."""
    spelled = {name: tuple(map(spell, items)) for name, items in options.items() if name in ITEM_OPTIONS}
    return {**options, **spelled, "hide": spelled_sets(options.get("hide", ()), spell)}


def spelled_sets(sets: Iterable[Iterable[str]], spell: Callable[[str], str]) -> Sets:
    return tuple(tuple(map(spell, [items] if isinstance(items, str) else map(str, items))) for items in sets)


def as_option(items: Sequence[str]) -> str:
    return repr(",".join(items))
