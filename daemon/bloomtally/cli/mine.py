"""`bloomtally mine`: of files here, or of everything that a worker holds."""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from bloomtally.baskets.options import ReadOptions
from bloomtally.cli.asking import Files, OwnerKeyFile, analyst_of
from bloomtally.cli.console import deliver
from bloomtally.cli.options import Across, Candidates, Ids, Kafka, Outputs, Timeout
from bloomtally.client.period import Period
from bloomtally.errors import InputError
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms


def mine(
    *,
    files: Files = None,
    query: Query,
    across: Across = None,
    outputs: Outputs,
    ids: Ids = False,
    read: ReadOptions,
    period: Period,
    candidates: Candidates = None,
    release: Annotated[bool, typer.Option("--release", help="A dry run of a standing job.")] = False,
    terms: Terms,
    key: OwnerKeyFile = None,
    kafka: Kafka,
    rounds: Annotated[Literal["worker", "owner"], typer.Option(help="Who grows the candidates.")] = "worker",
    timeout: Timeout = "5m",
) -> None:
    """Find frequent itemsets and rules, in files or through a worker."""
    if terms != Terms() and not release:
        raise InputError("--base, --min-group, --hide, --check, --strict and --uncertified go with --release")
    outputs.check([*(files or ()), *filter(None, [candidates, read.catalog])])
    query = replace(query, rules=outputs.wants_rules)
    with analyst_of(files, read, period, key, kafka, timeout, across, ids, rounds) as analyst:
        mined = (
            analyst.rehearse(query, terms, period, candidates) if release else analyst.mine(query, period, candidates)
        )
    deliver(mined.result, outputs)
