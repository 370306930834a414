"""Which proxy leads to an address, and which certificates are trusted there.

The hook, the gates and the gateways use three HTTP libraries. Each reads the environment in its own way,
so none is allowed to.
"""

import functools
import ipaddress
import os
import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlsplit

from ._errors import SaysoError
from ._settings import is_loopback

# Slow modules are imported where they are used, since a hook on loopback needs none of them.
if TYPE_CHECKING:
    import ssl


def find_proxy(url: str) -> str | None:
    target = urlsplit(url)
    # A proxy has no business with a secret that is meant for this machine.
    if is_loopback(target.hostname):
        return None
    # Other systems keep proxies in their own settings too.
    if sys.platform == "linux" and not any(name.lower().endswith("_proxy") for name in os.environ):
        return None
    from urllib.request import getproxies

    proxies = getproxies()
    kind = target.scheme if proxies.get(target.scheme) else "all"
    exempt = re.findall(r"[^,\s]+", proxies.get("no", "").lower())
    if not proxies.get(kind) or any(_covers(entry, target) for entry in exempt):
        return None
    proxy = proxies[kind].strip()
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if fault := _find_proxy_fault(proxy):
        # The value is not quoted, since it may hold a password.
        raise SaysoError(
            f"Cannot connect to {url}: {kind.upper()}_PROXY {fault}, or add {target.hostname} to NO_PROXY."
        )
    return proxy


def find_certificates(url: str) -> "ssl.SSLContext":
    import ssl

    if urlsplit(url).scheme != "https":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Trusts nobody, and takes no time to load.
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    try:
        return _load_certificates(file, folder)
    except OSError as error:
        raise SaysoError(
            f"Cannot read the certificates in SSL_CERT_FILE ({file}): {error.strerror}. Correct or unset it."
        ) from None


def describe_failure(error: BaseException, url: str) -> str:
    """Why a connection to `url` failed, in the same words whichever library tried."""
    import ssl

    while not isinstance(error, OSError) or error.errno is None:
        cause = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
        if (cause := cause or error.__context__) is None or not str(cause):
            break
        error = cause
    why = str(error) or type(error).__name__
    if isinstance(error, ssl.SSLCertVerificationError):
        why = (
            f"its certificate is not trusted: {error.verify_message.rstrip('.')}; "
            "a private authority belongs in the system's store or in SSL_CERT_FILE"
        )
    elif isinstance(error, ConnectionError) and error.errno:
        why = os.strerror(error.errno)
    if proxy := find_proxy(url):
        why += f", by way of the proxy {urlsplit(proxy).netloc.rpartition('@')[2]}"
    return why


def _covers(entry: str, target: SplitResult) -> bool:
    """Whether one entry of NO_PROXY names the target. One that makes no sense names nothing."""
    host = (target.hostname or "").rstrip(".")
    with suppress(ValueError):
        network = ipaddress.ip_network(re.sub(r"[][]", "", entry), strict=False)
        if "]:" not in entry:
            return ipaddress.ip_address(host) in network
    try:
        named = urlsplit(entry if "://" in entry else f"//{entry}")
        port = named.port
    except ValueError:
        return False
    usual_port = 443 if target.scheme == "https" else 80
    if named.scheme not in ("", "all", target.scheme) or port not in (None, target.port or usual_port):
        return False
    domain = (named.hostname or "").lstrip("*.").rstrip(".")
    return named.hostname == "*" or f".{host}".endswith(f".{domain}")


def _find_proxy_fault(proxy: str) -> str | None:
    from importlib.util import find_spec

    try:
        parts = urlsplit(proxy)
        well_formed = bool(parts.hostname) and parts.port != 0 and re.fullmatch(r"[!-~]+", proxy)
    except ValueError:
        well_formed = False
    if not well_formed or parts.scheme not in ("http", "https", "socks5", "socks5h"):
        return "is not an http, https or socks5 address. Correct it"
    if parts.scheme.startswith("socks") and not find_spec("socksio"):
        return "names a SOCKS proxy, which needs `pip install socksio`. Install that"
    return None


@functools.cache
def _load_certificates(file: str | None, folder: str | None) -> "ssl.SSLContext":
    import ssl

    if sys.platform == "darwin":
        import truststore  # Python itself does not read the keychain.

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = ssl.create_default_context()
        if not (file or folder or context.cert_store_stats()["x509"]):
            import certifi  # Slim containers have no store.

            file = certifi.where()
    if file or folder:
        context.load_verify_locations(file, folder)
    return context
