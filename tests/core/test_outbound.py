import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from core import outbound
from core.errors import RuleError
from tests.receiver import HOST, receiving

PUBLIC = "93.184.215.14"  # only ever checked: the stubbed network dials nothing but the test's own server


@pytest.fixture
def net(monkeypatch, settings):
    with receiving(monkeypatch, settings) as net:
        yield net


@pytest.mark.parametrize(
    "address",
    [
        *["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.7.7", "100.64.0.1", "0.0.0.0", "224.0.0.1"],
        *["::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1"],
        *["::ffff:10.1.2.3", "::10.1.2.3", "64:ff9b::10.1.2.3", "2002:a01:203::", "2001::1"],
    ],
)
def test_a_name_with_any_private_address_is_refused(net, settings, address):
    settings.OUTBOUND_NETWORKS = []
    net.names[HOST] = [PUBLIC, address]

    with pytest.raises(RuleError, match="no public address"):
        outbound.post(net.url.replace("http:", "https:"), b"{}", {})
    assert net.dialled == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("receiver.test/hook", "full address"),
        ("ftp://receiver.test:21/", "full address"),
        ("https://receiver.test:99999/", "full address"),
        ("https://[receiver.test/", "full address"),
        ("https://a..b/", "full address"),
        ("https://me:secret@receiver.test/", "password"),
        ("https://unknown.test/", "no public address"),
        ("http://receiver.test/", "Use https"),
    ],
)
def test_an_unusable_address_says_why(net, url, cause):
    net.names[HOST] = [PUBLIC]

    assert outbound.resolve("https://receiver.test/").addresses == [PUBLIC]
    with pytest.raises(RuleError, match=cause):
        outbound.resolve(url)


def test_the_checked_address_is_the_one_dialled(net):
    assert outbound.post(f"{net.url}/é?to=a b", b"{}", {}) == 200

    assert (net.lookups, net.dialled) == (1, ["127.0.0.1"])
    assert net.requests[0].path == "/hook/%C3%A9?to=a%20b"
    assert net.requests[0].headers["Host"] == f"{HOST}:{net.server.server_port}"


def test_a_redirect_is_not_followed(net):
    net.statuses = [307]

    assert outbound.post(net.url, b"{}", {}) == 307
    assert len(net.dialled) == 1


def test_an_answer_that_drips_is_cut_off(net, monkeypatch):
    def drip(line):
        with suppress(OSError):
            line.write(b"HTTP/1.1 200 OK\r\nSlow: ")
            for _ in range(500):
                line.write(b"a")
                time.sleep(0.02)

    monkeypatch.setattr(outbound, "TIMEOUT_SECONDS", 0.2)
    net.answer = drip

    with pytest.raises(RuleError, match="No answer"):
        outbound.post(net.url, b"{}", {})


def test_the_certificate_is_checked_against_the_name(net, monkeypatch, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={HOST}")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), False).sign(key, hashes.SHA256())
    pem, file = serialization.Encoding.PEM, tmp_path / "receiver.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(signed.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    net.server.get_request = lambda: (context.wrap_socket(net.server.socket.accept()[0], server_side=True), ("", 0))
    url, net.names["other.test"] = net.url.replace("http:", "https:"), ["127.0.0.1"]

    with pytest.raises(RuleError, match="certificate"):
        outbound.post(url, b"{}", {})
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert outbound.post(url, b"{}", {}) == 200
    with pytest.raises(RuleError, match="certificate"):
        outbound.post(url.replace(HOST, "other.test"), b"{}", {})
