"""SASL against a stand-in on loopback. Every credential here is made up."""

import base64
import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from bloomtally.config.settings import load_config
from bloomtally.errors import BrokerError, InputError
from bloomtally.transport.kafka import KafkaLog
from tests.support.processes import free_port
from tests.transport.clusters import new_topic
from tests.transport.front import Front
from tests.transport.test_security import certificate, server_context

SECRET = "opening phrase:1"
PASSWORD = {"mechanism": "PLAIN", "username": "worker", "password": {"env": "SECRET"}, "without_tls": True}


@pytest.fixture(autouse=True)
def environment(monkeypatch, tmp_path):
    """AWS's library must find nothing of this machine's, and look nowhere else."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        (empty := tmp_path / "empty").touch()
        monkeypatch.setenv(name, str(empty))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("SECRET", SECRET)


def write_one(front, timeout="10s", **kafka):
    settings = {"bootstrap": front.address, "timeout": timeout, "client": front.client} | kafka
    log = KafkaLog(load_config(None, kafka=settings).kafka)
    try:
        return log.append(new_topic(log), 0, None, b"x")()
    finally:
        log.close()


def refusal(front, **kafka):
    with pytest.raises(BrokerError) as raised:
        write_one(front, **kafka)
    assert SECRET not in str(raised.value) and "\n" not in str(raised.value)
    return str(raised.value)


def test_the_right_password_is_taken_and_each_mistake_is_named(front, monkeypatch):
    tries = []
    front.accepts = {"PLAIN": lambda message: tries.append(message) or message == f"worker\0worker\0{SECRET}"}
    assert write_one(front, sasl=PASSWORD) == 0
    assert "wants SASL: add a kafka.sasl" in refusal(front, timeout="1.5s")
    assert "does not offer SCRAM-SHA-512" in refusal(front, sasl=PASSWORD | {"mechanism": "SCRAM-SHA-512"})
    tries.clear()
    assert "refused the user name or password" in refusal(front, sasl=PASSWORD | {"username": "other"})
    assert len(tries) == 1


def test_missing_and_needless_tls_and_an_absent_broker_are_told_apart(broker, front, tmp_path):
    with Front(broker, server_context(certificate(tmp_path, "broker"))) as secured:
        assert "wants TLS: add a kafka.tls" in refusal(secured, timeout="1.5s")
    assert "whether the port uses TLS" in refusal(front, timeout="1.5s", tls={})
    absent = f"127.0.0.1:{free_port()}"
    assert f"at {absent} no connection could be made" in refusal(front, timeout="1.5s", bootstrap=absent, client={})


class TokenServer(HTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), TokenHandler)
        own = certificate(folder, "tokens")
        self.socket = server_context(own).wrap_socket(self.socket, server_side=True)
        self.requests = []
        self.answer = lambda: (200, {"access_token": f"token-{len(self.requests)}", "expires_in": "3600"})
        self.sasl = {
            "mechanism": "OAUTHBEARER",
            "token_url": f"https://127.0.0.1:{self.server_port}/token",
            "client_id": "worker",
            "client_secret": {"env": "SECRET"},
            "ca_file": own[0],
            "without_tls": True,
        }


class TokenHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        self.server.requests.append((self.headers["Authorization"], form))
        status, body = self.server.answer()
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def tokens(tmp_path):
    with TokenServer(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def shown(front):
    """What each connection showed the broker, which takes any token."""
    messages = []
    front.accepts = {"OAUTHBEARER": lambda message: messages.append(message) or True}
    return messages


def test_one_token_from_client_credentials_serves_every_connection(front, tokens, shown):
    assert write_one(front, sasl=tokens.sasl | {"scope": "kafka write", "extensions": {"cluster": "c1"}}) == 0
    basic = "Basic " + base64.b64encode(b"worker:opening+phrase%3A1").decode()
    assert tokens.requests == [(basic, {"grant_type": ["client_credentials"], "scope": ["kafka write"]})]
    assert len(shown) > 1 and set(shown) == {"n,,\x01auth=Bearer token-1\x01cluster=c1\x01\x01"}


def test_a_token_is_renewed_before_it_ends_and_a_failing_server_is_tried_again(front, tokens, shown):
    answers = iter([(503, {}), (200, {"access_token": "brief", "expires_in": 0.4}), (200, {"access_token": "next"})])
    tokens.answer = lambda: next(answers)
    settings = {"bootstrap": front.address, "client": front.client, "sasl": tokens.sasl}
    log = KafkaLog(load_config(None, kafka=settings).kafka)
    time.sleep(0.25)
    log.append(new_topic(log), 0, None, b"x")()
    log.close()
    assert "Bearer brief" in shown[0] and "Bearer next" in shown[-1]


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ((401, {"error": "invalid_client"}), "HTTP 401, 'invalid_client'"),
        ((200, {"page": "welcome"}), "no access_token"),
        ((302, {}), "HTTP 302"),
    ],
)
def test_a_token_server_that_gives_no_token_is_named(front, tokens, shown, answer, named):
    tokens.answer = lambda: answer
    assert named in refusal(front, timeout="1.5s", sasl=tokens.sasl)
    assert not shown and all(form for _, form in tokens.requests)  # A redirect would come as a GET.


def test_the_secret_goes_only_to_a_trusted_token_server(front, tokens, shown):
    assert "CERTIFICATE_VERIFY_FAILED" in refusal(front, timeout="1.5s", sasl=tokens.sasl | {"ca_file": None})
    assert not tokens.requests
    in_the_clear = tokens.sasl | {"token_url": "http://127.0.0.1:1/token", "without_tls": False}
    with pytest.raises(InputError, match="https://"):
        load_config(None, kafka={"tls": {}, "sasl": in_the_clear})


def test_a_token_that_the_broker_refuses_is_named(front, tokens):
    front.accepts = {"OAUTHBEARER": lambda _: False}
    assert "refused the token" in refusal(front, sasl=tokens.sasl)


def test_msk_is_shown_a_signed_request_to_connect(front, shown, monkeypatch):
    sasl = {"mechanism": "AWS_MSK_IAM", "region": "eu-west-1", "without_tls": True}
    assert "no AWS credentials were found" in refusal(front, sasl=sasl)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUPKEY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert write_one(front, sasl=sasl) == 0
    (message,) = set(shown)
    token = message.partition("Bearer ")[2].strip("\x01")
    query = parse_qs(urlsplit(base64.urlsafe_b64decode(token + "==").decode()).query)
    assert query["Action"] == ["kafka-cluster:Connect"] and query["X-Amz-Signature"]
    key, _, region, service, _ = query["X-Amz-Credential"][0].split("/")
    assert (key, region, service) == ("MADEUPKEY", "eu-west-1", "kafka-cluster")
