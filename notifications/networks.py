"""Keeps destinations from reaching into the network that Sayso runs in."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

from django.conf import settings

from notifications.errors import Undelivered

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


class UnknownHost(Undelivered):
    pass


def resolve(host: str) -> list[str]:
    """The host's addresses, if every one of them is allowed. Connect to these: a second look-up could differ."""
    addresses = look_up(host)
    for address in addresses:
        if not is_allowed(address, settings.ALLOWED_PRIVATE_NETWORKS):
            raise Undelivered(
                f"{address} is not a public address. To allow it, add it to SAYSO_ALLOWED_PRIVATE_NETWORKS."
            )
    return addresses


def look_up(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UnknownHost("The host name could not be resolved.") from None
    return list(dict.fromkeys(str(each[4][0]) for each in found))


def is_allowed(address: str, private_networks: Iterable[str]) -> bool:
    ip = _unwrap(ip_address(address))
    public = ip.is_global and not ip.is_multicast and (ip.version == 4 or ip in _GLOBAL_UNICAST)
    return public or any(ip in ip_network(network) for network in private_networks)


def _unwrap(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip
