"""The owner's terms for a job's releases."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bloomtally.config.options import option
from bloomtally.errors import InputError


@dataclass(frozen=True)
class Terms:
    base: int = option(10, "Released counts are rounded down to multiples of this.")
    min_group: int = option(5, "A reader must not be able to prove a group of fewer baskets than this.")
    uncertified: bool = option(False, "Release without a witness, marked as uncertified.")
    strict: bool = option(False, "Hold a release that cannot be certified, in place of a coarser one.")
    check: tuple[str, ...] = option((), "An audit whose optional part is to run: differencing, reconstruction.")
    hide: tuple[tuple[str, ...], ...] = option((), "A sensitive set to withhold, as comma-separated items.")

    def __post_init__(self) -> None:
        if not 1 <= self.min_group <= self.base <= 1_000_000:
            raise InputError(
                f"--min-group must be from 1 up to --base, not {self.min_group} with a base of {self.base}: "
                "a base of twice the group works best"
            )
        if not all(self.hide):
            raise InputError("--hide needs at least one item")

    def renamed(self, rename: Callable[[str], str]) -> Terms:
        return replace(self, hide=tuple(tuple(map(rename, itemset)) for itemset in self.hide))
