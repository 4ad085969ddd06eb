"""A result in the caller's hands."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloomtally.baskets.catalog import told_apart
from bloomtally.mining.result import Result

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Mined:
    """Frequent itemsets and rules, with mlxtend's columns plus `count`."""

    result: Result

    def __repr__(self) -> str:
        rules = "" if self.result.rules is None else f" and {len(self.result.rules):,} rules"
        return f"<{len(self.result.counts):,} itemsets{rules} of {self.baskets:,} baskets>"

    @property
    def baskets(self) -> int:
        return self.result.baskets

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know about this result: thresholds chosen, period, error bound."""
        return self.result.notes

    @property
    def counts(self) -> dict[frozenset[str], int]:
        from bloomtally.reports.sets import named

        sets = map(frozenset, named(self.result.itemsets, self.result.names))
        return dict(zip(sets, self.result.counts.tolist(), strict=True))

    @property
    def itemsets(self) -> "pl.DataFrame":
        from bloomtally.reports.frames import itemsets_frame

        return itemsets_frame(self.result)

    @property
    def rules(self) -> "pl.DataFrame":
        from bloomtally.reports.frames import rules_frame

        return rules_frame(self.result)

    def itemsets_to_pandas(self) -> Any:
        """With frozensets, as mlxtend's association_rules takes them."""
        from bloomtally.reports.frames import to_pandas

        return to_pandas(self.itemsets)

    def rules_to_pandas(self) -> Any:
        from bloomtally.reports.frames import to_pandas

        return to_pandas(self.rules)

    def write(
        self,
        itemsets: str | PathLike[str] | None = None,
        rules: str | PathLike[str] | None = None,
        report: str | PathLike[str] | None = None,
        title: str = "bloomtally",
    ) -> None:
        """Tables as .jsonl, .csv or .parquet, and a report as .html."""
        from bloomtally.reports import files

        if itemsets:
            files.write_itemsets(self.result, Path(itemsets))
        if rules:
            files.write_rules(self.result, Path(rules))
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


def displayed(result: Result, display: Mapping[str, str]) -> Result:
    display = told_apart(display, result.names)
    return replace(result, names=[display.get(name, name) for name in result.names])
