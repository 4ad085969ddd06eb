"""Dataclass fields that double as command-line options, so that a setting is declared once."""

import re
from dataclasses import field
from typing import Any

from bloomtally.errors import InputError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


def seconds(duration: str, name: str) -> float:
    """A duration such as 90s, 15m, 12h, 7d or 4w. A bare number is seconds."""
    if match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw]?)", duration.strip().lower()):
        return float(match[1]) * _SECONDS[match[2] or "s"]
    raise InputError(f"{name} takes a duration such as 60s, 15m, 12h or 7d, not {duration!r}")


def whole_hours(duration: str, name: str) -> int:
    hours, rest = divmod(seconds(duration, name), 3600)
    if rest or not 0 < hours <= 900_000:
        raise InputError(f"{name} takes whole hours, up to a century, such as 12h or 7d, not {duration!r}")
    return int(hours)
