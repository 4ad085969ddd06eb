"""A Schema Registry, through Confluent's client, and Avro through fastavro."""

import io
import json
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote, urlsplit

from bloomtally.client.relay.decoding import Decode, decode_json
from bloomtally.client.relay.rejects import UnreadableOrder
from bloomtally.errors import BrokerError, InputError, import_extra

_TIMEOUT_SECONDS = 10


class Registry:
    """An order is unreadable only if the registry says so. While it is away, a BrokerError makes the relay wait."""

    def __init__(self, url: str) -> None:
        self._avro = import_extra("fastavro", "avro")
        self._confluent = import_extra("confluent_kafka.schema_registry", "avro")
        self._url, login = _split_login(url)
        settings = {"url": self._url, "timeout": _TIMEOUT_SECONDS, "max.retries": 0}
        self._client = self._confluent.SchemaRegistryClient(settings | login)
        self._decoders: dict[int, Decode] = {}

    def decoder_of(self, schema_id: int) -> Decode:
        if schema_id not in self._decoders:
            self._decoders[schema_id] = self._fetch(schema_id)
        return self._decoders[schema_id]

    def _fetch(self, schema_id: int) -> Decode:
        schema = self._ask(schema_id, self._client.get_schema, schema_id)
        match schema.schema_type or "AVRO":
            case "JSON":
                return decode_json
            case "AVRO":
                return partial(self._decode_avro, self._parsed(schema_id, schema, {}, set()))
            case other:
                raise UnreadableOrder("schema", f"it is {other.title()}, and the relay reads only JSON and Avro")

    def _parsed(self, schema_id: int, schema: Any, types: dict[str, Any], seen: set[str]) -> Any:
        """`types` gathers the named types of the schemas that this one refers to, each of which is parsed once."""
        for reference in schema.references or ():
            if reference.name not in seen:
                seen.add(reference.name)
                version = self._ask(schema_id, self._client.get_version, reference.subject, reference.version, True)
                self._parsed(schema_id, version.schema, types, seen)
        try:
            return self._avro.parse_schema(json.loads(schema.schema_str), types)
        except (ValueError, self._avro.schema.SchemaParseException) as error:
            raise UnreadableOrder("schema", f"its schema {schema_id} is not valid Avro ({error})") from None

    def _ask(self, schema_id: int, request: Any, *arguments: object) -> Any:
        try:
            return request(*arguments)
        except self._confluent.SchemaRegistryError as error:
            status = error.http_status_code
        except Exception as error:  # The client passes on its HTTP library's errors, and those of parsing an answer.
            raise BrokerError(f"no schema came from {self._url} ({error}): check --schema-registry") from None
        if status == HTTPStatus.NOT_FOUND:
            raise UnreadableOrder("schema", f"{self._url} does not have its schema {schema_id}")
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise InputError(f"{self._url} refused the relay (HTTP {status}): check the user and password in its URL")
        raise BrokerError(f"no schema came from {self._url} (HTTP {status}): check --schema-registry")

    def _decode_avro(self, schema: Any, payload: bytes) -> Any:
        stream = io.BytesIO(payload)
        try:
            order = self._avro.schemaless_reader(stream, schema)
            if stream.tell() == len(payload):
                return order
        except Exception:  # fastavro has no error of its own for bad bytes.
            pass
        raise UnreadableOrder("schema", "its bytes do not fit its Avro schema")


def _split_login(url: str) -> tuple[str, dict[str, str]]:
    """The password leaves the URL, which is logged."""
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web or "@" in parts.path + parts.query + parts.fragment:
        raise InputError(
            "--schema-registry takes a URL such as https://USER:PASSWORD@HOST:8081, "
            "with any punctuation in the password percent-encoded"
        )
    login, _, host = parts.netloc.rpartition("@")
    if login and ":" not in login:
        raise InputError("--schema-registry has a user and no password: write https://USER:PASSWORD@HOST")
    return parts._replace(netloc=host).geturl(), {"basic.auth.user.info": unquote(login)} if login else {}
