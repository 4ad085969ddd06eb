"""`bloomtally show` and `recommend`: of a saved result, with no mining."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from bloomtally.cli.console import deliver, say
from bloomtally.cli.options import Across, AsJson, Catalog, Ids, Outputs
from bloomtally.errors import InputError
from bloomtally.limits import Limits
from bloomtally.mining.query import Query

Saved = Annotated[Path, typer.Argument(help="A table that --itemsets, --rules or `watch --out-dir` wrote.")]


def show(
    result: Saved, query: Query, outputs: Outputs, catalog: Catalog, across: Across = None, ids: Ids = False
) -> None:
    """Open a saved result again: filter it, make rules from it, or write its report."""
    from bloomtally.client.naming import Naming
    from bloomtally.client.saved import reopened

    outputs.check([result])
    naming = Naming(catalog.reading, across, ids)
    query = replace(query, rules=outputs.wants_rules)
    deliver(reopened(result, query, naming, Limits(), bool(outputs.rules or outputs.report)).result, outputs)


def recommend(
    result: Saved,
    items: Annotated[list[str], typer.Argument(help="What the basket holds.")],
    query: Query,
    catalog: Catalog,
    across: Across = None,
    as_json: AsJson = False,
) -> None:
    """Rank the items to offer for a basket, each with the rule behind it. --top is how many: 5 unless given."""
    from bloomtally.client.naming import Naming
    from bloomtally.client.saved import reopened
    from bloomtally.reports import sheets, table

    if query.sort:
        raise InputError("offers are ranked by confidence, and then by lift: leave out --sort")
    naming = Naming(catalog.reading, across, ids=bool(catalog.catalog))
    mined = reopened(result, replace(query, top=None), naming, Limits(), must_have_rules=True)
    basket = list(map(naming.spell, items))
    offers = mined.recommend(basket, query.top or 5)
    if as_json:
        for offer in offers:
            print(json.dumps(asdict(offer)))
    else:
        table.print_sheets(sheets.of_offers(offers))
    known = dict.fromkeys(mined.result.ids or mined.result.names)
    say(*mined.notes, *naming.unknown(basket, known, "item of this result"))
