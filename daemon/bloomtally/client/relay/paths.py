"""Paths into an order, such as lines.sku."""

import re
from typing import Any

from bloomtally.errors import InputError


class FieldPath:
    """Names joined by dots. It passes through lists, and "." is the whole order."""

    def __init__(self, text: str) -> None:
        text = text.strip()
        self.steps = () if text in (".", "$") else tuple(re.sub(r"^\$?\.|\[\*?\]", "", text).split("."))
        if not all(self.steps):
            raise InputError(f"{text!r} is not a field path: write names joined by dots, such as lines.sku")

    def __str__(self) -> str:
        return ".".join(("$", *self.steps))

    def follow(self, value: Any) -> Any:
        """Raises KeyError or TypeError where the order has no such field."""
        for step in self.steps:
            value = _from_each(value, step) if type(value) is list else value[step]
        return value


def _from_each(entries: list[Any], step: str) -> list[Any]:
    """Some entries may lack the field, as a line for postage has no product. They give None, as in a table."""
    try:
        values = [entry[step] for entry in entries]
    except KeyError, TypeError:
        if not any(type(entry) is dict and step in entry for entry in entries):
            raise
        values = [entry.get(step) if type(entry) is dict else None for entry in entries]
    if list not in map(type, values):
        return values
    return [inner for value in values for inner in (value if type(value) is list else [value])]
