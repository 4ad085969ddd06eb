"""Write orders.csv and products.csv: half a year of a made-up chain of three stores, for docs/analysis.md."""

import csv
import random

AISLES = {
    "bakery": ["bread", "rolls", "croissants"],
    "dairy": ["milk", "butter", "yogurt", "parmesan", "cream"],
    "drinks": ["gin", "tonic", "coffee", "cocoa"],
    "pantry": ["pasta", "rice", "pesto", "marshmallows"],
    "produce": ["apples", "onions", "lemons", "basil"],
}
PRODUCTS = [(name, aisle) for aisle, names in AISLES.items() for name in names]
SKUS = {name: 101 + place for place, (name, _) in enumerate(PRODUCTS)}


def habits(store: str, month: int) -> list[tuple[set[str], str, float]]:
    """Whoever buys the set adds the item, with this chance."""
    return [
        ({"gin"}, "tonic", 0.85),
        ({"pasta"}, "parmesan", 0.25 if store == "harbour" else 0.65),
        ({"cocoa"}, "cream", 0.7 if month <= 3 else 0),
        ({"gin", "tonic"}, "lemons", 0.5),
    ]


def main() -> None:
    chance = random.Random(1)
    with open("products.csv", "w", newline="") as file:
        csv.writer(file).writerows([("sku", "name", "aisle"), *((SKUS[name], name, aisle) for name, aisle in PRODUCTS)])
    with open("orders.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["order", "sku", "day", "store"])
        for order in range(12_000):
            store = ["centre", "harbour", "station"][order % 3]
            month = 1 + order // 2000
            basket = {name for name in SKUS if chance.random() < 0.1} or {"milk"}
            for cause, item, likelihood in habits(store, month):
                if cause <= basket and chance.random() < likelihood:
                    basket.add(item)
            rows.writerows(
                (order, SKUS[name], f"2025-{month:02}-{1 + order % 28:02}", store) for name in sorted(basket)
            )


if __name__ == "__main__":
    main()
