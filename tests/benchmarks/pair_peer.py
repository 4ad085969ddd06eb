"""pair_peer.py ORDERS.csv MIN_SUPPORT OUT.parquet: the rules of two items, by fastapriori."""

import sys

import fastapriori
import polars as pl

path, support, out = sys.argv[1:]
lines = pl.scan_csv(path).select("order", "item").collect(engine="streaming").to_pandas()
rules = fastapriori.find_associations(lines, "order", "item", k=2, min_support=float(support), min_confidence=0.0)
rules.to_parquet(out)
