"""Each of the three clients, against a real Redis that speaks only TLS."""

import subprocess

import pytest
import redis
from asgiref.sync import async_to_sync
from celery import Celery
from channels_redis.pubsub import RedisPubSubChannelLayer
from kombu.exceptions import OperationalError

from sayso import environment
from sayso.server.cache import FallbackRedisCache
from tests.support.processes import need
from tests.support.services import Redis


class RedisWithTLS(Redis):
    """Its certificate is its own authority, and names localhost but not 127.0.0.1."""

    def initialise(self):
        self.certificate = self.folder / "cert.pem"
        request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
        command = [need("openssl", install="apt install openssl"), *request.split()]
        subprocess.run(
            [*command, "-addext", "subjectAltName=DNS:localhost"],
            cwd=self.folder,
            check=True,
            capture_output=True,
        )

    def command(self):
        tls = f"--port 0 --tls-port {self.port} --tls-cert-file cert.pem --tls-key-file key.pem"
        return [*super().command(), *tls.split(), "--tls-auth-clients", "no"]

    def answers(self):
        return "Ready to accept" in (self.folder / "log").read_text()


@pytest.fixture(scope="module")
def service():
    with RedisWithTLS() as running:
        yield running


def use_celery(url):
    with Celery(broker=url, set_as_current=False, fixups=[]).connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)


def use_channels(url):
    async_to_sync(RedisPubSubChannelLayer(hosts=[url]).group_send)("group", {})


def use_cache(url):
    FallbackRedisCache(url, {}).stores._shared.get("key")


@pytest.mark.parametrize("use", [use_celery, use_channels, use_cache])
def test_the_certificate_and_the_host_name_are_checked(service, use, monkeypatch):
    def connect(host, query=""):
        monkeypatch.setenv("REDIS_URL", f"rediss://{host}:{service.port}/0{query}")
        use(environment.redis_url())

    trusted = f"?ssl_ca_certs={service.certificate}"
    connect("localhost", trusted)
    with pytest.raises((redis.ConnectionError, OperationalError), match=r"self.signed"):
        connect("localhost")
    with pytest.raises((redis.ConnectionError, OperationalError), match="mismatch"):
        connect("127.0.0.1", trusted)
