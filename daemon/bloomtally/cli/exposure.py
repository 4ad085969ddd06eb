"""`bloomtally exposure`: what a worker could learn of these baskets, before they are sent."""

import json
from pathlib import Path
from typing import Annotated

import typer

from bloomtally.baskets.options import ReadOptions
from bloomtally.cli.console import narrated
from bloomtally.cli.options import AsJson
from bloomtally.reports.text import printable

SHOWN = 5


def exposure(
    *,
    files: Annotated[list[Path], typer.Argument(help="Basket files; - is standard input.")],
    read: ReadOptions,
    as_json: AsJson = False,
    seed: Annotated[int, typer.Option(min=0, help="Picks the two halves.")] = 0,
) -> None:
    """Estimate how many items a worker could name, if it had similar baskets in plaintext."""
    import numpy as np

    from bloomtally.client.sources import reading_of
    from bloomtally.native.arrays import starts_of
    from bloomtally_audits.exposure import exposure as estimate

    chunks = [chunk.contents() for chunk in narrated(reading_of(files, read))]
    starts = starts_of(np.concatenate([np.diff(chunk.starts) for chunk in chunks]))
    items = np.concatenate([chunk.items[chunk.starts[0] : chunk.starts[-1]] for chunk in chunks])
    found, names = estimate(starts, items, seed), chunks[-1].names
    attacks = {"rank": found.by_rank, "cooccurrence": found.by_cooccurrence}
    if as_json:
        report = {
            f"by_{name}": {"items": len(naming.named), "occurrences": naming.occurrences}
            for name, naming in attacks.items()
        }
        print(json.dumps({"baskets": found.baskets, "items": found.items, **report}))
        return
    print(f"A worker with half of these {found.baskets:,} baskets, and the other half in plaintext, named:")
    for name, naming in zip(("rank", "co-occurrence"), attacks.values(), strict=True):
        examples = ", ".join(names[item] for item in naming.named[:SHOWN])
        share = f"{naming.occurrences:.0%} of occurrences"
        line = f"  by {name}: {len(naming.named):,} of {found.items:,} items, {share}"
        print(printable(f"{line} ({examples})" if examples else line))
    print("A better attack may name more. The audits protect against readers, not against the worker.")
