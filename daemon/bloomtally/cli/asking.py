"""Where a question goes: to files here, or to a worker."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomtally.baskets.options import ReadOptions
from bloomtally.cli.console import narrated, working
from bloomtally.cli.options import Kafka
from bloomtally.client.period import Period
from bloomtally.config.options import seconds
from bloomtally.errors import InputError
from bloomtally.limits import Limits

if TYPE_CHECKING:
    from bloomtally.client.analyst import Analyst
    from bloomtally.client.local.miner import LocalMiner

Files = Annotated[list[Path] | None, typer.Argument(help="Basket files; - is standard input.")]
OwnerKeyFile = Annotated[Path | None, typer.Option(help="Ask a worker, with this key file, in place of FILES.")]


def check_source(files: list[Path] | None, read: ReadOptions, key: Path | None, kafka: Kafka) -> None:
    if bool(files) == bool(key):
        raise InputError("give basket files to mine them here, or --key and --bootstrap to ask a worker")
    if files and (kafka.bootstrap or kafka.prefix):
        raise InputError("files are mined here, with no broker: to use a worker, `send` them and give --key")
    for_reading = replace(read, catalog=None, catalog_item=None, catalog_name=None, level=None)
    if key and (read.level or for_reading != ReadOptions()):
        raise InputError("options for reading files belong to `send`; of them, --key takes only --catalog")


def local_miner(files: list[Path], read: ReadOptions, period: Period, kafka: Kafka) -> LocalMiner:
    from bloomtally.client.local.miner import LocalMiner
    from bloomtally.client.sources import reading_of

    return LocalMiner(narrated(reading_of(files, read)), period, kafka.load().limits if kafka.config else Limits())


def title_of(files: list[Path] | None) -> str:
    return ", ".join(file.name for file in files or ()) or "bloomtally"


@contextmanager
def analyst_of(
    files: list[Path] | None,
    read: ReadOptions,
    period: Period,
    key: Path | None,
    kafka: Kafka,
    timeout: str,
    across: str | None = None,
    ids: bool = False,
    rounds: str = "worker",
) -> Iterator[Analyst]:
    from bloomtally.client.analyst import Analyst
    from bloomtally.client.naming import Naming

    check_source(files, read, key, kafka)
    naming = Naming(read, across, ids)
    if key:
        from bloomtally.client.owner.owner import Owner

        with Owner(key, config=kafka.load()) as owner, working("Waiting for the worker"):
            yield owner.analyst(naming, seconds(timeout, "--timeout"), rounds)
    else:
        miner = local_miner(files or [], read, period, kafka)
        with working("Mining"):
            yield Analyst(miner, naming, miner.limits, title_of(files))
