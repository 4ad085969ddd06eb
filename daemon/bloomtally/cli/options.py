"""Option groups: a parameter typed as a dataclass stands for one flag for each of its documented fields.

One typed as Annotated[dict, the dataclass] gets the values as they are, for a command that has the rest elsewhere.
"""

import csv
import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bloomtally.client.catalog import Catalog as Catalog
from bloomtally.config.options import option
from bloomtally.errors import InputError

if TYPE_CHECKING:
    from bloomtally.config.settings import Config

Key = Annotated[Path, typer.Option("--key", envvar="BLOOMTALLY_KEY", help="The key file.")]
WorkerKey = Annotated[
    Path | None, typer.Option("--key", envvar="BLOOMTALLY_KEY", help="The worker's key file.", show_default=False)
]
Candidates = Annotated[
    Path | None, typer.Option(help="Count only the sets in this file, one a line, and their subsets.")
]
Across = Annotated[
    str | None, typer.Option(help="Only rules whose sides share no category in this column of the catalogue.")
]
Ids = Annotated[bool, typer.Option("--ids", help="Give tables the items' ids beside their display names.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Timeout = Annotated[str, typer.Option(help="How long to wait for an answer.")]

_PANELS = {
    "Query": "What to look for",
    "ReadOptions": "Reading files",
    "Period": "Which baskets",
    "Versus": "The other side",
    "Terms": "Releasing",
    "Kafka": "Kafka",
    "Outputs": "Output",
    "Catalog": "Display names",
}
_SETS = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Kafka:
    bootstrap: str | None = option(None, "A broker, as HOST:PORT; several with commas.")
    prefix: str | None = option(None, "What the topics' names start with; bloomtally unless given.")
    config: Path | None = option(None, "A YAML file, which also carries TLS and SASL. Flags override it.")

    def load(self, **sections: dict[str, Any]) -> Config:
        from bloomtally.config.settings import load_config

        return load_config(self.config, kafka={"bootstrap": self.bootstrap, "prefix": self.prefix}, **sections)


@dataclass(frozen=True)
class Outputs:
    itemsets: Path | None = option(None, "Write the itemsets to this .jsonl, .csv or .parquet file.")
    rules: Path | None = option(None, "Write the rules to this .jsonl, .csv or .parquet file.")
    report: Path | None = option(None, "Write a page of the rules to this .html file.")

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.itemsets, self.rules, self.report) if path]

    @property
    def wants_rules(self) -> bool:
        return bool(self.rules or self.report or not self.paths)

    def check(self, inputs: typing.Sequence[Path] = ()) -> None:
        """Before long work starts."""
        from bloomtally.reports.files import FORMATS, check_target

        taken = {path.resolve() for path in inputs}
        for path in self.paths:
            check_target(path, (".html",) if path is self.report else FORMATS)
            if path.resolve() in taken:
                raise InputError(f"{path} is already an input or output of this command: choose another name")
            taken.add(path.resolve())


def required(key: Path | None) -> Path:
    """For the commands that took no key in format 1."""
    if key is None:
        raise InputError(
            "every topic is sealed, so this needs --key: have the owner run `bloomtally keygen worker.key --worker-of "
            "OWNER_KEY`, and `bloomtally upgrade` if the prefix was in use before"
        )
    return key


def _flags(group: type[Any]) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(group) if "help" in field.metadata]


def _parameter(group: type[Any], field: dataclasses.Field[Any]) -> inspect.Parameter:
    repeated = typing.get_origin(field.type) is tuple
    flag = typer.Option(
        f"--{field.name.replace('_', '-')}",
        help=field.metadata["help"],
        rich_help_panel=_PANELS[group.__name__],
    )
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if repeated else field.default,
        annotation=Annotated[list[str] | None if repeated else field.type, flag],
    )


def sets_in(texts: list[str] | None) -> tuple[tuple[str, ...], ...]:
    """Each text is one set, as comma-separated items."""
    return tuple(map(tuple, csv.reader(texts or (), skipinitialspace=True)))


def is_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _value(field: dataclasses.Field[Any], given: Any) -> Any:
    if field.type == _SETS:
        return sets_in(given)
    return tuple(given or ()) if typing.get_origin(field.type) is tuple else given


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    unbuilt: set[str] = set()
    for name, parameter in inspect.signature(command).parameters.items():
        group = getattr(parameter.annotation, "__metadata__", [parameter.annotation])[0]
        if isinstance(group, type) and dataclasses.is_dataclass(group):
            groups[name] = group
            if group is not parameter.annotation:
                unbuilt.add(name)
            parameters += (_parameter(groups[name], field) for field in _flags(groups[name]))
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def run(**values: Any) -> None:
        built = {}
        for name, group in groups.items():
            own = {field.name: _value(field, values.pop(field.name)) for field in _flags(group)}
            built[name] = own if name in unbuilt else group(**own)
        command(**values, **built)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
