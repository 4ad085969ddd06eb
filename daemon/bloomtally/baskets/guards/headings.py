"""Which first rows of a sample are no baskets: titles and a header."""

import re
from collections.abc import Sequence

from bloomtally.baskets.formats.header import Sample, folded
from bloomtally.baskets.guards.chance import is_odd_row, unnumbered
from bloomtally.baskets.guards.columns import count_up

_BASKET = r"(basket|order|transaction|trans|txn|invoice|receipt|ticket|session|cart|bill)"
_ID = r"(id|no\.?|nr|num|number|#)"
BASKET_NAME = re.compile(rf"{_BASKET}{_ID}?|tid")
BASKETS_NAME = re.compile(rf"{_BASKET}s")
ID_NAME = re.compile(rf"{_BASKET}s?({_ID}s?)?|tid|ids?")
ITEM_NAME = re.compile(
    rf"((line)?item|product|article|sku|stock)(s|\(s\)|name|code|description|list|{_ID})?(purchased|bought)?"
)
QUANTITY_NAME = re.compile("quantity|qty")
NEVER_ITEM = re.compile(rf"{_BASKET}?{_ID}|tid|index|(grand)?total|all")  # Unlike ticket, date or member.
OTHER_NAME = re.compile(
    rf"{_BASKET}?{_ID}|{_BASKET}|tid|index(level\d)?|unnamed:0|(customer|member|user|store){_ID}?"
    rf"|{_BASKET}?(date|time)|timestamp|quantity|qty|price|(grand)?total|all|item\(s\)|"
)
_PARTS = re.compile(r"""[^,;|\[\](){}'"]+""")
_MOST_ROWS = 6


def is_known_header(row: Sequence[str], body: Sample) -> bool:
    """A row with a name such as order_id, or that ends with Item 1, Item 2. None of its words is like a cell below."""
    words = {unnumbered(name) for name in row if name and not name.isdecimal()}
    known = any(pattern.fullmatch(folded(word)) for word in words for pattern in (ID_NAME, ITEM_NAME))
    numbered = count_up(row[-2:]) and not row[-1].isdecimal() and len(body) > 2
    return (known or numbered) and words.isdisjoint(map(unnumbered, set().union(*body)))


def is_frame_header(row: Sequence[str], body: Sample) -> bool:
    """pandas numbers columns from 0, after that of the index, and gives every row as many cells."""
    numbers = list(row[not row[0] :])
    is_full = bool(body) and all(len(other) == len(row) and other != row for other in body)
    return is_full and numbers == [str(number) for number in range(len(numbers))]


def heading_rows(sample: Sample) -> int:
    """How many first rows share no name with the rest, and end with an odd one or at the only gap."""
    sample = [[name.strip() for cell in row for name in _PARTS.findall(cell)] for row in sample]  # Cells may be lists.
    gap = re.fullmatch(rf"( *x{{1,{_MOST_ROWS}}}) +x{{4,}} *", "".join("x" if any(row) else " " for row in sample))
    for end in range(min(_MOST_ROWS, len(sample)), 0, -1):
        is_apart = set().union(*sample[:end]) & set().union(*sample[end:]) <= {""}
        if is_apart and ((gap and gap.end(1) == end) or is_odd_row(sample[end - 1], sample[end:])):
            return end
    return 0
