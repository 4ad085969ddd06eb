"""Every command, in the order that help lists them."""

import typer

from bloomtally.cli import mine
from bloomtally.cli.options import with_groups

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def _bloomtally() -> None:
    """Frequent itemsets and association rules, mined by a party that never sees an item's name."""


for command in (mine.mine,):
    app.command()(with_groups(command))
