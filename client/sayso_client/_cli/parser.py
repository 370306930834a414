import argparse
from typing import Any

from .._hooks.hosts import HOSTS
from .hook import LEAST_SECONDS


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # Slow to import, and the hook builds this parser too.

        print(f"sayso-client, version {version('sayso-client')}")
        parser.exit()


def read_arguments() -> argparse.Namespace:
    parser = _build_parser()
    arguments, unknown = parser.parse_known_args()
    if unknown:
        advice = (
            ". Put `--` before a command that has options." if getattr(arguments, "command", None) else ""
        )
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{advice}")
    return arguments


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sayso-client",
        description="Puts a Sayso gate in front of an agent's tool calls.",
        epilog="Reads the server's address from SAYSO_URL and the agent's key from SAYSO_API_KEY. "
        "After `login`, install, exec and the hook need neither.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="action", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    _describe_login(add("login", "Give this machine a personal agent. You confirm it in a browser."))
    _describe_exec(add("exec", "Run one command if Sayso allows it. Exits with its status, or 77."))
    add("review", "Approve, reject and edit requests in this terminal, with a personal token.")
    _describe_policy(add("policy", "Compare a file with a policy, or apply it, with an admin's token."))
    _describe_audit(add("audit", "Follow the audit log, with an auditor's token."))
    _describe_undo(add("undo", "Put back what the last call in this folder deleted or overwrote."))
    install = _describe_settings(add("install", "Add the hook to a coding agent's settings."))
    _add_seconds(install, "--timeout", 3600, "how long the agent lets a call wait (default: 3600)")
    _add_hook_switches(install)
    _describe_settings(add("uninstall", "Take the hook out again."))
    doctor = add("doctor", "Say whether coding agents started in this folder are gated. Exits with 1 if not.")
    doctor.add_argument("host", nargs="?", choices=HOSTS, help="default: each one found on this machine")
    _describe_hook(add("hook", "Gate the call on standard input. Coding agents run this."))
    _describe_mcp(add("mcp", "Serve an MCP server's tools behind the gate."))
    _describe_http(add("http", "Serve a REST or GraphQL API behind the gate."))
    _describe_sql(add("sql", "Serve a PostgreSQL database over MCP, and count what each write would change."))
    return parser


def _describe_login(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="URL", help="default: SAYSO_URL, or else the last login's")
    parser.add_argument("--machine", metavar="NAME", help="what to call it (default: its host name)")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")


def _describe_exec(parser: argparse.ArgumentParser) -> None:
    _add_details(parser)
    parser.add_argument(
        "--workspace", metavar="FOLDER", help="default: the coding agent's project, or else this folder"
    )
    parser.add_argument("--reason", help="why, for the reviewer")
    parser.add_argument("--key", help="names this call, so that a repeated script runs it at most once")
    _add_seconds(parser, "--timeout", None, "how long people have to decide, if less than the policy's")
    parser.add_argument("command", nargs="+", metavar="COMMAND", help="the program and its arguments")
    parser.usage = "%(prog)s [options] -- COMMAND ..."


def _describe_policy(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True, metavar="STEP")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        epilog = "Reads an admin's personal token from SAYSO_API_KEY. Exits with 2 if anything fails."
        step = steps.add_parser(name, help=summary, description=summary, epilog=epilog)
        step.add_argument("file", metavar="FILE", help="the policy file, or - for standard input")
        step.add_argument(
            "--name", type=_read_name, default="default", help="which policy (default: default)"
        )
        return step

    add("diff", "Check the file, and show what it would change. Exits with 1 if it differs.")
    apply = add("apply", "Make the file the active version, unless it is already.")
    apply.add_argument("--note", default="", help="why, for the list of versions and the log")
    apply.add_argument(
        "--if-version", type=int, metavar="N", help="exit with 3 unless N is active; 0 for a new policy"
    )


def _describe_audit(parser: argparse.ArgumentParser) -> None:
    summary = "Write every entry to standard output as a line of JSON, and then each new one."
    follow = parser.add_subparsers(dest="step", required=True, metavar="STEP").add_parser(
        "follow", help=summary, description=summary, epilog="Reads an auditor's token from SAYSO_API_KEY."
    )
    follow.add_argument(
        "--place",
        metavar="FILE",
        default="sayso-audit.place",
        help="remembers how far it got (default: %(default)s)",
    )
    follow.add_argument("--format", choices=("sayso", "ocsf"), default="sayso", help="default: sayso")
    follow.add_argument(
        "--after",
        type=int,
        default=-1,
        metavar="SEQ",
        help="if FILE does not exist yet, start after this entry",
    )
    follow.add_argument("--once", action="store_true", help="exit at the end of the log")


