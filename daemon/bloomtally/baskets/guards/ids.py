"""Rows with one id are merged, so no id may be rounded, or stand for none."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from shlex import quote

from bloomtally.baskets.guards.chance import ENOUGH_ROWS
from bloomtally.errors import InputError

_SPREADSHEET_DIGITS = 15
_NO_NUMBER = re.compile(r"\D+|[-0]+|-1")


def rounded_error(text: object, noun: str) -> InputError:
    return InputError(f"a spreadsheet or a float has rounded the {noun} {str(text)!r}: export the ids again, as text")


def check_unrounded(ids: Iterable[str], noun: str) -> None:
    """Refuse long ids that were rounded and then written in full. One such id is chance, but not all of many."""
    long = sorted({int(text) for text in ids if text.isdecimal() and _SPREADSHEET_DIGITS < len(text) < 40})
    if len(long) < ENOUGH_ROWS or long[0] < 10**_SPREADSHEET_DIGITS:
        return
    digits = max(len(str(number).rstrip("0")) for number in long)
    floats = all(number > 2**54 and number in (float(number), Decimal(repr(float(number)))) for number in long)
    times = all(number % 1000 == 0 for number in long)  # Epoch times end in zeros of their own.
    if digits == _SPREADSHEET_DIGITS or (floats and not times):
        raise rounded_error(long[0], noun)


def check_no_stand_in(ids: Sequence[str], noun: str) -> None:
    """Refuse an id such as 'guest' or '0' that recurs among ids which are nothing like it."""
    odd = Counter(filter(_NO_NUMBER.fullmatch, ids))
    recurring = sorted(text for text, uses in odd.items() if uses > 1)
    others = set(ids) - {"", *odd} if recurring else set()
    for text in recurring if len(others) >= 3 * len(odd) else ():
        if not _could_be_one_of(text, others):
            raise InputError(
                f"the {noun} {text!r:.60} recurs and is unlike the others, so it seems to stand for none: "
                f"pass --missing={quote(text)}, or give those rows ids of their own"
            )


def _could_be_one_of(text: str, others: set[str]) -> bool:
    """A count may start at zero, and a random code may happen to have no digit."""
    if "0" in text:
        return any(len(other.lstrip("0")) < 3 for other in others)
    return set(text) <= set().union(*others) and len(text) in set(map(len, others))
