"""The address check, as a function. Nothing here connects anywhere or asks a name server."""

import pytest

from notifications import networks
from notifications.errors import Undelivered
from notifications.transports import webhook

PRIVATE = """
    127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 198.18.0.1 224.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1
"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not networks.is_allowed(address, [])


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"])
def test_a_public_address_is_allowed(address):
    assert networks.is_allowed(address, [])


def test_the_setting_opens_only_the_networks_that_it_lists():
    opened = ["10.1.0.0/16", "::1/128"]
    addresses = ["10.1.2.3", "::ffff:10.1.2.3", "::1", "10.2.0.1", "127.0.0.1"]
    assert [networks.is_allowed(address, opened) for address in addresses] == [True, True, True, False, False]


def test_one_private_address_among_a_hosts_is_enough_to_refuse_it(monkeypatch):
    monkeypatch.setattr(networks, "look_up", lambda host: ["93.184.216.34", "10.0.0.5"])
    with pytest.raises(Undelivered, match=r"10\.0\.0\.5 is not a public address"):
        networks.resolve("hooks.test")


@pytest.mark.parametrize(
    "url",
    [
        "hooks.test/x",
        "ftp://hooks.test",
        "https://",
        "http://hooks.test:99999",
        "http://hooks.test:0",
        "http://a\nb",
    ],
)
def test_a_malformed_webhook_url_is_refused(monkeypatch, url):
    monkeypatch.setattr(networks, "look_up", lambda host: pytest.fail(f"looked up {host}"))
    with pytest.raises(Undelivered, match="looks like"):
        webhook.check(url)