def _describe_undo(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("id", nargs="?", metavar="ID", help="the copy to restore, in place of the last")
    choice.add_argument("--list", action="store_true", help="show the copies that are kept, newest first")


def _describe_settings(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("host", choices=HOSTS)
    scopes = parser.add_mutually_exclusive_group()
    for scope, summary in (
        ("project", "this folder's settings, not the user's"),
        ("managed", "the machine's settings, which a project cannot override; needs root"),
    ):
        scopes.add_argument(f"--{scope}", dest="scope", action="store_const", const=scope, help=summary)
    parser.set_defaults(scope="user")
    return parser


def _describe_hook(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", choices=HOSTS)
    parser.add_argument("--url", help="in place of SAYSO_URL")
    parser.add_argument("--key-file", metavar="FILE", help="in place of SAYSO_API_KEY")
    _add_seconds(parser, "--timeout", None, "the host's timeout for this hook (default: the host's default)")
    _add_hook_switches(parser)


def _add_hook_switches(parser: argparse.ArgumentParser) -> None:
    summary = "for a trial: let calls run unchecked while Sayso is down; a refusal still blocks"
    parser.add_argument("--observe", action="store_true", help=summary)
    summary = "do not show reviewers your last request and the model's words"
    parser.add_argument("--no-conversation", action="store_true", help=summary)


def _describe_mcp(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--upstream", metavar="URL", help="a streamable-HTTP server, in place of a command")
    parser.add_argument("--port", type=_read_port, help="serve HTTP at /mcp, in place of standard input")
    _add_gateway(parser)
    parser.add_argument(
        "--no-ask-person", dest="ask_person", action="store_false", help="do not add the ask_person tool"
    )
    parser.add_argument("command", nargs="*", metavar="-- SERVER", help="the command that starts the server")


def _describe_http(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--upstream", metavar="URL", required=True, help="the API's base address")
    parser.add_argument("--port", type=_read_port, required=True)
    _add_repeated(parser, "--pass-header", "NAME", "also show and forward this header of the caller's")
    _add_gateway(parser)


def _describe_sql(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--url-from-env", metavar="VAR", required=True, help="holds the database's address")
    parser.add_argument("--port", type=_read_port, help="serve HTTP at /mcp, in place of standard input")
    _add_seconds(parser, "--statement-timeout", 60, "how long a statement may run (default: 60)", least=1)
    _add_holding(parser)
    parser.set_defaults(upstream=None, header_from_env=[], facts=None)


def _add_gateway(parser: argparse.ArgumentParser) -> None:
    _add_repeated(
        parser, "--header-from-env", "NAME=VAR", "send the upstream this header, with the value of VAR"
    )
    parser.add_argument(
        "--facts", metavar="MODULE:FUNCTION", help="measures what each call would touch, for the reviewer"
    )
    _add_holding(parser)


def _add_holding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="any but loopback needs --token-from-env")
    parser.add_argument(
        "--token-from-env", metavar="VAR", help="callers must send VAR's value as a bearer token"
    )
    _add_seconds(
        parser, "--wait", 50, "how long to hold a call before asking for a repeat (default: 50)", least=0
    )
    parser.add_argument(
        "--on-behalf-of", metavar="PERSON", help="the user name or e-mail of whom it acts for"
    )
    _add_details(parser)


def _add_details(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--environment", metavar="NAME", help="default: the agent's first")
    parser.add_argument("--run", metavar="NAME", help="the run that a person can stop or steer")


def _add_repeated(parser: argparse.ArgumentParser, flag: str, metavar: str, summary: str) -> None:
    parser.add_argument(flag, metavar=metavar, action="append", default=[], help=f"{summary}; repeatable")


def _add_seconds(
    parser: argparse.ArgumentParser, flag: str, default: Any, summary: str, least: int = LEAST_SECONDS
) -> None:
    def read_seconds(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"give a whole number of seconds, {least} or more")
        return int(text)

    parser.add_argument(flag, type=read_seconds, default=default, metavar="SECONDS", help=summary)


def _read_name(text: str) -> str:
    """The server knows what a name may be. These would only lead to another address."""
    if not text.strip(".") or "/" in text or not text.isprintable():
        raise argparse.ArgumentTypeError("give a policy's name, such as laptops")
    return text


def _read_port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("give a port from 0 to 65535")
    return int(text)
