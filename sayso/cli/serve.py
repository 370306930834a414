import ipaddress
import os
import socket
from contextlib import ExitStack

import click

from sayso.startup import prepare

SHUTDOWN_SECONDS = 10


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

        from accounts.actions.invitations import make_first_run_link

        if workers > 1 and connection.vendor == "sqlite":
            raise click.UsageError("--workers needs PostgreSQL. Set DATABASE_URL, or use one worker.")
        # From here on a caller waits in the queue rather than being refused, so the link below works at once.
        listener.listen(2048)
        click.echo(f"Sayso is at {settings.BASE_URL}, with its data in {settings.DATA_DIR}")
        if demo:
            from sayso.demo.stage import run_demo

            stack.enter_context(run_demo(address))
        elif link := make_first_run_link():
            click.echo(
                f"\nNobody has an account yet. This link makes the first one, and works once:\n\n  {link}\n"
            )
        connection.close()
        _run(listener, workers)


@click.command()
def worker() -> None:
    """Run the Celery worker and its schedule. Needs REDIS_URL."""
    prepare()
    from django.conf import settings

    if not settings.REDIS_URL:
        raise click.UsageError("The worker needs REDIS_URL. Without Redis, `sayso serve` does its work.")
    from sayso.celery import app

    scheduler = "--scheduler=celery.beat:Scheduler"  # Keeps no file, so that any number of workers can run.
    app.worker_main(
        ["worker", "--beat", scheduler, "--pool=threads", "--concurrency=8", "--loglevel=WARNING"]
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


def _run(listener: socket.socket, workers: int) -> None:
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    config = uvicorn.Config(
        "sayso.asgi:application",
        workers=workers,
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=1024,
        ws_per_message_deflate=False,
        timeout_keep_alive=75,  # Longer than clients and proxies keep an idle connection, so they close first.
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    if workers > 1:
        Multiprocess(config, sockets=[listener]).run()
        return
    server = uvicorn.Server(config)
    try:
        server.run(sockets=[listener])
    except KeyboardInterrupt:
        return
    if not server.started:
        raise SystemExit(1)
