"""The verdicts of all audits on one case."""

from collections.abc import Collection
from dataclasses import dataclass, field

from bloomtally.release.hooks import Finding, Policy, Verdict


@dataclass(frozen=True)
class Judgement:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    # For each plugin that gave no verdict of its own: "crash", "timeout" or "error".
    failed: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def holders(self) -> list[str]:
        return [name for name, verdict in self.verdicts.items() if verdict.outcome != "passed"]

    @property
    def passed(self) -> bool:
        return not self.holders

    @property
    def cures(self) -> set[str | None]:
        return {self.verdicts[name].cure for name in self.holders}

    @property
    def certified(self) -> bool:
        return any(verdict.certified for verdict in self.verdicts.values())

    def require(self, policy: Policy, loaded: Collection[str]) -> None:
        """Hold the release where the owner asked for something that no audit saw to."""
        for name in sorted(policy.requested.difference(loaded)):
            self.verdicts[name] = undecided("The audit was asked for but is not loaded.", "remove it from --check")
        if not self.passed:
            return
        withheld = {frozenset(itemset) for verdict in self.verdicts.values() for itemset in verdict.withhold}
        enable = "have the operator enable one (see `bloomtally plugins`)"
        if not withheld.issuperset(map(frozenset, policy.hidden)):
            self.verdicts["--hide"] = undecided("No audit that checks hidden sets is loaded.", enable)
        if policy.certify and not self.certified:
            remedy = f"{enable}, or use --uncertified"
            self.verdicts["--min-group"] = undecided("No audit that certifies is loaded.", remedy)


def undecided(reason: str, remedy: str) -> Verdict:
    return Verdict("undecided", (Finding(reason),), remedy)
