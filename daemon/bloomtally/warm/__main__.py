"""`python -m bloomtally.warm`: compile the kernels now, by putting a few baskets through every stage.

For images and read-only installs, so that no first request waits for the compiler.
"""

import tempfile
from pathlib import Path

from bloomtally.client.connection import Connection
from bloomtally.client.owner.owner import Owner
from bloomtally.client.reader.reader import Reader
from bloomtally.config.settings import load_config
from bloomtally.demo.shop import shop_baskets
from bloomtally.encoding.keys import OwnerKey
from bloomtally.transport.memory import MemoryLog
from bloomtally.worker.daemon import Worker


def warm(folder: Path) -> None:
    log, key, config = (
        MemoryLog(),
        OwnerKey.generate(),
        load_config(None, worker={"state_dir": str(folder / "state")}),
    )
    Connection(config=config, log=log).channel.create_topics(1)
    worker = Worker(config, lambda: log)
    worker.start()
    try:
        baskets = folder / "baskets.txt"
        baskets.write_text("".join(" ".join(basket) + "\n" for basket in shop_baskets(2000, seed=1)))
        owner = Owner(key, log=log)
        owner.send(baskets)
        owner.ask(min_support=0.01, sort="p_value", timeout=600)
        owner.add_job("warm", min_support=0.02, every="0s", max_length=3)
        reader = Reader(key, log=log)
        reader.latest("warm", timeout=600)
        owner.send(shop_baskets(200, seed=2))
        next(reader.watch("warm", after=1, timeout=600))
    finally:
        worker.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        warm(Path(scratch))
