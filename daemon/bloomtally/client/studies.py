"""A comparison or an explanation in the caller's hands."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bloomtally.analysis.comparing import Differences
from bloomtally.analysis.explaining import Columns, Facts

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Comparison:
    """The rules of two sides, each counted on both, with the surest difference first."""

    differences: Differences

    def __repr__(self) -> str:
        return f"<a comparison of {len(self.differences.p_values):,} rules>"

    def _repr_html_(self) -> str:
        from bloomtally.reports import notebook, sheets

        return notebook.html_of(sheets.of_differences(self.differences, notebook.ROWS), self.notes)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.differences.notes

    @property
    def rules(self) -> pl.DataFrame:
        from bloomtally.reports.frames import differences_frame

        return differences_frame(self.differences)

    def rules_to_pandas(self) -> Any:
        from bloomtally.reports.frames import to_pandas

        return to_pandas(self.rules)

    def write(self, rules: str | PathLike[str]) -> None:
        """As .jsonl, .csv or .parquet."""
        from bloomtally.reports.files import write_frame

        write_frame(self.rules, Path(rules))


@dataclass(frozen=True, repr=False)
class Explanation:
    """One rule. A figure that is undefined, such as the confidence where no basket has the antecedent, is None."""

    facts: Facts

    def __repr__(self) -> str:
        return f"<an explanation of {' + '.join(self.facts.antecedents)} -> {' + '.join(self.facts.consequents)}>"

    def _repr_html_(self) -> str:
        from bloomtally.reports import notebook, sheets

        return notebook.html_of(sheets.of_facts(self.facts), ())

    @property
    def table(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """Baskets with and without the antecedent, each with and without the consequent."""
        return self.facts.cells

    @property
    def figures(self) -> dict[str, Any]:
        """Over all chosen baskets, under the names of the columns of `months` and `groups`."""
        return _frame(self.facts.whole).row(0, named=True)

    @property
    def items(self) -> pl.DataFrame:
        return _frame(self.facts.items)

    @property
    def months(self) -> pl.DataFrame:
        return _frame(self.facts.months)

    @property
    def groups(self) -> pl.DataFrame:
        return _frame(self.facts.groups)

    def to_dict(self) -> dict[str, Any]:
        sides = {"antecedents": list(self.facts.antecedents), "consequents": list(self.facts.consequents)}
        tables = {name: getattr(self, name).to_dicts() for name in ("items", "months", "groups")}
        return sides | self.figures | {"table": list(map(list, self.table))} | tables


def _frame(columns: Columns) -> pl.DataFrame:
    from bloomtally.reports.frames import columns_frame

    return columns_frame(columns)
