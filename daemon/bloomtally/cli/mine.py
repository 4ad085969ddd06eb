"""`bloomtally mine`: of files here, or of everything that a worker holds."""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from bloomtally.baskets.options import ReadOptions
from bloomtally.cli.asking import Files, OwnerKeyFile, analyst_of, check_source, local_miner, title_of
from bloomtally.cli.console import deliver, working
from bloomtally.cli.options import Across, Candidates, Ids, Kafka, Outputs, Timeout
from bloomtally.client.period import Period
from bloomtally.errors import InputError
from bloomtally.mining.query import CatalogQuery, Query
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
    release: Annotated[bool, typer.Option("--release", help="Round and audit, as a standing job would.")] = False,
    terms: Terms,
    key: OwnerKeyFile = None,
    kafka: Kafka,
    rounds: Annotated[Literal["worker", "owner"], typer.Option(help="Who grows the candidates.")] = "worker",
    timeout: Timeout = "5m",
) -> None:
    """Find frequent itemsets and rules, in files or through a worker."""
    if terms != Terms() and not release:
        raise InputError("--base, --min-group, --hide, --check and --uncertified go with --release")
    outputs.check([*(files or ()), *filter(None, [candidates, read.catalog])])
    query = replace(query, rules=outputs.wants_rules)
    if not release:
        with analyst_of(files, read, period, key, kafka, timeout, across, ids, rounds) as analyst:
            mined = analyst.mine(query, period, candidates)
        deliver(mined.result, outputs)
        return

    from bloomtally.client.mined import displayed
    from bloomtally.client.naming import Naming
    from bloomtally.client.sources import candidate_names

    check_source(files, read, key, kafka)
    if not files:
        raise InputError("--release works on files: a worker releases through `bloomtally jobs add`")
    naming = Naming(read)
    if across or ids or isinstance(naming.spelled(query), CatalogQuery):
        raise InputError(
            "a job knows no catalogue: save the release, and give `show` the categories, --across or --ids"
        )
    listed = candidate_names(candidates, spell=naming.spell)
    miner = local_miner(files, read, period, kafka)
    with working("Mining and auditing"):
        result = miner.release(query.renamed(naming.spell), terms.renamed(naming.spell), listed)
    deliver(displayed(result, naming.display), outputs, title_of(files))
