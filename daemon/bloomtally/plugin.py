"""Everything that an audit plugin may import. See docs/plugins.md."""

from bloomtally.errors import InputError, LimitError, import_extra
from bloomtally.kernel import kernel, popcount, trailing_zeros
from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.release.hooks import (
    MIN_BLOCK,
    Case,
    EarlierRelease,
    Finding,
    Policy,
    Sample,
    Verdict,
    hookimpl,
)

__all__ = [
    "MIN_BLOCK",
    "Case",
    "EarlierRelease",
    "Finding",
    "InputError",
    "Itemsets",
    "Level",
    "LimitError",
    "Policy",
    "Sample",
    "Verdict",
    "hookimpl",
    "import_extra",
    "kernel",
    "popcount",
    "trailing_zeros",
]
