"""The catalogue's options, for questions that read no baskets."""

from dataclasses import dataclass
from pathlib import Path

from bloomtally.baskets.options import ReadOptions
from bloomtally.config.options import option


@dataclass(frozen=True)
class Catalog:
    catalog: Path | None = option(None, "A table of items with their display names.")
    catalog_item: str | None = option(None, "The catalogue's column of items, if it is not the first.")
    catalog_name: str | None = option(None, "The catalogue's column of display names.")

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(**vars(self))

    def display_names(self) -> dict[str, str]:
        from bloomtally.baskets.catalog import display_names

        return display_names(self.reading)
