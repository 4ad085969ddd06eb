"""Results as tables on a terminal."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bloomtally.mining.measures import measures
from bloomtally.mining.result import Result, Rules
from bloomtally.reports.sets import named
from bloomtally.reports.text import printable

_PIPE_WIDTH = 200  # Off a terminal, keep a row on one line for grep.


def terminal() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def set_text(names: Iterable[str]) -> str:
    """Names that a terminal will not act on, quoted where a comma would make one look like two."""
    return ", ".join(f'"{name}"' if "," in name else name for name in map(printable, names))


def share(value: float) -> str:
    """A percentage with one decimal, or as many as show two digits."""
    return f"{value:.{max(1, -1 - math.floor(math.log10(value))) if value > 0 else 1}%}"


def print_table(
    console: Console, title: str, sets: Sequence[str], numbers: Sequence[str], rows: Iterable[Sequence[str]]
) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in sets:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(title, style="bold", soft_wrap=True)
    if table.row_count:
        console.print(table)


def _title(noun: str, total: int, limit: int, option: str) -> str:
    if total > limit:
        return f"The first {limit:,} of {total:,} {noun}s (write them all with {option} FILE.csv)"
    return f"{total:,} {noun}{'s' * (total > 1)}" if total else f"No {noun}s"


def _rule_rows(result: Result, rules: Rules) -> Iterable[Sequence[str]]:
    values = measures(rules, result.baskets, result.base)
    return zip(
        map(set_text, named(rules.antecedents, result.names)),
        map(set_text, named(rules.consequents, result.names)),
        (f"{count:,}" for count in rules.counts),
        map(share, values["support"]),
        map(share, values["confidence"]),
        (f"{lift:,.2f}" for lift in values["lift"]),
        strict=True,
    )


def print_result(result: Result, limit: int = 20) -> None:
    """The first itemsets, then the first rules if there are to be any. The notes are the caller's to show."""
    console = terminal()
    rows = (
        (set_text(names), f"{count:,}", share(count / result.baskets))
        for names, count in zip(named(result.itemsets[:limit], result.names), result.counts, strict=False)
    )
    title = _title("frequent itemset", len(result.counts), limit, "--itemsets")
    print_table(console, title, ["itemset"], ["count", "support"], rows)
    if result.rules is not None:
        shown = result.rules.take(np.arange(min(limit, len(result.rules))))
        console.print()
        print_table(
            console,
            _title("rule", len(result.rules), limit, "--rules"),
            ["if", "then"],
            ["count", "support", "confidence", "lift"],
            _rule_rows(result, shown),
        )
