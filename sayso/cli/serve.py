import ipaddress
import logging
import os
import socket
from contextlib import ExitStack, suppress

import click

from sayso.startup import collecting_seldom, prepare, warn_of_misspelt_settings

SHUTDOWN_SECONDS = 10
OPEN_FILES = 65_536

logger = logging.getLogger(__name__)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one."
)
@click.option(
    "--workers", default=1, show_default=True, type=click.IntRange(1), help="More than one needs PostgreSQL."
)
@click.option("--demo", is_flag=True, help="Use a throwaway data folder, with people and simulated agents.")
def serve(host: str, port: int, workers: int, demo: bool) -> None:
    """Migrate and serve."""
    with ExitStack() as stack:
        listener = stack.enter_context(_bind(host, port))
        address = _address_of(listener, host)
        _default_base_url(address, host)
        if demo:
            from sayso.demo.folder import throwaway_state

            stack.enter_context(throwaway_state())
        prepare()
        from django.conf import settings
        from django.db import connection

        warn_of_misspelt_settings()
        if workers > 1 and connection.vendor == "sqlite":
            raise click.UsageError("--workers needs PostgreSQL. Set DATABASE_URL, or use one worker.")
        # From here on a caller waits in the queue rather than being refused, so the link below works at once.
        listener.listen(2048)
        announce = logger.info if settings.LOG_FORMAT == "json" else click.echo
        announce(f"Sayso is at {settings.BASE_URL}, with its data in {settings.DATA_DIR}")
        if demo:
            from sayso.demo.runner import run_demo

            stack.enter_context(run_demo(address))
        else:
            _offer_first_run()
        connection.close()
        _allow_many_connections()
        _run(listener, workers)


@click.command()
def migrate() -> None:
    """Bring the database up to this release. Every other command does so too when it is behind."""
    prepare()
    click.echo("The database is up to date.", err=True)


@click.command("first-run")
def first_run() -> None:
    """Print a link that makes the first account. It works once, and replaces any earlier link."""
    prepare()
    from accounts.actions.invitations import make_first_run_link

    if (link := make_first_run_link()) is None:
        raise click.ClickException("Somebody already has an account. `sayso user add` makes another.")
    click.echo(link)


@collecting_seldom()  # Making the link imports every view.
def _offer_first_run() -> None:
    from django.conf import settings

    from accounts.actions.invitations import make_first_run_link
    from accounts.models import User

    if settings.LOG_FORMAT == "json":
        # This output is being collected, and whoever reads the link first owns the install.
        if not User.objects.exists():
            logger.warning("Nobody has an account yet. `sayso first-run` prints a link that makes the first.")
    elif link := make_first_run_link():
        click.echo(
            f"\nNobody has an account yet. This link makes the first one, and works once:\n\n  {link}\n"
        )


def _bind(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise click.ClickException(
            f"Sayso cannot listen on {host} port {port}: {error.strerror}. Choose another with --host or --port."
        ) from error
    return listener


def _address_of(listener: socket.socket, host: str) -> str:
    bound, port = listener.getsockname()[:2]
    name = "localhost" if ipaddress.ip_address(bound).is_unspecified else host
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def _default_base_url(address: str, host: str) -> None:
    if not (os.environ.get("SAYSO_BASE_URL") or os.environ.get("SAYSO_BASE_URL_FILE")):
        os.environ["SAYSO_BASE_URL"] = address
        if host in ("0.0.0.0", "::"):
            click.echo("Set SAYSO_BASE_URL to the address that other machines will use.", err=True)


def _allow_many_connections() -> None:
    """Each waiting agent holds a file, and a shell's limit can be as low as 256."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (OPEN_FILES if hard < 0 else min(OPEN_FILES, hard), hard)
            )


def _run(listener: socket.socket, workers: int) -> None:
    import uvicorn
    from uvicorn.config import STARTUP_FAILURE
    from uvicorn.supervisors import Multiprocess

    from sayso.server.connections import HTTPProtocol, WebSocketProtocol

    config = uvicorn.Config(
        "sayso.asgi:application",
        workers=workers,
        http=HTTPProtocol,
        ws=WebSocketProtocol,
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,  # sayso.server.proxy reads them.
        ws_max_size=1024,
        ws_per_message_deflate=False,
        timeout_keep_alive=75,  # Longer than clients and proxies keep an idle connection, so they close first.
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        timeout_worker_healthcheck=60,  # A busy worker is not a hung one.
    )
    if workers > 1:
        (supervisor := Multiprocess(config, sockets=[listener])).run()
        raise SystemExit(int(any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes)))
    server = uvicorn.Server(config)
    try:
        server.run(sockets=[listener])
    except KeyboardInterrupt:
        return
    if not server.started:
        raise SystemExit(1)
