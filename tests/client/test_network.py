"""The hook, the blocking gate and the async gate use different HTTP code, and must connect alike."""

import json
import os
import socket
import ssl
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import anyio
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sayso_client import SaysoError, _connection, _network
from sayso_client._api import Api
from sayso_client._hooks import wire
from sayso_client._settings import Endpoint

from tests.client.support.stubs import serve

DRIVERS = {
    "hook": wire.run,
    "blocking": _connection.run,
    "async": lambda flow, endpoint: anyio.run(_connection.run_async, flow, endpoint),
}


def answer(seen):
    return 200, {}, json.dumps({"state": "active", "instructions": []}).encode()


def disguise(url):
    """A spelling of loopback that the client takes for another machine."""
    return url.replace("127.0.0.1", "127.1")


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)
    _network._load_certificates.cache_clear()
    yield
    _network._load_certificates.cache_clear()


@pytest.fixture(params=DRIVERS)
def check(request):
    return lambda url: DRIVERS[request.param](Api(url).check("run"), Endpoint(url, "key"))


@pytest.fixture
def certificate(tmp_path):
    key, now = Ed25519PrivateKey.generate(), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Private authority")
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    pem, path = serialization.Encoding.PEM, tmp_path / "private.pem"
    path.write_bytes(
        builder.add_extension(names, critical=False).sign(key, None).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return path


@pytest.fixture
def private_server(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with serve(answer, context) as stub:
        yield stub


def test_an_authority_in_the_systems_store_is_trusted(check, private_server, certificate, monkeypatch):
    # A test may not change the real store, so this stands in for the call that OpenSSL reads it with.
    monkeypatch.setattr(
        ssl.SSLContext, "set_default_verify_paths", lambda self: self.load_verify_locations(certificate)
    )
    assert check(private_server.url) == []


def test_an_authority_in_ssl_cert_file_is_trusted_for_its_own_names(
    check, private_server, certificate, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert check(private_server.url) == []
    with pytest.raises(SaysoError, match="mismatch"):
        check(private_server.url.replace("127.0.0.1", "localhost"))


def test_an_unknown_authority_is_named_and_gets_no_key(check, private_server):
    with pytest.raises(SaysoError, match=r"certificate is not trusted: self.signed.*SSL_CERT_FILE"):
        check(private_server.url)
    assert private_server.seen == []


def test_a_missing_certificate_file_is_named_only_where_it_matters(
    check, private_server, monkeypatch, tmp_path
):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(SaysoError, match=r"SSL_CERT_FILE .*missing.pem.*No such file"):
        check(private_server.url)
    with serve(answer) as plain:
        assert check(plain.url) == []


def test_only_the_proxy_that_applies_is_read(check, monkeypatch, dead_url):
    with serve(answer) as proxy, serve(answer) as server:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("HTTPS_PROXY", "not a proxy")
        monkeypatch.setenv("ALL_PROXY", dead_url.replace("http", "socks5"))
        monkeypatch.setenv("NO_PROXY", "fd00::/8,[::1]:x,10.0.0.0/8")
        check(disguise(server.url))
        assert (len(proxy.seen), len(server.seen)) == (1, 0)
        check(server.url)
        monkeypatch.setenv("NO_PROXY", "fd00::/8, 127.1")
        check(disguise(server.url))
        assert (len(proxy.seen), len(server.seen)) == (1, 2)


@pytest.mark.parametrize(
    ("scheme", "cause"),
    [
        ("http", r"Connection refused, by way of the proxy 127\.0\.0\.1"),
        ("socks5", "ALL_PROXY names a SOCKS proxy"),
        ("socks4", "ALL_PROXY is not an http, https or socks5 address"),
    ],
)
def test_a_proxy_that_fails_is_named_without_its_password(check, monkeypatch, dead_url, scheme, cause):
    monkeypatch.setenv("ALL_PROXY", dead_url.replace("http://", f"{scheme}://user:made-up-password@"))
    with pytest.raises(SaysoError, match=cause) as caught:
        check(disguise(dead_url))
    assert "made-up-password" not in str(caught.value)


@pytest.mark.parametrize(
    ("entry", "url", "is_exempt"),
    [
        ("fd00::/8", "https://[fd12::1]:8000", True),
        ("fd00::/8", "https://[2001:db8::1]", False),
        ("fd00::/8", "https://sayso.test", False),
        ("[fd12::1]:8000", "https://[fd12::1]:8000", True),
        ("[fd12::1]:8000", "https://[fd12::1]", False),
        ("192.0.2.0/24", "https://192.0.2.7", True),
        ("192.0.2.0/24", "https://198.51.100.7", False),
        (".corp.test", "https://sayso.corp.test", True),
        ("*.corp.test", "https://sayso.corp.test", True),
        ("CORP.test", "https://corp.test", True),
        ("corp.test", "https://othercorp.test", False),
        ("corp.test:443", "https://corp.test", True),
        ("corp.test:8443", "https://corp.test", False),
        ("*", "https://sayso.test", True),
        (".,/,:,[", "https://sayso.test", False),
    ],
)
def test_no_proxy_names_domains_ports_and_ranges(monkeypatch, dead_url, entry, url, is_exempt):
    monkeypatch.setenv("HTTPS_PROXY", dead_url)
    monkeypatch.setenv("NO_PROXY", entry)
    assert _network.find_proxy(url) == (None if is_exempt else dead_url)


BODY = b'{"state": "active", "instructions": []}'
OK, LENGTH = b"HTTP/1.1 200 OK\r\n", b"Content-Length: %d\r\n" % len(BODY)
CHUNKS = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY)


@pytest.mark.parametrize(
    ("pieces", "is_whole"),
    [
        ([OK + LENGTH + b"\r\n" + BODY[:9], BODY[9:]], True),
        ([OK, LENGTH, b"\r\n" + BODY], True),
        ([OK + CHUNKS], True),
        ([OK + b"Content-Length: 2\r\n" + CHUNKS], True),
        ([OK + b"\r\n" + BODY], True),
        ([b"HTTP/1.1 100 Continue\r\n\r\n" + OK + LENGTH + b"\r\n" + BODY], True),
        ([OK + b"Content-Length: 99\r\n\r\n" + BODY], False),
        ([OK + CHUNKS[:-20]], False),
        ([b"SSH-2.0\r\n"], False),
        ([], False),
    ],
)
def test_the_hook_reads_an_answer_however_it_is_framed_and_none_that_is_cut(background, pieces, is_whole):
    def reply():
        with server.accept()[0] as line:
            line.recv(65536)
            for piece in pieces:
                line.sendall(piece)
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as server:
        url, replying = f"http://127.0.0.1:{server.getsockname()[1]}", background(reply)
        if is_whole:
            assert wire.run(Api(url).check("run"), Endpoint(url, "key")) == []
        else:
            with pytest.raises(SaysoError, match="not answering"):
                wire.run(Api(url).check("run"), Endpoint(url, "key"))
        replying.result()


def test_the_hook_sends_no_line_break_in_a_header():
    with serve(answer) as stub, pytest.raises(SaysoError, match="does not allow"):
        wire.run(Api(stub.url).check("run"), Endpoint(stub.url, "key\r\nX-More: 1"))
    assert stub.seen == []
