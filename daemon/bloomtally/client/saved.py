"""Opening a saved result again."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from bloomtally.analysis.narrowing import narrowed
from bloomtally.client.catalog import Catalog
from bloomtally.client.keywords import LoadKeywords, build
from bloomtally.client.mined import Mined
from bloomtally.client.naming import Naming, named_items
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from bloomtally.reports.saved import read_result


def load(
    path: str | PathLike[str],
    *,
    across: str | None = None,
    ids: bool = False,
    limits: Limits | None = None,
    **keywords: Unpack[LoadKeywords],
) -> Mined:
    """A table of itemsets or rules that bloomtally wrote, under any of the options that choose rules."""
    query, catalog = build(keywords, Query, Catalog)
    return reopened(Path(path), query, Naming(catalog.reading, across, ids), limits or Limits())


def reopened(path: Path, query: Query, naming: Naming, limits: Limits, must_have_rules: bool = False) -> Mined:
    saved = read_result(path)
    naming.learn(saved)
    items = saved.ids or list(map(naming.spell, saved.names))
    show = naming.shower(items)
    origin = replace(saved.origin, across=tuple(dict.fromkeys(saved.origin.across + naming.across)))
    if naming.display:
        origin = replace(origin, query=origin.query and origin.query.renamed(lambda name: show(naming.spell(name))))
        saved = replace(saved, names=list(map(show, items)))

    query = naming.spelled(query)
    wants_rules = must_have_rules or bool(naming.across)
    result = narrowed(replace(saved, origin=origin, ids=None), query.renamed(show), limits, wants_rules)
    absent = naming.unknown(named_items(query), dict.fromkeys(items), "item of this result")
    return Mined(naming.with_ids(replace(result, notes=(*origin.facts, *result.notes, *absent)), show, items))
