"""Runs the function that `--facts` names."""

import inspect
import pkgutil
import sys
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import redirect_stdout
from typing import Any

import anyio

from .._errors import SaysoError, Unavailable
from .._options import Facts
from .._session import describe_error

_MOST_SECONDS = 20

Measure = Callable[[str, dict[str, Any]], Awaitable[Facts]]


def load_measure(name: str) -> Measure:
    """The working folder is not searched: it may be the agent's, and this code runs beside the credentials."""
    if ":" not in name:
        raise SaysoError("--facts takes a module and a function in it, as in cloud_facts:measure.")
    try:
        with redirect_stdout(sys.stderr):  # Standard output may carry MCP.
            function = pkgutil.resolve_name(name)
    except Exception as error:
        advice = " Install it, or name its folder in PYTHONPATH." if isinstance(error, ImportError) else ""
        raise SaysoError(f"--facts cannot load {name} ({describe_error(error)}).{advice}") from None
    try:
        inspect.signature(function).bind("tool", {})
    except (TypeError, ValueError):
        raise SaysoError(f"--facts needs a function of (tool, arguments), and {name} is not one.") from None

    async def measure(tool: str, arguments: dict[str, Any]) -> Facts:
        try:
            with anyio.fail_after(_MOST_SECONDS):
                facts = await anyio.to_thread.run_sync(function, tool, arguments, abandon_on_cancel=True)
                facts = await facts if inspect.isawaitable(facts) else facts
            if not isinstance(facts, Mapping):
                raise TypeError(f"{name} returned {type(facts).__name__}, not a mapping")
        except Exception as error:
            # The error's text may quote a credential, so only the operator sees it.
            traceback.print_exc()
            raise Unavailable(
                f"The gateway could not measure what this call would touch ({type(error).__name__}), so it "
                "has not run. Repeat the same call to try again; any approval is kept."
            ) from None
        return facts

    return measure
