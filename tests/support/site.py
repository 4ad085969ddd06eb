"""A prefix on a broker, driven through the command line."""

import secrets
from contextlib import ExitStack

import yaml
from kafka.admin import MemberToRemove

from bloomtally.client.owner.owner import Owner
from bloomtally.config.settings import load_config
from bloomtally.encoding.key_files import load_key
from bloomtally.transport.channel import Channel
from bloomtally.transport.kafka import KafkaLog
from tests.support.cli import cli, read_counts, succeed
from tests.support.deployment import opened
from tests.support.processes import Service
from tests.support.waiting import eventually

# The test broker sends a whole backlog in one fetch.
CLIENT = {"receive_message_max_bytes": 2_000_000_000}


def share(worker):
    return [held["partition"] for held in worker.readiness().get("partitions", ())]


class Site(ExitStack):
    def __init__(self, folder, bootstrap, kafka=None, **settings):
        super().__init__()
        folder.mkdir(exist_ok=True)
        self.folder, self.bootstrap, self.prefix = folder, bootstrap, f"test-{secrets.token_hex(4)}"
        self.key, self.config = folder / "owner.key", folder / "bloomtally.yaml"
        kafka = {"bootstrap": bootstrap, "prefix": self.prefix, "client": CLIENT} | (kafka or {})
        self.config.write_text(yaml.safe_dump({"kafka": kafka, **settings}))
        self.kafka = ["--config", self.config]
        self._log = None
        self.keyed = ["--key", self.key, *self.kafka]
        succeed("keygen", self.key)
        self.worker_key, self.producer_key = folder / "worker.key", folder / "producer.key"
        succeed("keygen", self.worker_key, "--worker-of", self.key)
        succeed("keygen", self.producer_key, "--producer-of", self.key)
        self.operating = ["--key", self.worker_key, *self.kafka]
        succeed("topics", "create", *self.kafka)

    def worker(self, name="w0", *arguments, **options):
        command = ["run", *self.operating, "--state-dir", self.folder / name, "--name", name, *arguments]
        return self.enter_context(Service(command, self.folder / f"{name}.log", **options))

    def owner(self):
        return self.enter_context(Owner(self.key, config=self.config))

    def log(self):
        if self._log is None:
            self._log = KafkaLog(load_config(self.config).kafka)
            self.callback(self._log.close)
        return self._log

    def run(self, *arguments):
        return cli(*arguments, *self.keyed)

    def succeed(self, *arguments):
        return succeed(*arguments, *self.keyed)

    def write(self, name, baskets):
        path = self.folder / name
        path.write_text("".join(" ".join(basket) + "\n" for basket in baskets))
        return path

    def counts(self, *arguments):
        self.succeed("mine", *arguments, "--itemsets", self.folder / "answer.jsonl")
        return read_counts(self.folder / "answer.jsonl")

    def expire(self, name):
        """In place of the session timeout, which the test broker lacks."""
        with self.log().admin("remove a member") as admin:
            admin.remove_group_members(f"{self.prefix}.workers", [MemberToRemove(group_instance_id=name)])

    def balanced(self, workers):
        """Wait until these workers hold the partitions evenly."""

        def shares():
            return list(map(share, workers))

        def even():
            held = shares()
            return sorted(p for share in held for p in share) == list(range(6)) and min(map(len, held)) == 6 // len(
                held
            )

        eventually(even, what=shares)

    def records(self, role):
        return self.records_of(f"{self.prefix}.{role}")

    def messages(self, role):
        return list(opened(Channel(self.log(), self.prefix, load_key(self.key)), role, self.records(role)))

    def records_of(self, topic):
        log, records = self.log(), []
        partitions = range(log.partitions(topic))
        cursor, positions = log.cursor(topic), log.beginnings(topic, partitions)
        for partition, end in log.ends(topic, partitions).items():
            while positions[partition] < end:
                fetched = cursor.read({partition: positions[partition]})[partition]
                records += fetched.records
                positions[partition] = fetched.next
        cursor.close()
        return records
