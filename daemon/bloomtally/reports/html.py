"""The report: one page that holds its own data, style and scripts, and loads nothing.

Names reach the page only as JSON, and the scripts show them only as text.
"""

import base64
import hashlib
import html
from importlib.resources import files
from pathlib import Path
from string import Template

import msgspec
import numpy as np

from bloomtally.mining.measures import measures
from bloomtally.mining.result import Result, Rules
from bloomtally.native.arrays import Floats, Items
from bloomtally.reports.files import check_target, replacing
from bloomtally.reports.sets import by_name

MOST_RULES = 200_000

_MEASURES = ("support", "confidence", "lift", "leverage", "conviction", "p_adjusted")
_SCRIPTS = ("common.js", "table.js", "plot.js", "graph.js", "main.js")


def write_report(result: Result, path: Path, title: str) -> None:
    check_target(path, (".html",))
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    page = Template(_asset("page.html")).substitute(
        title=html.escape(title),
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
    rules, notes = result.rules or _no_rules(), list(result.notes)
    total = len(rules)
    if total > MOST_RULES:
        rules = rules.take(np.arange(MOST_RULES))
        notes.append(f"This page holds the first {MOST_RULES:,} of {total:,} rules. --rules FILE writes them all.")
    # Only the items of these rules are named, since a page gets passed on.
    used = np.setdiff1d(np.union1d(rules.antecedents, rules.consequents), [-1])
    names = [result.names[item] for item in used]

    def sets(side: Items) -> list[list[int]]:
        renumbered = np.where(side < 0, -1, np.searchsorted(used, side)).astype(np.int32)
        return [[item for item in row if item >= 0] for row in by_name(renumbered, names).tolist()]

    values = measures(rules, result.baskets, result.base)
    return {
        "totals": {
            "baskets": result.baskets,
            "minCount": result.min_count,
            "itemsets": len(result.counts),
            "rules": total,
        },
        "notes": notes,
        "names": names,
        "antecedents": sets(rules.antecedents),
        "consequents": sets(rules.consequents),
        "measures": {"count": rules.counts.tolist()} | {name: _numbers(values[name]) for name in _MEASURES},
    }


def _no_rules() -> Rules:
    sets, counts = np.empty((0, 1), np.int32), np.empty(0, np.int64)
    return Rules(sets, sets, counts, counts, counts, 0)


def _numbers(values: Floats) -> list[float | str]:
    """JSON has no infinity, so that goes as text. An undefined value becomes null."""
    return ["Infinity" if value == np.inf else float(f"{value:.7g}") for value in values.tolist()]
