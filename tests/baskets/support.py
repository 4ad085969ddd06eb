"""Reading a file's content back as plain Python values."""

from itertools import pairwise

import pytest

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading
from bloomtally.errors import InputError

SHOP = [{"tea", "rum"}, {"tea", "rum", "fig"}, {"tea"}, {"fig", "oat"}]
ORDERS = {"basket": "order", "item": "item"}


def sets_of(chunks):
    return [
        {chunk.names[item] for item in chunk.items[start:stop]}
        for chunk in chunks
        for start, stop in pairwise(chunk.starts)
    ]


def hours_of(chunks):
    return [hour for chunk in chunks for hour in chunk.hours.tolist()]


def groups_of(chunks):
    return [chunk.group_names[group] for chunk in chunks for group in chunk.groups]


def refusal(read, *arguments, **options):
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


class Files:
    def __init__(self, folder):
        self.folder = folder

    def write(self, content, name="baskets.csv"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def reading(self, content, name="baskets.csv", **options):
        return Reading([self.write(content, name)], ReadOptions(**options))

    def chunks(self, content, name="baskets.csv", **options):
        return list(self.reading(content, name, **options))

    def sets(self, content, name="baskets.csv", **options):
        return sets_of(self.chunks(content, name, **options))

    def refusal(self, content, name="baskets.csv", **options):
        return refusal(self.chunks, content, name, **options)
