"""The demo's steps. The worker is a real `bloomtally run` in a process of its own."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import yaml

from bloomtally.client.connection import connect
from bloomtally.client.mined import Released
from bloomtally.client.owner.owner import Owner
from bloomtally.client.reader.reader import Reader
from bloomtally.config.settings import load_config
from bloomtally.demo.shop import shop_baskets
from bloomtally.encoding.key_files import save_key
from bloomtally.encoding.keys import Key
from bloomtally.errors import WorkerError, import_extra
from bloomtally.reports.changes import print_changes
from bloomtally.reports.sheets import Sheet
from bloomtally.reports.table import print_result, print_sheets, terminal
from bloomtally.transport.channel import Topics
from bloomtally.transport.tail import Tail
from bloomtally.transport.topics import DEFAULT_PARTITIONS, topics
from bloomtally.wire.envelope import new_id
from bloomtally.wire.releases import Release

_PATIENCE = 150.0  # A first run compiles its kernels.


def _step(text: str) -> None:
    terminal().print(f"\n{text}\n", style="bold", markup=False)


def _table(title: str, columns: list[str], rows: Sequence[Sequence[str]]) -> None:
    print_sheets([Sheet(title, {name: [row[place] for row in rows] for place, name in enumerate(columns)}, {})])


@contextmanager
def _mock_broker(prefix: str) -> Iterator[str]:
    """librdkafka's mock cluster, on loopback. It lives as long as its producer, and makes topics when asked of them."""
    producer = import_extra("confluent_kafka", "demo").Producer({"test.mock.num.brokers": 1, "log_level": 0})
    for role in topics():
        cluster = producer.list_topics(f"{prefix}.{role}", timeout=10)
    yield ",".join(f"{broker.host}:{broker.port}" for broker in cluster.brokers.values())


@contextmanager
def _worker(config: Path, key: Key) -> Iterator[None]:
    save_key(key, key_file := config.with_name("worker.key"))
    state = config.with_name("state")
    command = ["run", f"--key={key_file}", f"--config={config}", f"--state-dir={state}", "--listen=127.0.0.1:0"]
    with subprocess.Popen([sys.executable, "-m", "bloomtally", *command], stderr=subprocess.PIPE, text=True) as worker:
        try:
            said = ""
            for line in worker.stderr or ():
                if "listening on" in (said := line):
                    break
            else:
                raise WorkerError(f"the demo's worker did not start: {said.strip()}")
            print(f"The worker is process {worker.pid}, with its metrics at {said.split()[-1]}/metrics")
            yield
        finally:
            worker.terminate()


def tour(bootstrap: str | None) -> None:
    with ExitStack() as stack:
        prefix = f"bloomtally-demo-{new_id()[:6]}"
        config = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "bloomtally.yaml"
        _step("1. A broker, and a worker whose key opens no name")
        broker = bootstrap or stack.enter_context(_mock_broker(prefix))
        client = {} if bootstrap else {"api_version": [2, 3]}  # The mock cannot be asked for its version.
        config.write_text(yaml.safe_dump({"kafka": {"bootstrap": broker, "prefix": prefix, "client": client}}))
        with closing(connect(load_config(config))) as log:
            Topics(log, prefix).create_topics(DEFAULT_PARTITIONS)
        print(f"Kafka is at {broker}, and the topics are {prefix}.*")
        key = Key.generate()
        owner = stack.enter_context(Owner(key, config=config))
        reader = stack.enter_context(Reader(key.reader("partner"), config=config))
        stack.enter_context(_worker(config, key.worker()))
        _exact_answer(owner)
        _standing_job(owner, reader)
        _step("Next: `bloomtally mine YOUR_FILE` needs no broker, and docs/owners.md goes on from here.")


def _exact_answer(owner: Owner) -> None:
    _step("2. The owner sends 20,000 baskets from a made-up shop (a first run compiles for half a minute)")
    owner.send(shop_baskets(20_000, seed=1), name="spring")
    items = owner.control.catch_up().items
    rows = [
        (owner.labels.open(label), " ".join(map(str, positions[:3])) + " ...", f"{label[:20]}...")
        for label, positions in zip(items.labels[:4], items.positions, strict=False)
    ]
    _table("An item, and all that the worker gets of it", ["owner's name", "filter's bits", "sealed label"], rows)
    _step("3. The owner asks, the worker counts filters, and the owner decodes the exact answer")
    mined = owner.ask(min_support="4%", min_confidence=0.6, non_redundant=True, max_length=3, timeout=_PATIENCE)
    print_result(mined.result, limit=8)
    print("Planted in the shop: gin brings tonic, pasta brings parmesan, and bread with eggs brings bacon.")


def _standing_job(owner: Owner, reader: Reader) -> None:
    _step("4. A standing job publishes to readers: rounded, and only after its audits pass")
    owner.add_job(
        "shop", min_support="4%", min_confidence=0.6, max_length=3, non_redundant=True, every="1s", reader="partner"
    )
    first = reader.latest("shop", timeout=_PATIENCE)
    with closing(Tail[Release](reader.channel, "results", Release)) as tail:
        record = next(tail.records())
        tail.position = 0
        sealed = next(tail.messages())
    rule = (sealed.rules or [])[0]
    left, right = (
        ", ".join(f"{sealed.labels[item][:10]}..." for item in side) for side in (rule.antecedents, rule.consequents)
    )
    row = first.rules.row(0, named=True)
    rows = [
        ("Kafka", f"{(record.value or b'')[-12:].hex()}...", "(one sealed record)"),
        ("worker", left, right),
        ("reader", ", ".join(row["antecedents"]), ", ".join(row["consequents"])),
    ]
    _table(f"Its best rule, in {rule.count:,} baskets", ["as seen by", "if", "then"], rows)
    print(*first.notes[:3], sep="\n")

    _step("5. A heat wave: 10,000 more baskets arrive, and the job follows by itself")
    owner.send(shop_baskets(10_000, seed=2, heat_wave=True), name="heat wave")
    print_changes(first.result, _release_of(30_000, reader).result, limit=4)


def _release_of(baskets: int, reader: Reader) -> Released:
    for released in reader.watch("shop", timeout=_PATIENCE):
        if released.baskets == baskets:
            return released
    raise WorkerError("the demo's job did not release its new baskets in time")
