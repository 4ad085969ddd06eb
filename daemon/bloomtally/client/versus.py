"""The other side of a comparison."""

import re
from dataclasses import dataclass, replace

from bloomtally.analysis.part import Part
from bloomtally.client.period import Period
from bloomtally.config.options import option
from bloomtally.errors import InputError


@dataclass(frozen=True)
class Versus:
    """What it leaves unsaid, the groups or the period, is as on the first side."""

    versus_rest: bool = option(False, "Against the other groups, or with no --in-group, against all other times.")
    versus_group: tuple[str, ...] = option((), "Against this group; repeatable.")
    versus_since: str | None = option(None, "Against the baskets from this hour on.")
    versus_until: str | None = option(None, "Against the baskets before this hour.")

    def __post_init__(self) -> None:
        if self.versus_rest == (self._period() != Period()):
            raise InputError("name one other side: --versus-rest, or --versus-group, --versus-since and --versus-until")

    def _period(self) -> Period:
        try:
            return Period(in_group=self.versus_group, since=self.versus_since, until=self.versus_until)
        except InputError as error:
            raise InputError(re.sub(r"(--)(?:in-)?", r"\1versus-", str(error))) from None

    def check(self, period: Period) -> None:
        """Before long work starts."""
        if self.versus_rest and period == Period():
            raise InputError("nothing is left for --versus-rest: choose the first side with --in-group or a period")

    def other_than(self, this: Part) -> Part:
        if self.versus_rest:
            return replace(this, other_groups=True) if this.groups else replace(this, other_hours=True)
        since, until, _ = self._period().hours()
        other = this if since is None and until is None else replace(this, since=since, until=until)
        return replace(other, groups=self._period().groups or this.groups)
