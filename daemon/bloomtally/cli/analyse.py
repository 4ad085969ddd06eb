"""`bloomtally compare` and `explain`: questions to files here, or to a worker."""

import json
from pathlib import Path
from typing import Annotated

import typer

from bloomtally.baskets.options import ReadOptions
from bloomtally.cli.asking import Files, OwnerKeyFile, analyst_of
from bloomtally.cli.console import say
from bloomtally.cli.options import Across, AsJson, Ids, Kafka, Outputs, Timeout
from bloomtally.client.period import Period
from bloomtally.client.versus import Versus
from bloomtally.mining.query import Query


def compare(
    *,
    files: Files = None,
    query: Query,
    across: Across = None,
    period: Period,
    versus: Versus,
    rules: Annotated[Path | None, typer.Option(help="Write the rules to this .jsonl, .csv or .parquet file.")] = None,
    ids: Ids = False,
    read: ReadOptions,
    key: OwnerKeyFile = None,
    kafka: Kafka,
    timeout: Timeout = "5m",
) -> None:
    """Set the rules of some baskets against those of others, with the surest difference first."""
    from bloomtally.reports import sheets, table

    versus.check(period)
    Outputs(rules=rules).check(files or ())
    with analyst_of(files, read, period, key, kafka, timeout, across, ids) as analyst:
        comparison = analyst.compare(query, period, versus)
    if rules:
        comparison.write(rules)
        say(f"Wrote {repr(comparison)[1:-1]} to {rules}.")
    else:
        table.print_sheets(sheets.of_differences(comparison.differences, table.ROWS, table.REMEDY))
    say(*comparison.notes)


def explain(
    *,
    files: Files = None,
    antecedents: Annotated[list[str], typer.Option("--if", help="The items on the rule's left.")],
    consequents: Annotated[list[str], typer.Option("--then", help="The items on the rule's right.")],
    period: Period,
    as_json: AsJson = False,
    read: ReadOptions,
    key: OwnerKeyFile = None,
    kafka: Kafka,
    timeout: Timeout = "5m",
) -> None:
    """Show one rule's counts, how sure its confidence is, what each item adds, and its course by month and group."""
    from bloomtally.reports import sheets, table

    with analyst_of(files, read, period, key, kafka, timeout) as analyst:
        explanation = analyst.explain(antecedents, consequents, period)
    if as_json:
        print(json.dumps(explanation.to_dict()))
    else:
        table.print_sheets(sheets.of_facts(explanation.facts))
