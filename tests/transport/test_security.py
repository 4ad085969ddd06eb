"""TLS through a proxy that ends it, and the settings for connecting."""

import datetime
import ipaddress
import ssl

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bloomtally.config.settings import load_config
from bloomtally.errors import InputError
from bloomtally.transport.kafka.options import client_options
from tests.support import plain
from tests.support.cli import cli
from tests.support.proxy import Proxy
from tests.support.site import Site


def certificate(folder, name, address="127.0.0.1", password=None):
    """Self-signed, so each is its own authority."""
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        subject, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    pem, paths = serialization.Encoding.PEM, (folder / f"{name}.pem", folder / f"{name}.secret")
    paths[0].write_bytes(builder.add_extension(names, critical=False).sign(key, hashes.SHA256()).public_bytes(pem))
    lock = serialization.BestAvailableEncryption(password.encode()) if password else serialization.NoEncryption()
    paths[1].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, lock))
    return tuple(map(str, paths))


def server_context(own, client=None):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client and client[0])
    context.load_cert_chain(*own)
    context.verify_mode = ssl.CERT_REQUIRED if client else ssl.CERT_NONE
    return context


def test_the_main_job_over_mutual_tls(broker, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY_PASSWORD", "opening-phrase")
    server, client = (
        certificate(tmp_path, "broker"),
        certificate(tmp_path, "client", password="opening-phrase"),
    )
    tls = {
        "ca_file": server[0],
        "cert_file": client[0],
        "key_file": client[1],
        "key_password": {"env": "KEY_PASSWORD"},
    }
    with (
        Proxy(broker.port, server_context(server, client)) as proxy,
        Site(tmp_path, broker.address, {"tls": tls, "client": {"proxy_url": proxy.url}}) as site,
    ):
        worker, baskets = site.worker(), plain.random_baskets(1, 500)
        site.succeed("send", site.write("baskets.txt", baskets))
        worker.ready()
        assert site.counts("--min-count", 5) == plain.frequent(baskets, 5)
        assert "opening-phrase" not in worker.log.read_text()


@pytest.mark.parametrize("fault", ["another authority", "another host", "no client certificate"])
def test_a_wrong_certificate_is_refused(broker, tmp_path, fault):
    server = certificate(tmp_path, "broker", "127.0.0.2" if fault == "another host" else "127.0.0.1")
    trusted = certificate(tmp_path, "other") if fault == "another authority" else server
    wanted = certificate(tmp_path, "client") if fault == "no client certificate" else None
    with Proxy(broker.port, server_context(server, wanted)) as proxy:
        kafka = {
            "bootstrap": broker.address,
            "timeout": "2s",
            "tls": {"ca_file": trusted[0]},
            "client": {"proxy_url": proxy.url},
        }
        (config := tmp_path / "config.yaml").write_text(yaml.safe_dump({"kafka": kafka}))
        ran = cli("topics", "create", "--config", config)
    assert ran.code == 1 and ran.err.count("\n") == 1
    assert ("TLS" if wanted else "CERTIFICATE_VERIFY_FAILED") in ran.err


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_sasl_takes_its_secret_from_a_file_and_needs_tls(tmp_path, monkeypatch, mechanism):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    (tmp_path / "password").write_text("opening-phrase\n")
    sasl = {
        "mechanism": mechanism,
        "username": "worker",
        "password": {"file": "$CREDENTIALS_DIRECTORY/password"},
    }
    config = load_config(None, kafka={"bootstrap": "127.0.0.1:1", "sasl": sasl, "tls": {}})
    options = client_options(config.kafka)
    assert [options[name] for name in ("security_protocol", "sasl_mechanism", "sasl_plain_password")] == [
        "SASL_SSL",
        mechanism,
        "opening-phrase",
    ]
    assert "opening-phrase" not in repr(config)
    with pytest.raises(InputError, match="without_tls"):
        load_config(None, kafka={"sasl": sasl})


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("kafka: {bootstrp: x}", "bootstrp"),
        ("wroker: {listen: x}", "wroker"),
        ("limits: {rule: 5}", "rule"),
        ("worker: {retention: 90m}", "whole hours"),
        ("kafka: {sasl: {mechanism: PLAIN, username: u, password: opening-phrase}}", "password"),
        ("kafka:\n  sasl: [opening-phrase: {", "line 2"),
        ("kafka: {bootstrap: '127.0.0.1:1', client: {auto_offset_reset: earliest}}", "auto_offset_reset"),
        ("kafka: {bootstrap: '127.0.0.1:1', tls: {ca_file: absent.pem}}", "absent.pem"),
        ("kafka: {bootstrap: localhost}", "HOST:PORT"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_is(tmp_path, text, named):
    (config := tmp_path / "config.yaml").write_text(text)
    ran = cli("topics", "create", "--config", config)
    assert ran.code == 2 and named in ran.err and "opening-phrase" not in ran.err


def test_flags_override_the_file_and_a_bare_tls_section_means_tls(tmp_path):
    (path := tmp_path / "config.yaml").write_text("kafka:\n  bootstrap: a:1\n  prefix: filed\n  tls:\n")
    kafka = load_config(path, kafka={"prefix": "flagged", "bootstrap": None}).kafka
    assert (kafka.bootstrap, kafka.prefix, client_options(kafka)["security_protocol"]) == (
        "a:1",
        "flagged",
        "SSL",
    )
