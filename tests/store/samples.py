"""Stored prefixes, one folder for each format. Never change a sample: add a folder for a new format.

Each holds a state folder, its topics' records and a test key. It was made from baskets.txt in two batches a day apart,
with the groups north and south by turns, and a third batch that was retracted. The job j has one release. From format 2
on, the second batch has its line numbers as order ids, and a cancelled order and an unfinished file are there too.
"""

import json
from pathlib import Path

from bloomtally.encoding.key_files import load_key
from bloomtally.transport.channel import Topics
from tests.support.memory import MemoryLog

FOLDER = Path(__file__).parent


class Sample:
    def __init__(self, version):
        self.folder = FOLDER / f"format-{version}"
        self.key = load_key(self.folder / "test-key.json")
        self.baskets = [line.split() for line in (self.folder / "baskets.txt").read_text().splitlines()]
        self.log = MemoryLog()
        Topics(self.log, "bloomtally").create_topics(2)
        for row in map(json.loads, (self.folder / "records.jsonl").read_text().splitlines()):
            is_text = version == 1 and row["topic"] != "transactions"
            value = row["value"] and (row["value"].encode() if is_text else bytes.fromhex(row["value"]))
            self.log.append(f"bloomtally.{row['topic']}", row["partition"], row["key"] and row["key"].encode(), value)

    def drop_frames(self):
        """As Kafka's retention does, so that the state folder is the only copy."""
        for partition, end in self.log.ends("bloomtally.transactions", [0, 1]).items():
            self.log.expire("bloomtally.transactions", partition, end)
