"""The `sayso-client` command. Subcommands are imported late, since the hook runs on every call."""

import sys
from typing import TYPE_CHECKING

from .._errors import SaysoError
from .hook import HookArguments, hook, read_installed_command

if TYPE_CHECKING:
    import argparse

REFUSED = 77


def main() -> int:
    if installed := read_installed_command(sys.argv[1:]):
        hook(installed)
    from .parser import read_arguments

    arguments = read_arguments()
    if arguments.action == "hook":
        hook(HookArguments(*(getattr(arguments, name) for name in HookArguments._fields)))
    from .terminal import show_plainly

    try:
        return _run(arguments)
    except (SaysoError, OSError) as error:
        print(f"sayso-client: {show_plainly(str(error))}", file=sys.stderr)
        return REFUSED if arguments.action == "exec" else 1
    except KeyboardInterrupt:
        return 130


def _run(arguments: "argparse.Namespace") -> int:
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
