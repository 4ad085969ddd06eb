"""Findings in words."""

from collections.abc import Iterable
from itertools import islice

from bloomtally.plugin import Finding
from bloomtally_audits.inverse import Bounds, Group

MAX_FINDINGS = 20


def group_finding(group: Group, bounds: Bounds, before: str = "", after: str = "") -> Finding:
    """Such as "2 baskets have tea and rum but no milk". Each item is a set of its own, to be named alone."""
    places = [f"{{{place}}}" for place in range(len(group.items))]
    present = _listed(places[: len(group.present)], "and")
    absent = _listed(places[len(group.present) :], "or")
    if bounds.low != bounds.high:
        subject = f"{bounds.low:,} to {bounds.high:,} baskets have"
    else:
        subject = "1 basket has" if bounds.low == 1 else f"{bounds.low:,} baskets have"
    if present and absent:
        what = f"{present} but no {absent}"
    else:
        what = present or (f"no {absent}" if absent else "been counted")
    return Finding(f"{before}{subject} {what}{after}", tuple((item,) for item in group.present + group.absent))


def first_of(findings: Iterable[Finding], total: int) -> tuple[Finding, ...]:
    shown = tuple(islice(findings, MAX_FINDINGS))
    return (*shown, Finding(f"and {total - len(shown):,} more like these")) if total > len(shown) else shown


def _listed(words: list[str], joint: str) -> str:
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)
