"""Every command, in the order that help lists them."""

from collections.abc import Callable
from typing import Annotated

import typer

from bloomtally.cli import (
    analyse,
    audit,
    batches,
    demo,
    exposure,
    jobs,
    mine,
    operate,
    readers,
    saved,
    services,
    setup,
    watch,
)
from bloomtally.cli.options import with_groups
from bloomtally.cli.parsing import Command


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("bloomtally", version("bloomtally"))
        raise typer.Exit


def _bloomtally(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Frequent itemsets and association rules, mined by a party that never sees an item's name."""


_COMMANDS: dict[str, Callable[..., None] | tuple[str, list[Callable[..., None]]]] = {
    "demo": demo.demo,
    "mine": mine.mine,
    "show": saved.show,
    "compare": analyse.compare,
    "explain": analyse.explain,
    "recommend": saved.recommend,
    "keygen": setup.keygen,
    "send": batches.send,
    "forget": batches.forget,
    "relay": services.relay,
    "watch": watch.watch,
    "findings": jobs.findings,
    "audit": audit.audit,
    "exposure": exposure.exposure,
    "run": services.run,
    "status": operate.status,
    "doctor": operate.doctor,
    "rejects": operate.rejects,
    "upgrade": setup.upgrade,
    "plugins": operate.plugins,
    "jobs": (
        "Standing jobs, which publish audited releases.",
        [jobs.add, jobs.change, jobs.list_, jobs.remove, jobs.copy],
    ),
    "readers": ("Who gets which releases.", [readers.list_, readers.remove]),
    "batches": ("What was sent.", [batches.list_, batches.retract]),
    "topics": ("A prefix's topics.", [setup.create]),
    "gaps": ("Baskets that are missing for good.", [operate.accept]),
}


def build_app(wanted: str | None = None) -> typer.Typer:
    """With only the wanted command, if there is one by that name: building the others' flags takes time."""
    app = typer.Typer(callback=_bloomtally, no_args_is_help=True, pretty_exceptions_enable=False)
    for name in [wanted] if wanted in _COMMANDS else _COMMANDS:
        if callable(command := _COMMANDS[name]):
            app.command(name, cls=Command)(with_groups(command))
            continue
        app.add_typer(group := typer.Typer(help=command[0], no_args_is_help=True), name=name)
        for member in command[1]:
            group.command(member.__name__.rstrip("_"), cls=Command)(with_groups(member))
    return app
