"""A result in the caller's hands."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloomtally.analysis.recommending import Offer, Recommender
from bloomtally.baskets.catalog import told_apart
from bloomtally.baskets.chunk import canonical
from bloomtally.baskets.vocabulary import text_of
from bloomtally.mining.result import Result

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Mined:
    """Frequent itemsets and rules, with mlxtend's columns plus `count`."""

    result: Result

    def __repr__(self) -> str:
        held = [f"{len(self.result.counts):,} itemsets"] * self.result.has_itemsets
        held += [] if self.result.rules is None else [f"{len(self.result.rules):,} rules"]
        return f"<{' and '.join(held)} of {self.baskets:,} baskets>"

    def _repr_html_(self) -> str:
        from bloomtally.reports import notebook, sheets

        shown = sheets.of_result(self.result, notebook.ROWS, " (.{} has them all)")
        return notebook.html_of(shown[::-1], [f"{self.baskets:,} baskets.", *self.notes])

    @property
    def baskets(self) -> int:
        return self.result.baskets

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know about this result: thresholds chosen, groups, period, unknown items."""
        return self.result.notes

    @property
    def counts(self) -> dict[frozenset[str], int]:
        from bloomtally.reports.sets import named

        sets = map(frozenset, named(self.result.itemsets, self.result.names))
        return dict(zip(sets, self.result.counts.tolist(), strict=True))

    @property
    def itemsets(self) -> pl.DataFrame:
        from bloomtally.reports.frames import itemsets_frame

        return itemsets_frame(self.result)

    @property
    def rules(self) -> pl.DataFrame:
        from bloomtally.reports.frames import rules_frame

        return rules_frame(self.result)

    def itemsets_to_pandas(self) -> Any:
        """With frozensets, as mlxtend's association_rules takes them."""
        from bloomtally.reports.frames import to_pandas

        return to_pandas(self.itemsets)

    def rules_to_pandas(self) -> Any:
        from bloomtally.reports.frames import to_pandas

        return to_pandas(self.rules)

    def recommend(self, basket: str | Iterable[str], top: int = 5) -> list[Offer]:
        """The items to offer beside these, best first. Items that no rule knows are passed over."""
        items = [basket] if isinstance(basket, str) else basket
        return self._recommender.offers((canonical(text_of(item)) for item in items), top)

    @cached_property
    def _recommender(self) -> Recommender:
        return Recommender(self.result, self.result.required_rules())

    def write(
        self,
        itemsets: str | PathLike[str] | None = None,
        rules: str | PathLike[str] | None = None,
        report: str | PathLike[str] | None = None,
        title: str | None = None,
    ) -> None:
        """Tables as .jsonl, .csv or .parquet, each with its record beside it, and a report as .html."""
        from bloomtally.reports import files
        from bloomtally.reports.records import write_record

        if itemsets:
            files.write_itemsets(self.result, Path(itemsets))
            write_record(self.result, "itemsets", Path(itemsets))
        if rules:
            files.write_rules(self.result, Path(rules))
            write_record(self.result, "rules", Path(rules))
        if report:
            from bloomtally.reports.html import write_report

            write_report(self.result, Path(report), title)


@dataclass(frozen=True, repr=False)
class Released(Mined):
    """One release of a standing job. Its counts are rounded."""

    job: str
    number: int
    published: datetime
    since: datetime | None
    until: datetime | None
    certified: bool
    key: str = ""  # The id of the owner's key.
    max_length: int | None = None  # Longer sets were left out.
    withdraws: tuple[int, ...] = ()  # The numbers of earlier releases that turned out wrong.
    is_notice: bool = False  # It only withdraws, and has no baskets.

    @property
    def rung(self) -> tuple[int, int | None]:
        """Releases on different rungs leave different things out."""
        return self.result.base, self.max_length


def displayed(result: Result, display: Mapping[str, str]) -> Result:
    display = told_apart(display, result.names)

    def show(name: str) -> str:
        return display.get(name, name)

    origin = replace(result.origin, query=result.origin.query and result.origin.query.renamed(show))
    return replace(result, names=list(map(show, result.names)), origin=origin)
