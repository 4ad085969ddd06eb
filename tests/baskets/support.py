"""Reading a file's content back as plain Python values."""

import re
import shlex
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


def advised(message):
    """The first options that a message says to pass, as a shell would split them."""
    found = re.search(r"pass((?: --[a-z-]+(?:[ =](?!--|if |to |too)(?:'[^']*'|[^\s;,']+))?)+)", message)
    return shlex.split(found[1]) if found and "COLUMN" not in found[1] else []


def following_advice(read, **options):
    """The baskets that `read` gives once each refusal's options are added, or else the refusal that names none."""
    for _ in range(8):
        try:
            return read(**options)
        except InputError as error:
            if not (words := advised(str(error))):
                return error
        for flag in re.split(r"(?:^|\0)--", "\0".join(words))[1:]:
            name, *value = re.split("[=\0]", flag, maxsplit=1)
            name = name.replace("-", "_")
            repeated = name in ("basket", "ignore_column", "missing")
            options[name] = (*options.get(name, ()), *value) if repeated else value[0] if value else True
    raise AssertionError(f"the advice goes in circles: {options}")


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
