"""`make paper`: Figures 5 to 11 of Qiu, Ong and Lui (2006), drawn again, and false matches against their bound."""

import gzip
import time
from statistics import mean, median

import matplotlib.pyplot as plt
import numpy as np

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.values import baskets_of
from bloomtally.client.analyst import Analyst
from bloomtally.client.local.miner import LocalMiner
from bloomtally.client.naming import Naming
from bloomtally.client.period import Period
from bloomtally.encoding.encoder import Encoder
from bloomtally.encoding.keys import Key
from bloomtally.limits import Limits
from bloomtally.mining.query import Query
from tests.benchmarks.common import RUNS, heading, row
from tests.support import plain
from tests.support.shared import ROOT, SHARED, shared_baskets

NAMES = ("completejourney-types", "bms-webview-2")  # The first stands in for the paper's BMS-POS.
HASHES, CONFIDENCES = (25, 30, 35, 40), ("0.55", "0.6", "0.65", "0.7", "0.75")
# What the paper's text says of each figure.
PAPER = {
    5: "conversion far below 8 minutes of mining",
    6: "conversion far below half a minute of mining",
    7: "under 1% (POS); 10% at k = 25, 4% from 30 (WebView)",
    8: "8 minutes (POS), half a minute (WebView)",
    9: "linear in k",
    10: "less than text, a little more than binary",
    11: "under 0.2% (POS), none (WebView)",
}


def mined(miner, **query):
    return Analyst(miner, Naming(ReadOptions()), Limits()).mine(Query(**query), Period())


def measure(baskets, hashes, exact):
    chunks, converting, whole = list(baskets_of(baskets)), [], []
    for _ in range(RUNS):
        encoder, started = Encoder(Key.generate(hashes)), time.process_time()
        size = sum(encoder.encode(chunk).all_filters().words.nbytes for chunk in chunks)
        converting.append((middle := time.process_time()) - started)
        miner = LocalMiner(chunks, Period(), Limits(), hashes)
        found = mined(miner, min_support="0.01", rules=False).counts
        whole.append(time.process_time() - middle)
    assert exact.keys() <= found.keys()
    convert = median(converting)
    return {
        "convert": convert,
        "mine": median(whole) - convert,
        "false": 100 * (1 - len(exact) / len(found)),
        "bytes": size / len(baskets),
        "miner": miner,
    }


def wrong_rules(miner, exact, confidence):
    rules = mined(miner, min_support="0.01", min_confidence=confidence).rules
    found = {(frozenset(left), frozenset(right)) for left, right in rules.select("antecedents", "consequents").rows()}
    true = plain.rules(exact, confidence).keys()
    return len(true), len(found - true), len(true - found)


def main():
    figure, axes = plt.subplots(2, 4, figsize=(17, 8), layout="constrained")
    axes = dict(zip(range(5, 13), axes.flat, strict=True))
    for place, name in enumerate(NAMES):
        baskets = shared_baskets(name)
        exact, singles = plain.at_support(baskets, "0.01"), plain.frequent(baskets, 1, 1)
        runs = [measure(baskets, hashes, exact) for hashes in HASHES]
        heading(f"{name} at 1%", "k", "conversion, CPU s", "mining, CPU s", "false sets, %", "bytes a basket")
        for hashes, run in zip(HASHES, runs, strict=True):
            row(hashes, run["convert"], run["mine"], run["false"], run["bytes"])
        for kind in ("convert", "mine"):
            axes[5 + place].plot(HASHES, [run[kind] for run in runs], "o-", label=f"{kind}, {name}")
        for number, kind in ((7, "false"), (8, "mine"), (9, "bytes")):
            axes[number].plot(HASHES, [run[kind] for run in runs], "o-", label=name)
        text, binary = (
            len(gzip.decompress((SHARED / f"data/{name}.dat.gz").read_bytes())) / len(baskets),
            4 * mean(map(len, baskets)),
        )
        axes[10].bar(
            np.arange(4) + 0.4 * place - 0.2,
            [text, binary, runs[0]["bytes"], runs[-1]["bytes"]],
            0.4,
            label=name,
        )
        print(f"\nBytes a basket as text with numeric ids: {text:.0f}; as 32-bit numbers: {binary:.0f}.")

        heading(f"{name}, rules at k = 30", "confidence", "true", "false", "lost")
        rules = [wrong_rules(runs[1]["miner"], exact, confidence) for confidence in CONFIDENCES]
        for confidence, counts in zip(CONFIDENCES, rules, strict=True):
            row(confidence, *counts)
        axes[11].plot(CONFIDENCES, [100 * false / max(1, true + false) for true, false, _ in rules], "o-", label=name)

        heading(f"{name}, false matches added to an item's count", "k", "mean", "stated bound", "largest")
        excess = {}
        for hashes in (8, 12, 16):
            found = mined(LocalMiner(baskets_of(baskets), Period(), Limits(), hashes), min_count=1, max_length=1).counts
            excess[hashes] = [found[item] - count for item, count in singles.items()]
            row(hashes, mean(excess[hashes]), bound := len(baskets) / 2**hashes, max(excess[hashes]))
            assert min(excess[hashes]) >= 0 and mean(excess[hashes]) < 1.25 * bound  # The bound is on the expectation.
        axes[12].semilogy(list(excess), list(map(mean, excess.values())), "o", label=name)
        axes[12].semilogy(list(excess), [len(baskets) / 2**hashes for hashes in excess], ":", color="grey")

    axes[10].set_xticks(range(4), ["text", "32-bit ids", "k = 25", "k = 40"])
    units = {
        5: "CPU seconds",
        6: "CPU seconds",
        7: "false sets, %",
        8: "mining, CPU seconds",
        9: "bytes a basket",
        10: "bytes a basket",
        11: "false rules, %",
        12: "false matches an item",
    }
    for number, axis in axes.items():
        title = (
            f"Figure {number}. The paper:\n{PAPER[number]}"
            if number in PAPER
            else "Small k, against the\nstated bound (dotted)"
        )
        axis.set_title(title, fontsize=10)
        axis.set(
            ylabel=units[number],
            xlabel={10: "", 11: "confidence"}.get(number, "k"),
            ylim={7: (-1, 11), 11: (-0.02, 0.22)}.get(number),
        )
        axis.legend(fontsize=8)
    figure.supxlabel(
        "BMS-WebView-2: Blue Martini Software, KDD Cup 2000. The Complete Journey: 84.51°, in place of BMS-POS.",
        fontsize=9,
    )
    figure.savefig(ROOT / "docs/paper.png", dpi=80)


if __name__ == "__main__":
    main()
