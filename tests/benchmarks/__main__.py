"""`make bench`, or `make bench ONLY="whole dense"`. It prints the tables of docs/performance.md."""

import sys

from tests.benchmarks import catalogue, features, local, streaming, width

BENCHMARKS = [local.whole, local.orders, local.scoped, local.pairs, local.dense, local.condensed]
BENCHMARKS += [local.cold, local.importing, local.stored]
BENCHMARKS += [streaming.ingest, streaming.refresh, streaming.amendments, streaming.scale, streaming.relay, width.width]
BENCHMARKS += [streaming.late, catalogue.catalogue, catalogue.asking, features.features]

by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
if unknown := set(sys.argv[1:]) - set(by_name):
    sys.exit(f"there is no benchmark {min(unknown)}: choose from {', '.join(by_name)}")
for name in sys.argv[1:] or by_name:
    by_name[name]()
