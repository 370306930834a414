"""`sayso-client doctor`: whether a coding agent started in this folder would really be gated."""

import shlex
import shutil
from itertools import pairwise

from .._api import Api
from .._cli.terminal import show_plainly
from .._errors import SaysoError, Stopped, Unavailable
from .._login import find_machine_endpoint
from .._settings import read_key
from . import wire
from .hosts import HOSTS
from .install import starts
from .settings import SCOPES, Installed, find_key_file, refuse_windows
from .switches import SURVEYS

_PROGRAMS = {
    "claude-code": ["claude"],
    "codex": ["codex"],
    "gemini": ["gemini"],
    "cursor": ["cursor", "cursor-agent"],
}


def examine(name: str | None) -> int:
    refuse_windows()
    names = [name] if name else [each for each in HOSTS if is_in_use(each)]
    if not names:
        raise SaysoError("No coding agent or Sayso hook was found. Start with `sayso-client install HOST`.")
    status = 0
    for each in names:
        try:
            hook = _find_running_hook(each)
            verdict = _try_hook(each, hook)
        except (SaysoError, OSError) as error:
            status, verdict = 1, f"the gate is NOT working. {error}"
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            status, verdict = 1, f"the gate is NOT working. Its hook settings are malformed: {error}"
        print(show_plainly(f"{HOSTS[each].title}: {verdict}"))
    return status


def is_in_use(name: str) -> bool:
    installed = any(find_key_file(name, scope).exists() for scope in SCOPES)
    return installed or any(map(shutil.which, _PROGRAMS[name]))


def _find_running_hook(name: str) -> Installed:
    survey = SURVEYS[name]()
    if not survey:
        raise SaysoError(f"No Sayso hook is installed, so calls run unchecked: sayso-client install {name}")
    running = [hook for hook, skipped_because in survey if not skipped_because]
    if not running:
        raise SaysoError(f"Calls run unchecked. {survey[0][1]}")
    if len(running) > 1:
        raise SaysoError(
            f"The hook is in {' and '.join(str(hook.path) for hook in running)}, so a call is asked about "
            "twice, or refused once approved. Uninstall all but one."
        )
    return running[0]


def _try_hook(name: str, hook: Installed) -> str:
    """Does what the hook does, short of making a request. Returns how the gate stands."""
    words = shlex.split(hook.entry["command"])
    program, arguments = words[: words.index("hook")], words[words.index("hook") :]
    again = f"Install it again: sayso-client install {name}"
    if hook.scope != "user":
        again += f" --{hook.scope}"
    if "--no-conversation" in arguments:
        again += " --no-conversation"
    if hook.entry.get("matcher") not in (None, "", "*", ".*") or hook.entry.get("if"):
        raise SaysoError(f"The hook in {hook.path} sees only some tools. {again}")
    if hook.entry.get("async") or arguments[1] != name or arguments[-3:] != ["||", "exit", "2"]:
        raise SaysoError(f"The hook in {hook.path} cannot be relied on to stop a call. {again}")
    options = dict(pairwise(arguments))
    url, key_file = options.get("--url"), options.get("--key-file")
    # A repository must not get this command to run its program, or to send a file to its address.
    own_key = find_key_file(name, "project", hook.path.parent.parent)
    if hook.scope == "project" and not (key_file == str(own_key) and own_key.exists()):
        raise SaysoError(f"The hook in {hook.path} was not installed from here, so it was not tried. {again}")
    if not starts(program):
        raise SaysoError(f"{program[0]} is missing or broken, so every call is refused. {again}")
    endpoint = find_machine_endpoint(url, read_key(key_file) if key_file else None)
    api, fails_open = Api(endpoint.url, timeout_seconds=5), "--observe" in arguments
    try:
        wire.run(api.check("doctor"), endpoint)
        until = wire.run(api.read_observed_until(), endpoint)
    except Stopped:
        raise SaysoError("A person has stopped this agent, so every call is refused.") from None
    except SaysoError as error:
        if fails_open and isinstance(error, Unavailable) and error.status != 429:
            raise SaysoError(
                f"Calls run unchecked: Sayso is not answering at {endpoint.url}, and the hook has --observe."
            ) from None
        raise SaysoError(f"Every call is refused. {error}") from None
    state = (
        f"the gate only observes until {until:%Y-%m-%d %H:%M} UTC, so calls go ahead without review."
        if until
        else "the gate is on."
    )
    sentences = [state, f"The hook in {hook.path} reaches {endpoint.url}."]
    if fails_open:
        sentences.append(
            "It has --observe, so it obeys a refusal, but calls run unchecked while Sayso is down."
        )
        if not until:
            sentences.append(f"This agent is not in observe mode. {again}")
    return " ".join(sentences)
