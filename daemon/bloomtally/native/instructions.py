"""What kernels can do beyond Python: single instructions on a word, and on lanes, which are eight words as one value.

numba's own vectoriser handles long loops, but not the short, scattered runs of words that filters are made of.
LLVM picks the widest vectors that the processor has.
"""

from collections.abc import Callable
from typing import Any, NewType

LANES = 8
Lanes = NewType("Lanes", object)


class Instruction:
    """It stands for the intrinsic of this name in `lowering`, which imports numba."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"only a kernel can call {self.name}")


popcount: Callable[[Any], int] = Instruction("popcount")
trailing_zeros: Callable[[Any], int] = Instruction("trailing_zeros")

# These take a contiguous array and an index into it, which is counted flat and never checked.
load: Callable[[Any, Any], Lanes] = Instruction("load")
store: Callable[[Any, Any, Lanes], None] = Instruction("store")
prefetch: Callable[[Any, Any], None] = Instruction("prefetch")
word_at: Callable[[Any, Any], Any] = Instruction("word_at")  # Eight bytes, wherever they start.
bytes_like: Callable[[Any, Any, Any], Any] = Instruction("bytes_like")  # Of 64 bytes, a bit for each that equals one.
beyond: Callable[[Any, Any, Any], Any] = Instruction("beyond")  # Of 64 numbers, those at least so far from zero.

spread: Callable[[Any], Lanes] = Instruction("spread")  # One word, eight times.
both: Callable[[Lanes, Lanes], Lanes] = Instruction("both")
either: Callable[[Lanes, Lanes], Lanes] = Instruction("either")
occupied: Callable[[Lanes], Any] = Instruction("occupied")  # A bit for each word that is not zero.
plus: Callable[[Lanes, Lanes], Lanes] = Instruction("plus")
lane_ones: Callable[[Lanes], Lanes] = Instruction("lane_ones")  # Each word's popcount.
summed: Callable[[Lanes], int] = Instruction("summed")
