"""The configuration as kafka-python's options."""

import ssl
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from bloomtally.config.options import seconds
from bloomtally.config.settings import KafkaConfig, MskIam, OAuth, Password, Tls, expand
from bloomtally.errors import InputError
from bloomtally.transport.kafka.tokens import ClientCredentials, MskTokens

# Exact counts rest on these, so `kafka.client` cannot change them.
_FIXED = {
    "acks": -1,
    "allow_auto_create_topics": False,
    "auto_offset_reset": "none",  # "earliest" would silently rewind a read past the end, and count twice.
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
}
_TUNED = {
    "batch_size": 1 << 18,
    "client_id": "bloomtally",
    "fetch_max_wait_ms": 100,
    "heartbeat_interval_ms": 1000,  # How soon a member learns of a rebalance, or that it was fenced.
    "linger_ms": 2,
    "max_partition_fetch_bytes": 4 << 20,
    "max_poll_records": 50_000,
    "max_request_size": 1_040_000,  # Event Hubs takes under 1,046,528 bytes.
    "metadata_max_age_ms": 180_000,
    "metrics_enabled": False,
    "receive_message_max_bytes": 100_000_000,
    "reconnect_backoff_max_ms": 1000,
}


def client_options(config: KafkaConfig) -> dict[str, Any]:
    """For all three clients; each takes those that it knows."""
    if not config.bootstrap:
        raise InputError("name a broker: give --bootstrap HOST:PORT, or --config with kafka.bootstrap")
    known = {*KafkaAdminClient.DEFAULT_CONFIG, *KafkaConsumer.DEFAULT_CONFIG, *KafkaProducer.DEFAULT_CONFIG}
    for name in config.client:
        if name not in known or name in _FIXED or name == "kafka_client":
            raise InputError(f"kafka.client.{name} is not a kafka-python option that can be set here")
    servers = config.bootstrap.split(",") if isinstance(config.bootstrap, str) else config.bootstrap
    for server in servers:
        if "/" in server or not server.strip().rpartition(":")[2].isdigit():
            raise InputError(f"a broker is written HOST:PORT, such as localhost:9092, not {server!r}")
    timeout_ms = int(1000 * seconds(config.timeout, "kafka.timeout"))
    options: dict[str, Any] = _TUNED | {
        "bootstrap_servers": [server.strip() for server in servers],
        "bootstrap_timeout_ms": timeout_ms,
        "connections_max_idle_ms": max(180_000, 2 * timeout_ms),  # Azure drops one silently after 240 s.
        "max_block_ms": timeout_ms,
        "request_timeout_ms": timeout_ms,
        "delivery_timeout_ms": 3 * timeout_ms,
        "security_protocol": ("SASL_" if config.sasl else "") + ("SSL" if config.tls else "PLAINTEXT"),
    }
    if config.tls:
        options["ssl_context"] = _context(config.tls)
    if config.sasl:
        options |= _sasl_options(config.sasl, timeout_ms / 1000)
    own = {name: tuple(value) if name == "api_version" else value for name, value in config.client.items()}
    return options | own | _FIXED


def _sasl_options(sasl: Password | OAuth | MskIam, timeout: float) -> dict[str, Any]:
    if isinstance(sasl, Password):
        return {
            "sasl_mechanism": sasl.__struct_config__.tag,
            "sasl_plain_username": sasl.username,
            "sasl_plain_password": sasl.password.read(),
        }
    if isinstance(sasl, MskIam):
        return {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": MskTokens(sasl.region)}
    tokens = ClientCredentials(sasl, _context(Tls(ca_file=sasl.ca_file)), timeout)
    return {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": tokens}


def _context(tls: Tls) -> ssl.SSLContext:
    """It checks the server's certificate and host name."""
    try:
        context = ssl.create_default_context(cafile=tls.ca_file and expand(tls.ca_file))
        if tls.cert_file:
            password = tls.key_password.read() if tls.key_password else ""
            context.load_cert_chain(expand(tls.cert_file), tls.key_file and expand(tls.key_file), password)
    except OSError as error:
        files = ", ".join(filter(None, (tls.ca_file, tls.cert_file, tls.key_file)))
        raise InputError(f"cannot load certificates or keys from {files}: {error.strerror}") from error
    return context
