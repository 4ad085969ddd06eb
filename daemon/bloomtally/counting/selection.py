"""Which baskets a count covers."""

from dataclasses import dataclass

DIGEST_MODULUS = 1 << 62


def hours_between(
    since: int | None, until: int | None, window: int | None, now: float
) -> tuple[int | None, int | None]:
    """A window is that many whole hours, the last of them the present one."""
    end = int(now // 3600) + 1
    return (since, until) if window is None else (end - window, end)


@dataclass(frozen=True)
class Cut:
    """A prefix as it stood at one moment. Amendments and cancellations take effect at their own offsets."""

    offsets: tuple[int, ...]  # For each partition, the first that is not covered.
    retracted: tuple[int, ...] = ()
    incomplete: tuple[int, ...] = ()  # The batches of files that were still being sent.

    @property
    def excluded(self) -> frozenset[int]:
        """The batches whose baskets neither count nor supersede others."""
        return frozenset((*self.retracted, *self.incomplete))


@dataclass(frozen=True)
class Selection:
    """The baskets that stand at a cut, within some hours and groups. None is no bound."""

    cut: Cut
    since: int | None = None
    until: int | None = None
    groups: tuple[int, ...] | None = None
    other_groups: bool = False  # Every group but those.
    gap: tuple[int | None, int | None] | None = None  # Hours to leave out, from the first up to the second.


@dataclass(frozen=True)
class Scope:
    """A selection, and what it held when it was counted. Should baskets be deleted later, the two figures show it."""

    selection: Selection
    baskets: int
    digest: int  # A sum over the baskets of a hash of their place in the log.
