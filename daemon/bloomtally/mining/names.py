"""Items by number and numbers by name, at no cost for each item that is not asked about."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any


class Names(Sequence[str]):
    """The first `size` of a list that may go on growing, and then any that `number_of` has added."""

    def __init__(self, names: Sequence[str], numbers: Mapping[str, int], size: int) -> None:
        self._names = names
        self._numbers = numbers
        self._size = size
        self._added: list[str] = []
        self._added_numbers: dict[str, int] = {}

    @classmethod
    def of(cls, names: Sequence[str]) -> Names:
        return cls(names, dict(zip(names, range(len(names)), strict=True)), len(names))

    def __len__(self) -> int:
        return self._size + len(self._added)

    def __getitem__(self, item: Any) -> Any:
        return self._names[item] if item < self._size else self._added[item - self._size]

    def __iter__(self) -> Iterator[str]:
        return chain(islice(self._names, self._size), self._added)

    def find(self, name: str) -> int | None:
        number = self._numbers.get(name, self._size)
        return number if number < self._size else self._added_numbers.get(name)

    def numbers_among(self, names: Sequence[str]) -> list[int]:
        """Of those that are here."""
        return [number for number in map(self.find, names) if number is not None]

    def number_of(self, name: str) -> int:
        """An item that no basket holds gets a new number."""
        if (number := self.find(name)) is None:
            self._added_numbers[name] = number = len(self)
            self._added.append(name)
        return number
