"""The Python API's keyword arguments: the command line's options, under the same names."""

import dataclasses
from collections.abc import Iterable, Mapping, Sized
from datetime import date
from fractions import Fraction
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypedDict

from bloomtally.errors import InputError

type Share = float | str | Fraction
type Names = str | Iterable[str]


class QueryKeywords(TypedDict, total=False):
    min_support: Share
    min_count: int
    top: int
    min_confidence: Share
    max_length: int
    closed: bool
    maximal: bool
    containing: Names
    excluding: Names
    antecedent: Names
    consequent: Names
    in_antecedent: Names
    in_consequent: Names
    not_in_antecedent: Names
    not_in_consequent: Names
    where: Names
    non_redundant: bool
    sort: str
    rules: bool


class ReadKeywords(TypedDict, total=False):
    layout: Literal["lines", "wide", "onehot", "attributes"]
    basket: Names
    item: str
    quantity: str
    time: str
    time_format: str
    group: str
    ignore_column: Names
    separator: str
    item_separator: str
    missing: Names
    no_header: bool
    counts: bool
    blank_id: Literal["above", "skip"]
    shared_ids: Literal["join", "separate"]
    encoding: str
    sheet: str
    catalog: str | PathLike[str] | Any  # Or a frame.
    level: str
    catalog_item: str
    catalog_name: str
    order_id: str | Iterable[str | int | None]
    bins: Names | Mapping[str, int | Iterable[float]]


class PeriodKeywords(TypedDict, total=False):
    in_group: Names
    since: str | date
    until: str | date
    window: str


class AskKeywords(QueryKeywords, PeriodKeywords, total=False):
    pass


class MineKeywords(AskKeywords, ReadKeywords, total=False):
    pass


class VersusKeywords(TypedDict, total=False):
    versus_rest: bool
    versus_group: Names
    versus_since: str | date
    versus_until: str | date


class CatalogKeywords(TypedDict, total=False):
    catalog: str | PathLike[str] | Any  # Or a frame.
    catalog_item: str
    catalog_name: str


class LoadKeywords(QueryKeywords, CatalogKeywords, total=False):
    pass


class CompareKeywords(MineKeywords, VersusKeywords, total=False):
    pass


class AskCompareKeywords(AskKeywords, VersusKeywords, CatalogKeywords, total=False):
    pass


class AskMineKeywords(AskKeywords, CatalogKeywords, total=False):
    pass


class AskExplainKeywords(PeriodKeywords, CatalogKeywords, total=False):
    pass


class ExplainKeywords(PeriodKeywords, ReadKeywords, total=False):
    pass


class JobKeywords(QueryKeywords, total=False):
    base: int
    min_group: int
    uncertified: bool
    strict: bool
    check: Names
    hide: Iterable[Iterable[str]]


def build(keywords: Mapping[str, Any], *kinds: type[Any]) -> list[Any]:
    """Share the keywords out among these dataclasses."""
    values = given(keywords, *kinds)
    names = ({field.name for field in dataclasses.fields(kind)} for kind in kinds)
    return [
        kind(**{name: values[name] for name in own & values.keys()}) for kind, own in zip(kinds, names, strict=True)
    ]


def names_of(names: Names) -> tuple[str, ...]:
    return _plain(names, tuple[str, ...])


def given(keywords: Mapping[str, Any], *kinds: type[Any]) -> dict[str, Any]:
    """The keywords as values for the fields of these dataclasses. One that none of them takes is an error."""
    types = {field.name: field.type for kind in kinds for field in dataclasses.fields(kind)}
    if unknown := set(keywords).difference(types):
        raise InputError(f"there is no option called {min(unknown)!r}")
    if isinstance(groups := keywords.get("in_group"), Sized) and not len(groups):
        raise InputError("in_group lists no group: name at least one, or leave it out")
    return {name: _plain(value, types[name]) for name, value in keywords.items() if value is not None}


def _plain(value: Any, kind: Any) -> Any:
    if kind == tuple[tuple[str, ...], ...]:
        return tuple(_plain(names, tuple[str, ...]) for names in value)
    if kind == tuple[str, ...] and isinstance(value, Mapping):  # bins={"age": 4}, or {"age": [18, 65]}.
        cuts = {name: "".join(f"{cut}," for cut in how) for name, how in value.items() if isinstance(how, Iterable)}
        return tuple(f"{name}={cuts.get(name, how)}" for name, how in value.items())
    if kind == tuple[str, ...]:
        return tuple(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else (str(value),)
    if kind == str | None:
        return str(value)  # 0.07 means 7/100, not the nearest binary fraction.
    if isinstance(value, Integral) and kind in (int, int | None):
        return int(value)
    return Path(value) if kind == Path | None and isinstance(value, str | PathLike) else value
