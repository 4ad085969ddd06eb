"""`bloomtally audit`: what any miner's itemsets give away."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bloomtally.errors import InputError
from bloomtally.reports.text import printable

if TYPE_CHECKING:
    from bloomtally_audits.inverse import Bounds, DataSet, Group
    from bloomtally_audits.itemset_files import Named

SHOWN = 20


def audit(
    itemsets: Annotated[Path, typer.Argument(help="A .jsonl, .csv or .parquet result, or mlxtend's or SPMF's.")],
    baskets: Annotated[int, typer.Option(min=0, max=1 << 40, help="How many baskets were mined.")],
    min_group: Annotated[int, typer.Option(min=1, help="A group of fewer baskets is a disclosure.")] = 5,
    base: Annotated[int, typer.Option(min=1, max=1_000_000, help="What the counts were rounded down to.")] = 1,
    min_count: Annotated[
        int | None, typer.Option(min=1, help="The threshold, if every set that reaches it is listed.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every finding, as one JSON object.")] = False,
    synthetic: Annotated[
        Path | None, typer.Option(help="Write baskets that have these counts to this .jsonl file.")
    ] = None,
    budget: Annotated[str, typer.Option(help="How long to search.")] = "20s",
) -> None:
    """Find the small groups of baskets that itemsets give away. Exits with 1 where there is one."""
    from bloomtally.cli.console import say
    from bloomtally.config.options import seconds
    from bloomtally.reports.files import check_target
    from bloomtally_audits.disclosure import sentence, small_groups
    from bloomtally_audits.inverse import Budget, Published
    from bloomtally_audits.inverse.window import SOLVED_ITEMS
    from bloomtally_audits.itemset_files import read_itemsets
    from bloomtally_audits.synthesis import synthesize

    allowed = seconds(budget, "--budget")
    if synthetic:
        check_target(synthetic, (".jsonl",))
        if synthetic.resolve() == itemsets.resolve():
            raise InputError(f"{synthetic} is the input: choose another name for --synthetic")
    named = read_itemsets(itemsets, baskets)
    published = Published(named.itemsets, base, min_count)
    found = small_groups(named, published, min_group, Budget(allowed))
    # Over few items it is cheap to learn whether any data set has these counts, asked or not.
    answer = synthesize(published, Budget(allowed)) if synthetic or len(named.names) <= SOLVED_ITEMS else None
    if answer and answer.status == "refuted":
        raise InputError("no data set gives these counts, though no single set's cells show it")

    if as_json:
        report = {
            "findings": [_finding(named, *small) for small in found.groups],
            "itemsets": len(named.itemsets),
            "baskets": baskets,
            "base": base,
            "min_group": min_group,
            "examined": found.examined,
            "compatible": answer.status if answer else "undecided",
        }
        print(json.dumps(report))
    else:
        for small in found.groups[:SHOWN]:
            print(printable(sentence(named, *small)))
        if len(found.groups) > SHOWN:
            print(f"and {len(found.groups) - SHOWN:,} more, which --json lists")
        print(f"Groups of under {min_group} baskets: {len(found.groups):,} proved, by {found.examined}.")
        if not found.groups:
            print("That is no certificate: `bloomtally mine FILE --release` looks for one.")
    if synthetic and answer and answer.data is not None:
        _write(synthetic, named, answer.data)
        say(f"Wrote {sum(answer.data.values()):,} baskets that have these counts to {synthetic}.")
    elif synthetic:
        say(f"No data set with these counts was found, so {synthetic} was not written. One may still exist.")
    raise typer.Exit(1 if found.groups else 0)


def _finding(named: Named, group: Group, bounds: Bounds) -> dict[str, Any]:
    finding = {"audit": "small_cells", "itemset": named.of(group.items), "present": named.of(group.present)}
    if bounds.low == bounds.high:
        return finding | {"count": bounds.low}
    return finding | {"count": None, "at_least": bounds.low, "at_most": bounds.high}


def _write(path: Path, named: Named, data: DataSet) -> None:
    from itertools import repeat

    from bloomtally.reports.files import replacing

    with replacing(path) as file:
        for basket, count in data.items():
            file.writelines(repeat(f"{json.dumps({'items': named.of(sorted(basket))})}\n".encode(), count))
