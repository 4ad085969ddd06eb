"""One release, from a counter to what readers get. A job, its dry run and `mine FILE --release` all come here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol

from bloomtally.errors import LimitError
from bloomtally.mining.result import Result
from bloomtally.release.drafts import Draft, Ground, Request
from bloomtally.release.earlier import EarlierRelease
from bloomtally.release.hooks import Case, Finding, Verdict
from bloomtally.release.judgement import Judgement
from bloomtally.release.kept import last_published
from bloomtally.release.marks import Cover
from bloomtally.release.rungs import Rung, best_rung
from bloomtally.release.tables import Footprint, Table

RUNGS = "rungs"  # The name, among the verdicts, of what the owner is told about a coarser release.


class Judge(Protocol):
    def judge(self, case: Case, only: Sequence[str] | None = None) -> Judgement:
        """The verdicts of all audits, or of `only` these."""


@dataclass(frozen=True)
class Placing[Cut]:
    """Where a release stands among the earlier ones of its prefix."""

    cover: Cover[Cut]
    position: int
    footprints: Sequence[Footprint[Cut]]
    rung: Rung | None = None  # To start on, where the job is known to need a coarser one.
    overdue: bool = False  # It has waited long enough for an audit that said "later".


@dataclass(frozen=True)
class Outcome:
    judgement: Judgement
    draft: Draft
    case: Case

    def result(self) -> Result:
        withheld = [itemset for verdict in self.judgement.verdicts.values() for itemset in verdict.withhold]
        return self.draft.result([*self.case.policy.hidden, *withheld])

    def table(self) -> Table:
        return self.draft.table(self.judgement.certified)


def release[Cut](request: Request, ground: Ground, audits: Judge, placing: Placing[Cut] | None = None) -> Outcome:
    """The rung that keeps the most and passes its audits, or else the first that was tried, which is held."""
    earlier = _earlier(ground, placing)
    previous = last_published(_leading_up(placing, earlier))
    same_baskets = _same_baskets(ground, placing)

    @cache
    def draft(rung: Rung) -> Draft:
        return Draft(ground, request, rung, previous)

    @cache
    def attempt(rung: Rung) -> Outcome:
        case = draft(rung).case(earlier, same_baskets)
        return Outcome(audits.judge(case), draft(rung), case)

    def size(rung: Rung) -> int:
        try:
            return len(draft(rung).release)
        except LimitError:
            return -1

    first = attempt((placing and placing.rung) or request.finest)
    cures = {"coarser", "later"} if placing and placing.overdue else {"coarser"}
    if request.terms.strict or first.judgement.failed or not first.judgement.cures & cures:
        return first
    best = best_rung(request.finest, size, lambda rung: attempt(rung).judgement.passed)
    return first if best is None else _explained(attempt(best), first)


def still_passes[Cut](outcome: Outcome, ground: Ground, audits: Judge, placing: Placing[Cut]) -> bool:
    """Whether the audits that look at earlier releases pass this one beside a longer history."""
    again = [name for name, verdict in outcome.judgement.verdicts.items() if verdict.rests_on_earlier]
    return audits.judge(replace(outcome.case, earlier=_earlier(ground, placing)), again).passed


def _earlier[Cut](ground: Ground, placing: Placing[Cut] | None) -> tuple[EarlierRelease, ...]:
    if placing is None:
        return ()
    return tuple(past.seen_from(placing.cover, ground.number_of) for past in placing.footprints)


def _leading_up[Cut](placing: Placing[Cut] | None, earlier: Sequence[EarlierRelease]) -> list[EarlierRelease]:
    """The releases that these baskets grew out of, oldest first. Those of the same baskets have the last word."""
    if placing is None:
        return []
    order = [(past.mark.cover.digest == placing.cover.digest, past.mark.position) for past in placing.footprints]
    ordered = sorted(zip(order, earlier, strict=True), key=lambda entry: entry[0])
    before = [past for (same, at), past in ordered if not same and past.same_start and at <= placing.position]
    return before and [*before, *(past for (same, _), past in ordered if same)]


def _same_baskets[Cut](ground: Ground, placing: Placing[Cut] | None) -> list[Case]:
    if placing is None:
        return []
    same = (past for past in placing.footprints if past.mark.cover.digest == placing.cover.digest)
    # Jobs often differ only in what they show of one table.
    distinct = {_terms_of(past.table): past for past in same if past.table.certified}
    return [Draft.again(ground, past.mark.job, past.table).case() for past in distinct.values()]


def _terms_of(table: Table) -> str:
    return repr((table.rung, table.threshold, table.min_group, table.excluding, table.candidates))


def _explained(coarser: Outcome, held: Outcome) -> Outcome:
    """With the findings that made the release coarser, for the owner."""
    kept = Finding(
        f"this release has {len(coarser.case.release):,} sets. One of {len(held.case.release):,} was held by "
        f"{', '.join(held.judgement.holders)}; --strict would wait for that one"
    )
    causes = [finding for name in held.judgement.holders for finding in held.judgement.verdicts[name].findings[:3]]
    told = Verdict("passed", (kept, *(replace(cause, text=f"in that one, {cause.text}") for cause in causes)))
    verdicts = {RUNGS: told} | coarser.judgement.verdicts
    return replace(coarser, judgement=replace(coarser.judgement, verdicts=verdicts))
