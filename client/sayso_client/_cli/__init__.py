"""The `sayso-client` command. Subcommands are imported late, since the hook runs on every call."""

import argparse
import sys

from .._errors import SaysoError
from .parser import read_arguments

REFUSED = 77


def main() -> int:
    arguments = read_arguments()
    if arguments.action == "hook":
        return _run_hook(arguments)
    from .terminal import show_plainly

    try:
        return _run(arguments)
    except (SaysoError, OSError) as error:
        print(f"sayso-client: {show_plainly(str(error))}", file=sys.stderr)
        return REFUSED if arguments.action == "exec" else 1
    except KeyboardInterrupt:
        return 130


def _run_hook(arguments: argparse.Namespace) -> int:
    """Hosts run the tool after a crash, so nothing may escape."""
    try:
        from .._hooks.hook import run_hook
        from .._hooks.hosts import HOSTS

        host = HOSTS[arguments.host]
        return run_hook(
            host,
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


def _run(arguments: argparse.Namespace) -> int:
    match arguments.action:
        case "login":
            from .login import login

            return login(arguments.url, machine=arguments.machine, open_browser=not arguments.no_browser)
        case "install":
            from .._hooks.install import install

            return install(
                arguments.host,
                arguments.scope,
                timeout_seconds=arguments.timeout,
                observe=arguments.observe,
                send_conversation=not arguments.no_conversation,
            )
        case "uninstall":
            from .._hooks.install import uninstall

            return uninstall(arguments.host, arguments.scope)
        case "doctor":
            from .._hooks.doctor import examine

            return examine(arguments.host)
        case "exec":
            from .execute import execute

            return execute(arguments)
        case "policy":
            from .policy import run_policy_step

            return run_policy_step(arguments)
        case "audit":
            from .audit import follow

            return follow(arguments)
        case "undo":
            from .undo import undo

            return undo(arguments)
        case "review":
            from .review import review

            return review()
        case _:
            from .gateways import serve_gateway

            return serve_gateway(arguments)
