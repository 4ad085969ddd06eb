"""Numbering the cells of many batches. Only a spelling that is new becomes a Python string.

Cells are found by polars' hash of them and then compared, which takes a quarter of the time of its categoricals.
"""

import secrets
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from bloomtally.baskets.cells.series import as_text, distinct
from bloomtally.native.arrays import Indices, Items, Words
from bloomtally.native.kernel import kernel


@kernel
def _find(cells: Words, slots: Items, hashes: Words, known: int, places: Items, new: Indices) -> tuple[int, int]:
    """Each cell's place among the hashes, until those are full. Returns the cells done and the hashes known."""
    last = np.uint64(len(slots) - 1)
    for cell in range(len(cells)):
        slot = cells[cell] & last
        while slots[slot] >= 0 and hashes[np.uint32(slots[slot])] != cells[cell]:
            slot = (slot + np.uint64(1)) & last
        if slots[slot] < 0:
            if known == len(hashes):
                return cell, known
            slots[slot] = known
            hashes[known] = cells[cell]
            new[known] = cell
            known += 1
        places[cell] = slots[slot]
    return len(cells), known


class Spellings:
    def __init__(self, number: Callable[[Iterable[str]], Items]) -> None:
        self._number = number
        self._clear(1 << 15)

    def _clear(self, room: int) -> None:
        self._seed = secrets.randbits(64)
        self._slots = np.full(8 * room, -1, np.int32)
        self._hashes = np.empty(room, np.uint64)
        self._texts = pl.Series(dtype=pl.String)
        self._numbers = np.empty(0, np.int32)

    def numbers(self, column: pl.Series) -> Items:
        if column.dtype.is_numeric():
            spellings, places = distinct(column)
            return self._number(spellings)[places]
        text = as_text(column).fill_null("")
        places = np.empty(len(text), np.int32)
        while not self._place(text, places):
            self._clear(4 * len(self._hashes))
        return self._numbers.take(places)

    def _place(self, text: pl.Series, places: Items) -> bool:
        """False if there is no room, or two spellings have one hash."""
        before = len(self._numbers)
        firsts = np.empty(len(self._hashes), np.int64)
        done, known = _find(text.hash(self._seed).to_numpy(), self._slots, self._hashes, before, places, firsts)
        if done < len(text):
            return False
        new = text.gather(firsts[before:known]).to_list()
        if new:
            self._texts = pl.concat([self._texts, pl.Series(new)], rechunk=True)
        if not self._texts.gather(places.view(np.uint32)).equals(text):
            return False
        self._numbers = np.concatenate([self._numbers, self._number(new)])
        return True
