"""`sayso-client hook`. It starts twice for every tool call, so it spends nothing on starting or ending."""

import os
import sys
from contextlib import suppress
from typing import NamedTuple, NoReturn

from .._errors import SaysoError
from .._hooks.hosts import HOSTS

LEAST_SECONDS = 2


class HookArguments(NamedTuple):
    host: str
    url: str | None
    key_file: str | None
    timeout: int | None
    observe: bool
    no_conversation: bool


def read_installed_command(words: list[str]) -> HookArguments | None:
    """Exactly what `install` writes. Anything else is left to `argparse`, which is slow to set up."""
    match words:
        case ["hook", host, "--url", url, "--key-file", key_file, *switches, "--timeout", seconds] if (
            host in HOSTS
            and set(switches) <= {"--observe", "--no-conversation"}
            and seconds.isdecimal()
            and int(seconds) >= LEAST_SECONDS
        ):
            observe, no_conversation = "--observe" in switches, "--no-conversation" in switches
            return HookArguments(host, url, key_file, int(seconds), observe, no_conversation)
    return None


def hook(arguments: HookArguments) -> NoReturn:
    status = _run(arguments)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):  # An answer was flushed as it was written, and failed the hook then.
            stream.flush()
    os._exit(status)  # The host would wait for the interpreter's teardown too.


def _run(arguments: HookArguments) -> int:
    """Hosts run the tool after a crash, so nothing may escape."""
    try:
        from .._hooks.hook import run_hook

        return run_hook(
            HOSTS[arguments.host],
            url=arguments.url,
            key_file=arguments.key_file,
            timeout_seconds=arguments.timeout,
            observe=arguments.observe,
            send_conversation=not arguments.no_conversation,
        )
    except SaysoError as error:
        print(error.message, file=sys.stderr)
    except BaseException as error:
        print(
            f"The Sayso hook failed ({type(error).__name__}: {error}), so this call may not run.",
            file=sys.stderr,
        )
    return 2
