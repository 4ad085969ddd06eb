"""`python -m bloomtally.warm`: compile the kernels now, by putting a few baskets through every stage.

For images and read-only installs, so that no first request waits for the compiler.
"""

import tempfile
from pathlib import Path

from bloomtally.client.owner.owner import Owner
from bloomtally.client.reader.reader import Reader
from bloomtally.config.settings import load_config
from bloomtally.demo.shop import shop_baskets
from bloomtally.encoding.keys import Key
from bloomtally.transport.channel import Topics
from bloomtally.transport.memory import MemoryLog
from bloomtally.worker.daemon import Worker


def warm(folder: Path) -> None:
    log = MemoryLog()
    key = Key.generate()
    config = load_config(None, worker={"state_dir": str(folder / "state")})
    Topics(log, config.kafka.prefix).create_topics(1)
    worker = Worker(config, key.worker(), lambda: log)
    worker.start()
    try:
        baskets = folder / "baskets.txt"
        baskets.write_text("".join(" ".join(basket) + "\n" for basket in shop_baskets(2000, seed=1)))
        owner = Owner(key, log=log)
        owner.send(baskets)
        lines = folder / "lines.csv"
        lines.write_text("order,item\n1,gin\n1,tonic\n2,gin\n")
        owner.send(lines, basket="order", item="item")
        owner.ask(min_support=0.01, sort="p_value", timeout=600).recommend(["gin"])
        owner.ask(min_support=0.01, maximal=True, rules=False, timeout=600).write(itemsets=folder / "itemsets.jsonl")
        owner.explain("gin", "tonic", timeout=600)
        owner.add_job("warm", min_support=0.02, every="0s", max_length=3)
        reader = Reader(key, log=log)
        reader.latest("warm", timeout=600)
        owner.send(shop_baskets(2000, seed=2), order_id=list(range(2000)))
        next(reader.watch("warm", after=1, timeout=600))
    finally:
        worker.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        warm(Path(scratch))
