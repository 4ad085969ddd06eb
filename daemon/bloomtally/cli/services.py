"""The long-running commands: the worker, and the owner's relay."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from bloomtally.cli.options import Kafka, Key, WorkerKey, required


def _log_to_stderr() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # The client logs every retry, and at lower levels whole requests. Its failures reach us as errors.
    logging.getLogger("kafka").propagate = False


def run(
    kafka: Kafka,
    key: WorkerKey = None,
    state_dir: Annotated[str | None, typer.Option(help="The folder for this worker's segments.")] = None,
    listen: Annotated[str | None, typer.Option(help="HOST:PORT for /metrics, /healthz and /readyz.")] = None,
    name: Annotated[str | None, typer.Option(help="This worker's own name, the same after a restart.")] = None,
    retention: Annotated[str | None, typer.Option(help="Delete baskets older than this, such as 90d.")] = None,
) -> None:
    """Run a worker. Its key opens no name. Start more on the same prefix to share the work."""
    from bloomtally.client.connection import connect
    from bloomtally.encoding.key_files import load_key
    from bloomtally.service.serving import serve
    from bloomtally.worker.daemon import Worker

    config = kafka.load(worker={"state_dir": state_dir, "listen": listen, "name": name, "retention": retention})
    _log_to_stderr()
    serve(Worker(config, load_key(required(key)), lambda: connect(config)), config.worker.listen)


def relay(
    key: Key,
    kafka: Kafka,
    from_topic: Annotated[str, typer.Option(help="The owner's topic of orders, in JSON or Avro.")],
    from_bootstrap: Annotated[str | None, typer.Option(help="Its broker, if on another cluster.")] = None,
    from_config: Annotated[Path | None, typer.Option(help="That cluster's configuration, for TLS and SASL.")] = None,
    items: Annotated[str, typer.Option(help="The path to an order's items, such as lines.sku.")] = "items",
    time: Annotated[str | None, typer.Option(help="The path to its time; the record's time unless given.")] = None,
    group: Annotated[str | None, typer.Option(help="The path to its group, such as store.id.")] = None,
    order_id: Annotated[
        str | None, typer.Option(help="The path to its id. Of an order's versions, the last counts.")
    ] = None,
    cancelled: Annotated[
        list[str] | None, typer.Option(help="PATH=VALUE, such as status=cancelled: cancel it for good; repeatable.")
    ] = None,
    quantity: Annotated[str | None, typer.Option(help="Keep only the lines where this path is above zero.")] = None,
    missing: Annotated[list[str] | None, typer.Option(help="A word that stands for no item or id; repeatable.")] = None,
    catalog: Annotated[Path | None, typer.Option(help="A table of items with their categories.")] = None,
    level: Annotated[str | None, typer.Option(help="Replace each item by its category in this column.")] = None,
    catalog_item: Annotated[str | None, typer.Option(help="The catalogue's column of items, if not the first.")] = None,
    schema_registry: Annotated[
        str | None, typer.Option(envvar="BLOOMTALLY_SCHEMA_REGISTRY", help="The URL of a Schema Registry, for Avro.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(help="Start, or start again, at records of this time, such as 2024-03-01T09:30; UTC.")
    ] = None,
    reject_topic: Annotated[str | None, typer.Option(help="Also report unreadable orders to this topic.")] = None,
    skip_lost: Annotated[bool, typer.Option("--skip-lost", help="Go on past orders that Kafka has lost.")] = False,
    name: Annotated[str, typer.Option(help="This relay's own name, where several share the topic.")] = "relay",
    listen: Annotated[str, typer.Option(help="HOST:PORT for /metrics, /healthz and /readyz.")] = "127.0.0.1:9465",
) -> None:
    """Turn the owner's orders into filters as they arrive. After any crash, each counts once."""
    from bloomtally.client.connection import connect
    from bloomtally.client.producer.session import Session
    from bloomtally.client.relay.orders import OrderFormat
    from bloomtally.client.relay.relay import Relay
    from bloomtally.client.relay.route import Route
    from bloomtally.service.serving import serve

    order_format = OrderFormat(
        items,
        time,
        group,
        order_id=order_id,
        cancelled=cancelled or (),
        quantity=quantity,
        missing=missing or (),
        catalog=catalog,
        level=level,
        catalog_item=catalog_item,
        schema_registry=schema_registry,
    )
    route = Route(from_topic, order_format, name, reject_topic, skip_lost, since)
    _log_to_stderr()
    with Session(key, config=kafka.load()) as session:
        elsewhere = Kafka(from_bootstrap, config=from_config)
        source = connect(elsewhere.load()) if elsewhere != Kafka() else session.channel.log
        serve(Relay(session, source, route), listen)
