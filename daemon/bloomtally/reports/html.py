"""The report: one page that holds its own data, style and scripts, and loads nothing.

Names reach the page only as JSON, and the scripts show them only as text. A page gets passed on, so it never shows
a result's notes, which may hold an audit's findings.
"""

import base64
import hashlib
import html
from importlib.resources import files
from pathlib import Path
from string import Template

import msgspec
import numpy as np

from bloomtally.mining.measures import measure_range, measures
from bloomtally.mining.result import Result, Rules
from bloomtally.native.arrays import Floats, Items
from bloomtally.reports.coverage import coverage
from bloomtally.reports.files import check_target, replacing
from bloomtally.reports.sets import by_name

MOST_RULES = 200_000

_MEASURES = ("support", "confidence", "lift", "leverage", "conviction", "p_value", "p_adjusted")
_SCRIPTS = ("common", "heading", "filters", "table", "sharing", "plot", "layout", "graph", "main")


def write_report(result: Result, path: Path, title: str | None = None) -> None:
    check_target(path, (".html",))
    style, script = _asset("page.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    page = Template(_asset("page.html")).substitute(
        title=html.escape(title or result.origin.title),
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}",
        style=style,
        script=script,
        data=msgspec.json.encode(_data(result)).decode().replace("<", "\\u003c"),
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _asset(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _data(result: Result) -> dict[str, object]:
    rules = result.rules or _no_rules()
    covers = coverage(result)
    total = len(rules)
    if total > MOST_RULES:
        rules = rules.take(np.arange(MOST_RULES))
        covers.append(f"This page holds the first {MOST_RULES:,} of {total:,} rules. --rules FILE writes them all.")
    # Only the items of these rules are named.
    used = np.setdiff1d(np.union1d(rules.antecedents, rules.consequents), [-1])
    names = [result.names[item] for item in used.tolist()]

    def sets(side: Items) -> list[list[int]]:
        renumbered = np.where(side < 0, -1, np.searchsorted(used, side)).astype(np.int32)
        return [[item for item in row if item >= 0] for row in by_name(renumbered, names).tolist()]

    totals = {"baskets": result.baskets, "minCount": result.min_count, "itemsets": len(result.counts), "rules": total}
    if not result.has_itemsets:
        del totals["itemsets"]
    return {
        "totals": totals,
        "base": result.base,
        "covers": covers,
        "names": names,
        "antecedents": sets(rules.antecedents),
        "consequents": sets(rules.consequents),
        "measures": _measures(rules, result.baskets, result.base),
    }


def _measures(rules: Rules, baskets: int, base: int) -> dict[str, object]:
    """Rounded counts give ranges. Their page leaves out the measures that say little as a range."""
    counts = {
        "count": rules.counts,
        "antecedent_count": rules.antecedent_counts,
        "consequent_count": rules.consequent_counts,
    }
    shown = [name for name in _MEASURES if base == 1 or name not in ("leverage", "conviction")]
    values = {name: measures(rules, baskets, base, only=name)[name] for name in shown}
    if base > 1:
        for name, column in list(counts.items()):
            counts |= {f"{name}_at_least": column - rules.slack, f"{name}_at_most": column + base - 1}
        for name in ("support", "confidence", "lift"):
            values[f"{name}_at_least"], values[f"{name}_at_most"] = measure_range(rules, baskets, base, name)
    columns: dict[str, object] = {name: column.tolist() for name, column in counts.items()}
    return columns | {name: _numbers(column) for name, column in values.items()}


def _no_rules() -> Rules:
    sets, counts = np.empty((0, 1), np.int32), np.empty(0, np.int64)
    return Rules(sets, sets, counts, counts, counts, 0)


def _numbers(values: Floats) -> list[float | str]:
    """JSON has no infinity, so that goes as text. An undefined value becomes null."""
    return ["Infinity" if value == np.inf else float(f"{value:.9g}") for value in values.tolist()]
