"""Starts and ends the simulated agents."""

import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click
from django.conf import settings

from sayso.demo.cast import PEOPLE, Cast, make_cast
from sayso.demo.connection import Connection, DemoOver, Refused, connect
from sayso.demo.history import Month, a_month_ago
from sayso.demo.runs import Run
from sayso.demo.stories import PARTS, Part

ENTRANCE_SECONDS = 0.5
REST_SECONDS = 30
EXIT_SECONDS = 2


@contextmanager
def run_demo(address: str) -> Iterator[None]:
    with a_month_ago() as past:
        cast, over = make_cast(), threading.Event()
        Month(past).play()
    _introduce(cast)
    threads = [
        threading.Thread(target=_perform, args=(part, address, cast.keys[part.agent], over), daemon=True)
        for part in PARTS
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        over.set()
        deadline = time.monotonic() + EXIT_SECONDS
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


def _perform(part: Part, address: str, key: str, over: threading.Event) -> None:
    """One run at a time, so an agent never has more than a few requests waiting."""
    with connect(address, key) as http, suppress(DemoOver):
        link = Connection(part.agent, http, over)
        link.pause(PARTS.index(part) * ENTRANCE_SECONDS)
        for number in itertools.count(1):
            run = Run(link, number)
            try:
                part.story(run)
                link.pause(REST_SECONDS)
                run.check_in()
            except Refused as refusal:
                link.say(f"gives up this run: {refusal}")
                link.pause(REST_SECONDS)


def _introduce(cast: Cast) -> None:
    logins = "\n".join(f"  {name:<12}{purpose}" for name, (_, purpose) in PEOPLE.items())
    click.echo(
        f"\nThis is a demo. Its agents execute nothing, and Ctrl-C removes all of its data.\n\n"
        f"Sign in at {settings.BASE_URL} with the password {click.style(cast.password, bold=True)} as:\n\n"
        f"{logins}\n\n"
        f"To try the API as the agent my-agent:\n\n"
        f"  export SAYSO_URL={settings.BASE_URL}\n"
        f"  export SAYSO_API_KEY={cast.spare_key}\n\n"
        f"To decide through the API as the person demo, use the token {cast.token}\n"
    )
