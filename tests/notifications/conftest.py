import ssl
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from approvals.actions.expire import sweep
from notifications import actions, tasks
from notifications.fanout import fan_out
from notifications.models import Kind
from notifications.senders import start_senders
from notifications.topics import FOR_PEOPLE, Topic
from tests.support.receivers import MailServer, Receiver

POLICY = """
version: 1
tiers:
  medium: {handling: review, role: reviewer, timeout: 15m}
rules:
  - {name: told, match: {tool: restart}, handling: notify}
  - {name: pair, match: {tool: publish}, handling: review, approvals: 2, independent: true}
  - {name: slow, match: {tool: update_index}, handling: review, escalate_after: 5m, escalate_to: platform}
"""


@pytest.fixture
def policy(use_policy):
    use_policy(POLICY)


@pytest.fixture
def work(db, settings):
    """Does what the schedule would, and waits for the senders. Nothing is held back for a digest."""
    settings.DIGEST_SECONDS = 0

    def run():
        sweep()
        fan_out()
        tasks.check_timers()
        for thread in start_senders():
            thread.join()

    return run


@pytest.fixture
def smtp(settings):
    with MailServer() as server:
        settings.EMAIL_ENABLED = True
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        yield server


@pytest.fixture
def listen(db, settings):
    """`listen(Kind.WEBHOOK, 500)` adds a destination, and gives the receiver behind it."""
    settings.ALLOWED_PRIVATE_NETWORKS = ["127.0.0.1/32"]
    with ExitStack() as stack:

        def add(kind, *answers, url=None, tls=None, **choices):
            receiver = stack.enter_context(Receiver(*answers, tls=tls))
            url = url or ("json" if kind == Kind.CHAT else "http") + "://127.0.0.1:{port}/hook"
            topics = [Topic.SETTLED] if kind == Kind.WEBHOOK else set(FOR_PEOPLE) - {Topic.CHECKPOINT}
            choices = actions.Choices(**{"name": kind.value, "topics": topics, **choices})
            receiver.destination, receiver.secret = actions.add_destination(
                kind, url.format(port=receiver.port), choices, actor=None
            )
            return receiver

        yield add


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context for hooks.test and 127.0.0.1, with a certificate that this process trusts."""
    from notifications.transports import webhook

    key, now = Ed25519PrivateKey.generate(), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=hooks.test")
    names = x509.SubjectAlternativeName([x509.DNSName("hooks.test"), x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    pem, path = serialization.Encoding.PEM, tmp_path / "server.pem"
    path.write_bytes(
        builder.add_extension(names, critical=False).sign(key, None).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    webhook._tls.cache_clear()
    yield context
    webhook._tls.cache_clear()
