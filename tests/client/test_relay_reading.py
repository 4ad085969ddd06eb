"""What the relay makes of one record."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from bloomtally.client.relay.orders import OrderFormat
from bloomtally.client.relay.rejects import UnreadableOrder
from bloomtally.client.relay.route import Route
from bloomtally.errors import InputError
from tests.support.relaying import Shop
from tests.support.waiting import eventually


@pytest.mark.parametrize(
    ("path", "order", "basket"),
    [
        ("items", {"items": ["a", "b"]}, {"a", "b"}),
        ("items", {"items": "a"}, {"a"}),
        ("items", {"items": []}, set()),
        ("items", {"items": [7, "007", 7.10, None]}, {"7", "007", "7.1"}),
        ("$.cart.lines[*].sku", {"cart": {"lines": [{"sku": "a"}, {"sku": "é"}]}}, {"a", "é"}),
        ("lines.sku", {"lines": [{"postage": 3}, {"sku": "a"}]}, {"a"}),
        ("parcels.lines.sku", {"parcels": [{}, {"lines": [{"sku": "a"}]}, {"lines": [{"sku": "b"}]}]}, {"a", "b"}),
        (".", ["a", "b"], {"a", "b"}),
    ],
)
def test_field_paths(path, order, basket):
    found = OrderFormat(path).read(json.dumps(order).encode(), 7_200_000)
    assert (set(found.basket), found.hour, found.group) == (basket, 2, "")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (None, "json"),
        (b"secret \xff", "json"),
        (b"\0\0\0\0\1\x0csecret", "schema"),
        (b'{"items": ["secret"]}', "order-id"),
        ({"id": ["secret"]}, "order-id"),
        ({"id": 1e17}, "order-id"),
        ({"id": None, "void": True}, "order-id"),
        ({"void": [True, "secret"]}, "cancelled"),
        ({"items": None}, "items"),
        ({"items": [{"sku": "secret"}]}, "items"),
        ({"items": [True]}, "items"),
        ({"n": "secret"}, "quantity"),
        ({"n": [1, 2]}, "quantity"),
        ({"at": "secret"}, "time"),
        ({"shop": ["secret"]}, "group"),
    ],
)
def test_an_unreadable_order_has_a_reason_that_does_not_quote_it(changes, reason):
    sound = {"id": 1, "items": ["a"], "n": [1], "at": "2024-01-01", "shop": "north"}
    format = OrderFormat("items", "at", "shop", order_id="id", cancelled=["void=true"], quantity="n")
    with pytest.raises(UnreadableOrder) as refused:
        format.read(json.dumps(sound | changes).encode() if isinstance(changes, dict) else changes, 0)
    assert refused.value.reason == reason and "secret" not in str(refused.value)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: OrderFormat("items", cancelled=["a=b"]), "needs --order-id"),
        (lambda: OrderFormat("items", order_id="id", cancelled=["status"]), "PATH=VALUE"),
        (lambda: OrderFormat("items", level="aisle"), "needs --catalog"),
        (lambda: OrderFormat("lines..sku"), "not a field path"),
        (lambda: OrderFormat("items", schema_registry="localhost:8081"), "takes a URL"),
        (lambda: OrderFormat("items", schema_registry="http://me:se/cret@localhost"), "percent-encoded"),
        (lambda: Route("orders", OrderFormat("items"), since="7d"), "takes a time"),
    ],
)
def test_wrong_options_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_every_option_that_shapes_frames_is_among_the_terms():
    options = [{}, {"cancelled": ["a=b"]}, {"cancelled": ["a=c"]}, {"missing": ["NA"]}, {"items": "other"}]
    options += [{name: "other"} for name in ("time", "group", "order_id", "quantity")]
    options += [{"schema_registry": "http://127.0.0.1:1"}]
    terms = {tuple(OrderFormat(**{"items": "items", "order_id": "id"} | some).terms()) for some in options}
    assert len(terms) == len(options)


def test_a_file_and_a_stream_give_the_same_names_and_ids(deployment, tmp_path):
    orders = [
        '{"id": 7.0, "shop": 2.0, "lines": [{"sku": 1.10, "n": 1}, {"sku": 7.0, "n": 2}, {"sku": 1e3, "n": 0.5}]}',
        '{"id": 1.10, "shop": 2, "lines": [{"sku": 1e-5, "n": 1}, {"sku": 7, "n": 0}, {"sku": 8, "n": null}]}',
        '{"id": 1e2, "shop": 3, "lines": [{"sku": 8.00, "n": 3}, {"n": 1}, {"sku": 7}, {"sku": -1, "n": 1}]}',
        '{"id": 9, "shop": 3, "lines": [{"sku": 7, "n": -1}]}',
        '{"id": 10, "shop": 3, "lines": []}',
    ]
    (tmp_path / "orders.jsonl").write_text("\n".join(orders))
    (tmp_path / "items.csv").write_text("aisle,code\ndrinks,7\ndrinks,8\nfruit,1.1\n")
    options = {"order_id": "id", "quantity": "lines.n", "group": "shop", "missing": ["-1"]}
    options |= {"catalog": tmp_path / "items.csv", "level": "aisle", "catalog_item": "code"}
    baskets = [["fruit", "drinks", "1000"], ["0.00001"], ["drinks"], []]
    shop = Shop(deployment)
    sent = deployment.owner.send(tmp_path / "orders.jsonl", item="lines.sku", **options)
    shop.holds(baskets)
    for order in orders:
        shop.put(order.encode())
    assert not shop.relay(OrderFormat("lines.sku", **options))
    shop.holds(baskets)
    deployment.owner.batches.retract(sent.id)
    shop.holds(baskets)
    shop.holds(baskets[:2], in_group="2")


LINE = {"type": "record", "name": "shop.Line", "fields": [{"name": "sku", "type": ["null", "string"]}]}
ORDER = {
    "type": "record",
    "name": "shop.Order",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "lines", "type": {"type": "array", "items": "shop.Line"}},
    ],
}
ANSWERS = {
    "/schemas/ids/1": {
        "schema": json.dumps(ORDER),
        "references": [{"name": "shop.Line", "subject": "line", "version": 1}],
    },
    "/subjects/line/versions/1": {"subject": "line", "version": 1, "id": 9, "schema": json.dumps(LINE)},
    "/schemas/ids/2": {"schemaType": "JSON", "schema": "{}"},
    "/schemas/ids/3": {"schemaType": "PROTOBUF", "schema": 'syntax = "proto3"; message Order { string sku = 1; }'},
}
# Spelled out from Avro's specification: the id 7, the time 7,200,000 ms, and a block of two lines.
AVRO = b"\0\0\0\0\1" + b"\x0e" + b"\x80\xf4\xee\x06" + b"\x04" + b"\x02\x06tea" + b"\x02\x06rum" + b"\0"
JSON = b"\0\0\0\0\2" + b'{"id": 8, "at": "1970-01-01T03:00", "lines": [{"sku": "gin"}]}'
PROTOBUF = b"\0\0\0\0\3" + b"\0" + b"\x0a\x03tea"


@pytest.fixture
def registry():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = ANSWERS.get(self.path.partition("?")[0])
            is_known = self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:se/cret').decode()}"
            status = server.trouble or (401 if not is_known else 200 if answer else 404)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer if status == 200 else {"error_code": status, "message": "no"}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.trouble = None
        server.url = f"http://me:se%2Fcret@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def framed(url):
    return OrderFormat("lines.sku", "at", order_id="id", schema_registry=url)


def test_framed_orders_are_read(registry):
    assert framed(registry.url).read(AVRO, 0)[:4] == (["tea", "rum"], 2, "", "7")
    for format in (framed(registry.url), framed(None)):
        assert format.read(JSON, 0) == format.read(JSON[5:], 0) == (["gin"], 3, "", "8", False)


@pytest.mark.parametrize(
    ("value", "detail"),
    [(AVRO[:-3], "do not fit"), (AVRO + b"more", "do not fit"), (b"\0\0\0\0\4{}", "not have its schema 4")],
)
def test_framed_orders_that_cannot_be_read(registry, value, detail):
    with pytest.raises(UnreadableOrder, match=detail):
        framed(registry.url).read(value, 0)


def test_a_wrong_password_stops_the_relay_and_is_not_shown(registry):
    with pytest.raises(InputError, match="HTTP 401") as refused:
        framed(registry.url.replace("cret", "wrong")).read(AVRO, 0)
    assert "wrong" not in str(refused.value)


@pytest.mark.parametrize(
    ("value", "has_registry", "message"), [(PROTOBUF, True, "it is Protobuf"), (AVRO, False, "needs --schema-registry")]
)
def test_fifty_orders_in_a_form_that_is_not_read_stop_the_relay(deployment, registry, value, has_registry, message):
    shop = Shop(deployment)
    for number in range(50):
        shop.put(value, number % 2)
    assert message in shop.relay(framed(registry.url if has_registry else None))
    assert not shop.commits


def test_the_relay_waits_for_a_registry_that_is_away(deployment, registry, caplog):
    caplog.set_level("INFO")
    shop = Shop(deployment)
    for value in (JSON[5:], AVRO, JSON[5:]):
        shop.put(value)
    registry.trouble = 503
    with shop.relaying(framed(registry.url)) as relay:
        eventually(lambda: "HTTP 503" in "".join(relay.readiness()[0]))
        registry.trouble = None
        shop.drain(relay)
    shop.holds([["gin"], ["tea", "rum"]])
    assert not shop.rejects() and "cret" not in caplog.text
