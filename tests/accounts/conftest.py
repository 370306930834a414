import subprocess
import sys

import httpx
import pytest

from tests.accounts.support import sign_in
from tests.support.processes import eventually, free_port


@pytest.fixture
def console(admin):
    """The admin's browser."""
    return sign_in(admin)


@pytest.fixture
def mail_server(settings, mailoutbox):
    settings.EMAIL_ENABLED = True
    return mailoutbox


@pytest.fixture(scope="session")
def issuer():
    """The address of an OpenID Connect provider in a process of its own."""
    port = free_port()
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        url = f"http://127.0.0.1:{port}"
        try:
            eventually(lambda: _answers(f"{url}/.well-known/openid-configuration"))
            yield url
        finally:
            process.terminate()


def _answers(url):
    try:
        return httpx.get(url, verify=False).is_success
    except httpx.TransportError:
        return False
