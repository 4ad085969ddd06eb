"""`bloomtally mine`: of files here, or of everything that a worker holds."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from bloomtally.baskets.options import ReadOptions
from bloomtally.cli.console import deliver, narrated, working
from bloomtally.cli.options import Candidates, Kafka, Outputs, Timeout
from bloomtally.client.period import Period
from bloomtally.config.options import seconds
from bloomtally.errors import InputError
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from bloomtally.release.terms import Terms


def mine(
    *,
    files: Annotated[list[Path] | None, typer.Argument(help="Basket files; - is standard input.")] = None,
    query: Query,
    outputs: Outputs,
    read: ReadOptions,
    period: Period,
    candidates: Candidates = None,
    release: Annotated[bool, typer.Option("--release", help="Round and audit, as a standing job would.")] = False,
    terms: Terms,
    key: Annotated[Path | None, typer.Option(help="Ask a worker, with this key file, in place of FILES.")] = None,
    kafka: Kafka,
    rounds: Annotated[Literal["worker", "owner"], typer.Option(help="Who grows the candidates.")] = "worker",
    timeout: Timeout = "5m",
) -> None:
    """Find frequent itemsets and rules, in files or through a worker."""
    from bloomtally.baskets.catalog import display_names
    from bloomtally.client.mined import displayed
    from bloomtally.client.sources import candidate_names, spelling

    if bool(files) == bool(key):
        raise InputError("give basket files to mine them here, or --key and --bootstrap to ask a worker")
    if terms != Terms() and not release:
        raise InputError("--base, --min-group, --hide, --check and --uncertified go with --release")
    if release and key:
        raise InputError("--release works on files: a worker releases through `bloomtally jobs add`")
    outputs.check(files or ())
    display, listed = display_names(read), candidate_names(candidates)
    wants_rules = bool(outputs.rules or outputs.report or not outputs.paths)
    query = replace(query.renamed(spelling(display)), rules=wants_rules)

    if key:
        from bloomtally.client.owner.owner import Owner

        if replace(read, catalog=None, catalog_item=None, catalog_name=None, level=None) != ReadOptions() or read.level:
            raise InputError("options for reading files belong to `send`; of them, --key takes only --catalog")
        with Owner(key, config=kafka.load()) as owner, working("Waiting for the worker"):
            result = owner.answer(query, period, listed, rounds, seconds(timeout, "--timeout"))
    else:
        from bloomtally.baskets.reading import Reading
        from bloomtally.client.local.miner import LocalMiner

        if kafka.bootstrap or kafka.prefix:
            raise InputError("files are mined here, with no broker: to use a worker, `send` them and give --key")
        limits = kafka.load().limits if kafka.config else Limits()
        miner = LocalMiner(narrated(Reading(files or (), read)), period, limits)
        terms = terms.renamed(spelling(display))
        with working("Mining and auditing" if release else "Mining"):
            result = miner.release(query, terms, listed) if release else miner.mine(query, listed)
    deliver(displayed(result, display), outputs, ", ".join(file.name for file in files or ()) or "bloomtally")
