"""The audit hook, and the plain data that goes in and comes out. Items are pseudonyms: small integers."""

from dataclasses import dataclass
from typing import Literal

import pluggy

from bloomtally.mining.itemsets import Itemsets, Level
from bloomtally.native.arrays import Indices, Items
from bloomtally.release.earlier import EarlierRelease

PROJECT = "bloomtally"  # Also the entry point group.
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

NO_SETS = Itemsets(0, ())


@dataclass(frozen=True)
class Policy:
    """What the owner asked of a job's releases."""

    base: int = 10  # A published count r stands for r to r + base - 1. On a coarser rung, a multiple of --base.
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
class Case:
    """One release that waits for a verdict."""

    job: str
    policy: Policy
    release: Itemsets  # Rounded: the most that readers would see.
    exact: Itemsets  # The same sets in the same order, with their true counts.
    threshold: int  # A multiple of the base. A set is released if its published count reaches it.
    max_length: int | None  # Longer sets are never released, whatever their count.
    # The sets that missed the threshold though all of their subsets are released; border[i] has those of
    # i + 1 items. Unless `listed`, it leaves out items and pairs that no basket holds.
    border: tuple[Level, ...]
    listed: bool  # The job watches a fixed list: nothing is said of sets outside `release` and `border`.
    sample: Sample  # All of the baskets, where they are few.
    excluded: tuple[int, ...] = ()  # --excluding: nothing is said of these items.
    # The counts that sets were last published with, rounded to this base. A count stays there, or as near as it can,
    # while it is at most min_group - 1 above the true one.
    previous: Itemsets = NO_SETS
    earlier: tuple[EarlierRelease, ...] = ()  # Oldest first.
    same_baskets: tuple[Case, ...] = ()  # The certified releases that have gone out of these very baskets.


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
    # What may pass where this release is held: a coarser one, which is then tried, or one with more baskets.
    cure: Literal["coarser", "later"] | None = None
    rests_on_earlier: bool = False  # Run this audit again if another release goes out before this one.


@hookspec
def bloomtally_audit(case: Case) -> Verdict:
    """Judge a release before it is published. To raise, hang or return anything else holds it."""
    raise NotImplementedError
