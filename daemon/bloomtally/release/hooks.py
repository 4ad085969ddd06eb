"""The audit hook, and the plain data that goes in and comes out. Items are pseudonyms: small integers."""

from dataclasses import dataclass
from typing import Literal

import pluggy

from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.native.arrays import Counts, Indices, Items

PROJECT = "bloomtally"  # Also the entry point group.
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

MIN_BLOCK = 100
"""The fewest baskets in a block. Releases differ by whole blocks."""


@dataclass(frozen=True)
class Policy:
    """What the owner asked of a job's releases."""

    base: int = 10  # --base: a published count r stands for r to r + base - 1.
    min_group: int = 5  # --min-group
    certify: bool = True  # False with --uncertified: the release goes out without a witness, and says so.
    hidden: tuple[tuple[int, ...], ...] = ()  # --hide
    requested: frozenset[str] = frozenset()  # --check NAME: audits asked to run their optional part.
    budget: float = 20.0  # Seconds that one audit may search. Well past it, the audit is killed.


@dataclass(frozen=True)
class Sample:
    """Some of the true baskets, each at most once. Basket i holds items[starts[i]:starts[i + 1]]."""

    starts: Indices
    items: Items


@dataclass(frozen=True)
class EarlierRelease:
    """A recent release of any job of this prefix."""

    job: str
    number: int
    base: int
    baskets: int  # Rounded, like the counts.
    counts: dict[tuple[int, ...], int]
    blocks: Indices


@dataclass(frozen=True)
class Case:
    """One release that waits for a verdict."""

    job: str
    policy: Policy
    release: Itemsets  # Rounded: the most that readers would see.
    exact: Itemsets  # The same sets in the same order, with their true counts.
    threshold: int  # A multiple of the base. A set is released if its true count reaches it.
    max_length: int | None  # Longer sets are never released, whatever their count.
    # The sets that missed the threshold though all of their subsets are released; border[i] has those of
    # i + 1 items. Unless `listed`, it leaves out items and pairs that no basket holds.
    border: tuple[Level, ...]
    listed: bool  # The job watches a fixed list: nothing is said of sets outside `release` and `border`.
    sample: Sample  # All of the baskets, where they are few.
    blocks: Indices  # The numbers of the blocks covered, ascending, in the prefix's one sequence.
    block_sizes: Counts
    earlier: tuple[EarlierRelease, ...] = ()  # Oldest first.


@dataclass(frozen=True)
class Finding:
    """A sentence for the owner. Where the text has {0}, {1} and so on, the owner sees that set's names."""

    text: str
    sets: tuple[tuple[int, ...], ...] = ()


Outcome = Literal["passed", "disclosing", "undecided"]


@dataclass(frozen=True)
class Verdict:
    """Anything but "passed" holds the release."""

    outcome: Outcome
    findings: tuple[Finding, ...] = ()
    remedy: str = ""  # The setting that would let a held release pass.
    withhold: tuple[tuple[int, ...], ...] = ()  # Sets to leave out, with their supersets and rules.
    certified: bool = False  # A witness was found and checked.


@hookspec
def bloomtally_audit(case: Case) -> Verdict:
    """Judge a release before it is published. To raise, hang or return anything else holds it."""
    raise NotImplementedError
