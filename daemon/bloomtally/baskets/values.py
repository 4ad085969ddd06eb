"""Baskets from Python values."""

from collections.abc import Iterator, Sequence
from typing import Any

from bloomtally.baskets.chunk import Baskets
from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.vocabulary import Vocabulary

__all__ = ["Vocabulary", "baskets_of"]


def baskets_of(
    data: Any, options: ReadOptions = ReadOptions(), names: Sequence[str] | None = None
) -> Iterator[Baskets]:
    yield Vocabulary().chunk(list(data))
