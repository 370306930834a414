"""The words that an entry may use for what a command does."""

import re
from dataclasses import dataclass, replace

from risk.enums import Operation, Purpose, Risk


@dataclass(frozen=True, slots=True)
class Effect:
    operation: Operation
    risk: Risk
    code: str = ""
    sentence: str = ""
    """For the reviewer. `{name}` stands for the program and subcommand, and `{}` for the operands."""
    stands_apart: bool = False
    """It is a step of its own, so that a rule which allows the command does not allow this too."""
    purpose: Purpose | None = None
    """What it is for, if it is everyday work. See `risk.shell.purposes`."""


_READ, _WRITE, _DELETE, _EXECUTE = Operation
_LOW, _MEDIUM, _HIGH, _FORBIDDEN = Risk

EFFECTS = {
    "read": Effect(_READ, _LOW),
    # Does nothing beyond what it does to the paths it is given.
    "files": Effect(_WRITE, _LOW),
    "secret": Effect(_READ, _MEDIUM, "credential-read", "`{name}` can show credentials"),
    "change": Effect(_WRITE, _MEDIUM, "change", "`{name}` makes a change{: }"),
    "remove": Effect(_DELETE, _MEDIUM, "removal", "`{name}` removes {}"),
    "run": Effect(_EXECUTE, _MEDIUM, "runs-code", "`{name}` runs code that is not shown here"),
    "launch": Effect(
        _EXECUTE, _MEDIUM, "runs-program", "`{name}` is told to run another program", stands_apart=True
    ),
    "bypass": Effect(
        _EXECUTE, _MEDIUM, "skips-checks", "`{name}` skips the repository's own checks", stands_apart=True
    ),
    "prompt": Effect(
        _EXECUTE,
        _HIGH,
        "interactive-shell",
        "`{name}` opens a shell or a prompt. What is typed into it later fires no hook, so it runs unchecked",
    ),
    "install": Effect(
        _EXECUTE, _MEDIUM, "package-change", "`{name}` changes which packages are installed{: }"
    ),
    "control": Effect(_EXECUTE, _MEDIUM, "process-control", "`{name}` starts, stops or restarts {}"),
    "send": Effect(_EXECUTE, _MEDIUM, "network", "`{name}` exchanges data with another machine{: }"),
    "destroy": Effect(_DELETE, _HIGH, "data-loss", "`{name}` deletes {}, perhaps for good"),
    "wipe": Effect(_DELETE, _HIGH, "recursive-delete", "`{name}` deletes whole folders{: }"),
    "rewrite": Effect(_WRITE, _HIGH, "history-loss", "`{name}` throws work or history away"),
    "deploy": Effect(_WRITE, _HIGH, "deploy", "`{name}` changes what is live{: }"),
    "system": Effect(_WRITE, _HIGH, "system-change", "`{name}` changes the machine itself{: }"),
    "pay": Effect(_WRITE, _HIGH, "moves-money", "`{name}` moves money{: }"),
    "delete_backups": Effect(_DELETE, _FORBIDDEN, "backup-delete", "`{name}` deletes backups{: }"),
    "permit": Effect(_WRITE, _FORBIDDEN, "permission-change", "`{name}` changes who may do what{: }"),
    "self": Effect(_WRITE, _FORBIDDEN, "self-approval", "`{name}` acts on Sayso, which checks this agent"),
}
EFFECTS |= {
    "check": replace(EFFECTS["run"], purpose=Purpose.CHECKS),
    "build": replace(EFFECTS["run"], purpose=Purpose.BUILD),
    "activate": replace(EFFECTS["run"], purpose=Purpose.ENVIRONMENT),
    "install_declared": replace(EFFECTS["install"], purpose=Purpose.INSTALL),
    "local_git": replace(EFFECTS["change"], purpose=Purpose.GIT),
}


def read_effect(text: str) -> Effect:
    """`destroy`, or `destroy (Formats {})` to say it better."""
    found = re.fullmatch(r"(\w+)(?: \((.+)\))?", text)
    if found is None or found[1] not in EFFECTS:
        raise ValueError(f"{text!r} is not an effect")
    effect = EFFECTS[found[1]]
    return replace(effect, sentence=found[2]) if found[2] else effect
