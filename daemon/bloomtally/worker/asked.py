"""What questions and jobs both name: listed candidates, and windows."""

from collections.abc import Sequence

from bloomtally.config.settings import Config
from bloomtally.counting.announced import Announced
from bloomtally.errors import InputError
from bloomtally.limits import Limits
from bloomtally.mining.search import with_subsets
from bloomtally.native.arrays import Items


def numbers_of(items: Announced, ids: Sequence[str]) -> list[int]:
    try:
        return list(map(items.number, ids))
    except KeyError as error:
        raise InputError(f"a candidate has the item {error.args[0]}, which was never announced") from None


def listed_sets(items: Announced, candidates: list[list[str]] | None, limits: Limits) -> list[Items] | None:
    return None if candidates is None else with_subsets([set(numbers_of(items, ids)) for ids in candidates], limits)


def check_window(config: Config, window: int | None) -> None:
    if window and window > (config.worker.retention_hours() or window):
        raise InputError(
            f"the worker keeps baskets for {config.worker.retention}, less than the window of "
            f"{window} hours: shorten --window, or raise worker.retention"
        )
