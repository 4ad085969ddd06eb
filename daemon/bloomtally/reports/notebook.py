"""Sheets as HTML, for a notebook. Every cell is text."""

from collections.abc import Iterable
from html import escape

from bloomtally.reports.sheets import Sheet

ROWS = 10
# Notebooks typeset whatever stands between two dollar signs, except within these classes.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


def html_of(sheets: Iterable[Sheet], notes: Iterable[str]) -> str:
    parts = [*map(_table, sheets), *(f"<p>{escape(note)}</p>" for note in notes)]
    return f'<div class="{_NO_MATHS}">{"".join(parts)}</div>'


def _table(sheet: Sheet) -> str:
    sides = ["left"] * len(sheet.labels) + ["right"] * len(sheet.numbers)

    def row(tag: str, cells: Iterable[str]) -> str:
        aligned = zip(sides, cells, strict=True)
        return "".join(
            ["<tr>", *(f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>' for side, cell in aligned), "</tr>"]
        )

    title = f"<p><strong>{escape(sheet.title)}</strong></p>"
    if not sheet.rows:
        return title
    body = "".join(row("td", cells) for cells in sheet.rows)
    return f"{title}<table><thead>{row('th', [*sheet.labels, *sheet.numbers])}</thead><tbody>{body}</tbody></table>"
