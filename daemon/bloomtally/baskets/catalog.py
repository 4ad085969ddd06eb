"""The owner's catalogue."""

from bloomtally.baskets.options import ReadOptions


def display_names(options: ReadOptions) -> dict[str, str]:
    if options.catalog:
        raise NotImplementedError
    return {}
