"""Frequent itemsets and association rules, mined from keyed Bloom filters. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bloomtally.client.local.api import compare as compare
    from bloomtally.client.local.api import explain as explain
    from bloomtally.client.local.api import mine as mine
    from bloomtally.client.mined import Mined as Mined
    from bloomtally.client.mined import Released as Released
    from bloomtally.client.owner.owner import Owner as Owner
    from bloomtally.client.producer.producer import Producer as Producer
    from bloomtally.client.reader.reader import Reader as Reader
    from bloomtally.client.saved import load as load
    from bloomtally.client.studies import Comparison as Comparison
    from bloomtally.client.studies import Explanation as Explanation
    from bloomtally.errors import BloomtallyError as BloomtallyError
    from bloomtally.limits import Limits as Limits

# Each name is imported on first use, since numba and Kafka's client take most of a second.
_HOMES = {
    "BloomtallyError": "errors",
    "Comparison": "client.studies",
    "Explanation": "client.studies",
    "Limits": "limits",
    "Mined": "client.mined",
    "Owner": "client.owner.owner",
    "Producer": "client.producer.producer",
    "Reader": "client.reader.reader",
    "Released": "client.mined",
    "compare": "client.local.api",
    "explain": "client.local.api",
    "load": "client.saved",
    "mine": "client.local.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bloomtally' has no attribute {name!r}")
    return getattr(import_module(f"bloomtally.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
