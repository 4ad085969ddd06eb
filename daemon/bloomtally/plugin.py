"""Everything that an audit plugin may import. See docs/plugins.md."""

from bloomtally.errors import InputError, LimitError, import_extra
from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.native.arrays import Counts, Indices, Items, Mask, Words, spans, starts_of
from bloomtally.native.lowering import popcount, trailing_zeros
from bloomtally.native.plugin_kernel import kernel
from bloomtally.release.earlier import UNBOUNDED, EarlierRelease, union
from bloomtally.release.hooks import Case, Finding, Policy, Sample, Verdict, hookimpl

__all__ = [
    "UNBOUNDED",
    "Case",
    "Counts",
    "EarlierRelease",
    "Finding",
    "Indices",
    "InputError",
    "Items",
    "Itemsets",
    "Level",
    "LimitError",
    "Mask",
    "Policy",
    "Sample",
    "Verdict",
    "Words",
    "hookimpl",
    "import_extra",
    "kernel",
    "popcount",
    "spans",
    "starts_of",
    "trailing_zeros",
    "union",
]
