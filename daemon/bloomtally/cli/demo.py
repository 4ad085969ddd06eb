"""`bloomtally demo`."""

from typing import Annotated

import typer


def demo(
    bootstrap: Annotated[str | None, typer.Option(help="Use this broker, in place of a mock on loopback.")] = None,
) -> None:
    """Walk through the whole product: a broker, a worker process, and a generated shop."""
    from bloomtally.demo.tour import tour

    tour(bootstrap)
