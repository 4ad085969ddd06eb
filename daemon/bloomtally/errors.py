"""Failures that a user can act on. Each message is one line that names the cause and the remedy."""

import importlib
from types import ModuleType


class BloomtallyError(Exception):
    """The base of every error that bloomtally raises on purpose."""


class InputError(BloomtallyError, ValueError):
    """A file, option, key or setting is wrong."""


class LimitError(BloomtallyError):
    """The request is past a stated limit. Nothing was cut short to fit."""


class BrokerError(BloomtallyError):
    """Kafka could not be reached, or refused."""


class WorkerError(BloomtallyError):
    """No worker answered, or the worker could not."""


class HeldError(BloomtallyError):
    """An audit held a release."""


class StaleError(BloomtallyError):
    """The newest release is older than the reader allows."""


class WithdrawnError(StaleError):
    """The newest release was withdrawn, and no other has followed it yet."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only an optional extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs the '{extra}' extra: run pip install '.[{extra}]' in bloomtally's source folder"
        ) from error
