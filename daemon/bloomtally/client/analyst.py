"""The owner's exact questions, written once for a file and for a worker."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bloomtally.analysis.comparing import compare
from bloomtally.analysis.explaining import explain
from bloomtally.analysis.part import Part
from bloomtally.client.answers import error_notes, result_notes
from bloomtally.client.mined import Mined, displayed
from bloomtally.client.naming import Naming, named_items, unknown_item
from bloomtally.client.period import Period
from bloomtally.client.rehearsal import RehearsingSource
from bloomtally.client.sources import candidate_names
from bloomtally.client.studies import Comparison, Explanation
from bloomtally.client.versus import Versus
from bloomtally.errors import HeldError, InputError
from bloomtally.limits import Limits
from bloomtally.mining.choice import choose
from bloomtally.mining.query import CatalogQuery, Query
from bloomtally.mining.result import Origin
from bloomtally.release.drafts import Request
from bloomtally.release.findings import sentences
from bloomtally.release.marks import MIN_STEP
from bloomtally.release.notes import release_notes
from bloomtally.release.terms import Terms


class Analyst:
    """It takes items by their ids, display names or categories, and gives them by their display names."""

    def __init__(self, source: RehearsingSource, naming: Naming, limits: Limits, title: str = "bloomtally") -> None:
        self._source = source
        self._naming = naming
        self._limits = limits
        self._title = title

    def mine(self, query: Query, period: Period, candidates: Any = None) -> Mined:
        naming = self._naming
        query = naming.spelled(query)
        listed, unlisted = self._known_candidates(candidates)
        searched = self._source.search(self._part(period), query, listed)
        search = searched.found.search

        # Ties are ordered by the names that are shown, as they will be when the saved result is opened again.
        frequent = [searched.names[item] for item in search.frequent.items]
        show = naming.shower(frequent)
        shown = searched.found.query.renamed(show)
        result = choose(shown, search.frequent, list(map(show, searched.names)), search.threshold, self._limits)

        facts = (f"Covers {searched.part}.", *naming.facts)
        notes = (
            *searched.found.notes,
            *facts[: searched.part != Part()],
            *(self._unknown_groups(searched.part) if len(period.groups) > 1 or not result.baskets else ()),
            *result_notes(shown, search, result),
            *self._unknown(named_items(query), frequent),
            *unlisted,
            *error_notes(result.baskets, self._source.hashes),
        )
        origin = Origin(self._title, facts, shown.plain(), naming.across, listed is not None)
        return Mined(naming.with_ids(replace(result, notes=notes, origin=origin), show, frequent))

    def rehearse(self, query: Query, terms: Terms, period: Period, candidates: Any = None) -> Mined:
        """What a new job would publish. Its findings are among the notes, which no file or page takes along."""
        naming = self._naming
        if naming.across or naming.ids or isinstance(query := naming.spelled(query), CatalogQuery):
            raise InputError(
                "a job knows no catalogue: save the release, and give `show` the categories, --across or --ids"
            )
        terms = terms.renamed(naming.spell)
        listed, unlisted = self._known_candidates(candidates)
        tried = self._source.rehearse(self._part(period), Request("dry run", query, terms, listed))

        def name_of(item: int) -> str:
            name = tried.names.get(item, "an unknown item")
            return naming.display.get(name, name)

        unknown = self._unknown([*query.items, *(name for names in terms.hide for name in names)])
        told = [*sentences(tried.verdicts, name_of), *unknown, *unlisted]
        if (result := tried.result) is None:
            raise HeldError("\n".join(told))
        if result.baskets + result.base <= MIN_STEP:
            raise HeldError(f"a job would wait, since a release needs at least {MIN_STEP} baskets")
        error_bound = (result.baskets + result.base) / 2**self._source.hashes
        facts = (
            f"A dry run, which was checked against no other release. Covers {tried.part}.",
            *naming.facts,
            *release_notes(result, terms.min_group, tried.certified, error_bound),
            *result.notes,
        )
        origin = Origin(self._title, facts, listed=listed is not None)
        return Mined(displayed(replace(result, notes=(*facts, *told), origin=origin), naming.display))

    def compare(self, query: Query, period: Period, versus: Versus) -> Comparison:
        versus.check(period)
        query = self._naming.spelled(query)
        this = self._part(period)
        other = versus.other_than(this)
        if unknown := self._unknown_groups(this, other):
            raise InputError(" ".join(unknown))
        found = compare(self._source, this, other, query, self._limits)
        names = list(map(self._naming.shower(found.names), found.names))
        notes = (*found.notes, *self._unknown(named_items(query), found.names))
        return Comparison(replace(found, names=names, ids=found.names if self._naming.ids else None, notes=notes))

    def explain(self, antecedents: Sequence[str], consequents: Sequence[str], period: Period) -> Explanation:
        left, right = ([self._naming.spell(name) for name in side] for side in (antecedents, consequents))
        part = self._part(period)
        if unknown := [*self._unknown([*left, *right]), *self._unknown_groups(part)]:
            raise InputError(" ".join(unknown))
        facts = explain(self._source, part, left, right)
        show = self._naming.shower([*left, *right])
        shown_left, shown_right = (tuple(map(show, side)) for side in (facts.antecedents, facts.consequents))
        items = facts.items | {"item": shown_left}
        return Explanation(replace(facts, antecedents=shown_left, consequents=shown_right, items=items))

    def _known_candidates(self, candidates: Any) -> tuple[list[list[str]] | None, list[str]]:
        """Without the items that no basket has had, and sentences about those. A set's other subsets still count."""
        if (listed := candidate_names(candidates, spell=self._naming.spell)) is None:
            return None, []
        known = dict.fromkeys(self._source.items())
        unknown = self._naming.unknown((name for row in listed for name in row), known)
        kept = [items for row in listed if (items := [name for name in row if name in known])]
        if not kept:
            raise InputError(
                " ".join(["no basket has any item of --candidates; display names need --catalog.", *unknown])
            )
        return kept, unknown

    def _part(self, period: Period) -> Part:
        return self._source.part(period.groups, *period.hours())

    def _unknown(self, wanted: Sequence[str], seen: Sequence[str] = ()) -> list[str]:
        """Listing every item can take a worker's owner a while, so it is done only where there is doubt."""
        doubtful = set(wanted).difference(seen)
        return self._naming.unknown(wanted, dict.fromkeys(self._source.items())) if doubtful else []

    def _unknown_groups(self, *parts: Part) -> list[str]:
        wanted = dict.fromkeys(name for part in parts for name in part.groups)
        known = [name for name in self._source.by_group(Part()) if name] if wanted else []
        return [unknown_item(name, known, "group") for name in wanted if name not in known]
