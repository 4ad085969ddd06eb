"""A made-up shop for the demo, with rules planted in it."""

import random

STOCK = [
    "bread",
    "milk",
    "eggs",
    "apples",
    "coffee",
    "pasta",
    "rice",
    "bananas",
    "butter",
    "cheese",
    "tea",
    "tomatoes",
    "onions",
    "chicken",
    "yogurt",
    "cereal",
    "soap",
    "chocolate",
    "lemons",
    "gin",
    "crisps",
    "charcoal",
    "honey",
    "olives",
    "tofu",
]

# Whoever buys the left side adds the right, with this chance.
HABITS = {("pasta",): ("parmesan", 0.7), ("gin",): ("tonic", 0.9), ("bread", "eggs"): ("bacon", 0.8)}
HEAT_WAVE = {("charcoal",): ("sausages", 0.9)}


def shop_baskets(count: int, seed: int, heat_wave: bool = False) -> list[list[str]]:
    rng = random.Random(seed)
    habits = HABITS | HEAT_WAVE if heat_wave else HABITS
    weights = [0.5 if heat_wave and item == "charcoal" else 1 / (rank + 3) for rank, item in enumerate(STOCK)]
    baskets = []
    for _ in range(count):
        basket = set(rng.choices(STOCK, weights, k=rng.randint(1, 6)))
        extras = [
            extra for causes, (extra, chance) in habits.items() if basket >= set(causes) and rng.random() < chance
        ]
        baskets.append(sorted([*basket, *extras]))
    return baskets
